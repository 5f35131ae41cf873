// A recording is what the checker was given, as JSON Lines, in the order in which it was checked.
// docs/design/formats.md has the format.
#pragma once

#include <iosfwd>
#include <map>

#include "monitor/model/checker.hpp"

namespace raa::monitor {

inline constexpr std::size_t longest_recorded_line = limits::mib;

// Appends to `out`, which the caller writes away and clears as it likes.
class Recorder : public Observer {
public:
    explicit Recorder(std::string& out) : out_{&out} {}

    void on_group(const Group& group) override;
    void on_window(const Window& window) override;
    void on_event(const EventPtr& event) override;
    void on_gap(const Gap& gap) override;
    void on_heartbeat(const Heartbeat& heartbeat) override;
    void on_eventcount(Member owner, const EventcountValue& count) override;
    void on_close(Incarnation of, std::uint64_t last) override;
    void on_finish(const Summary& summary) override;

private:
    void write(const auto& record);
    void begin();

    std::string* out_;
    std::uint64_t order_{};
    Group group_;
    std::map<Member, Heartbeat> heartbeats_;  // the latest
};

// Gives a recording to a checker whose scope is not endless, and finishes it. Returns a warning if the
// recording was cut short. `name` is for messages, and `between` is called now and then. Throws
// Failure{damaged}, with the line's number.
std::optional<std::string> replay(std::istream& in, std::string_view name, Checker& checker,
                                  const std::function<void()>& between = {});

}  // namespace raa::monitor
