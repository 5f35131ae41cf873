// A line for each event and then a summary, for people or as JSON. Both append to a string.
#pragma once

#include "common/protocol/replies.hpp"
#include "monitor/model/holds.hpp"

namespace raa::monitor {

class PlainLines : public Observer {
public:
    PlainLines(std::string& out, std::optional<std::string> only_lock, bool with_messages)
        : out_{&out}, only_lock_{std::move(only_lock)}, with_messages_{with_messages} {}

    void on_group(const Group& group) override;
    void on_event(const EventPtr& event) override;
    void on_gap(const Gap& gap) override;
    void on_alarm(const Alarm& alarm) override;
    void on_doubt(const Doubt& doubt) override;
    void on_close(Incarnation of, std::uint64_t /*last*/) override { holds_.forget(of); }
    void on_finish(const Summary& summary) override;

private:
    void write(Member member, std::string_view text);

    std::string* out_;
    std::optional<std::string> only_lock_;
    bool with_messages_;
    Group group_;
    std::vector<std::string> names_;  // printable, and padded to one width
    WallTime time_;
    Holds holds_;
    Replies replies_;
};

class JsonLines : public Observer {
public:
    JsonLines(std::string& out, std::optional<std::string> only_lock)
        : out_{&out}, only_lock_{std::move(only_lock)} {}

    void on_group(const Group& group) override;
    void on_event(const EventPtr& event) override;
    void on_gap(const Gap& gap) override;
    void on_alarm(const Alarm& alarm) override;
    void on_doubt(const Doubt& doubt) override;
    void on_finish(const Summary& summary) override;

private:
    std::string* out_;
    std::optional<std::string> only_lock_;
    Group group_;
};

// The first line. It is empty if `group` only continues `earlier`, which has had that line.
std::string watching_text(const Group& earlier, const Group& group);

// What stands for lines that a stuck reader did not get.
std::string dropped_text(std::uint64_t lines);
std::string dropped_json(std::uint64_t lines);

// The alarm, the requests that still wait, what was not proved or watched, and last the verdict's line.
std::string summary_text(const Summary& summary, const Group& group);

}  // namespace raa::monitor
