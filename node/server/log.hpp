// What a node tells its user: its events on stdout, and problems on stderr.
#pragma once

#include <map>

#include "common/net/async_log.hpp"
#include "common/protocol/narration.hpp"
#include "common/protocol/replies.hpp"
#include "node/core/base/outbox.hpp"

namespace raa::server {

// Each includes those before it.
enum class Verbosity : std::uint8_t { problems, membership, locks, messages };

enum class LogFormat : std::uint8_t {
    brief,  // with no date, for the demo loop on a terminal
    dated,
    json,
};

enum class Level : std::uint8_t { info, problem };
constexpr auto names(Level /*unused*/) {
    return name_list("info", "problem");
}

// A line of --log-format json. Scripts depend on its fields: add to them, and rename none.
// `event` may be null. `node` is empty for an error that ends the process.
std::string json_line(WallTime time, std::string_view node, Level level, std::string_view message,
                      const Event* event = nullptr);

class Log {
public:
    Log(Verbosity verbosity, LogFormat format, std::string_view node_name);

    // Texts are printable already.
    void info(std::string_view text);
    void problem(std::string_view text);

    // Its log_lines and events, in the order in which they happened.
    void tell(const Outbox& outbox, const NameOf& name_of_member);

    // Lines show the node's physical clock, which is this far from the host's.
    void set_clock_ahead(Duration ahead) { clock_ahead_ = ahead; }

    // For problems that others can cause at will: one line for each `kind` every few seconds, however many.
    void complain(std::string_view kind, std::string_view text);

private:
    struct Complaint {
        Instant quiet_until;
        std::uint64_t untold{};
    };

    void write(WallTime time, bool problem, std::string_view text);
    [[nodiscard]] WallTime now() const;
    [[nodiscard]] std::string line(WallTime time, Level level, std::string_view text,
                                   const Event* event = nullptr) const;

    Verbosity verbosity_;
    LogFormat format_;
    std::string name_;
    Duration clock_ahead_{};
    std::map<std::string, Complaint, std::less<>> complaints_;
    Replies replies_;
    AsyncLog out_;
    AsyncLog err_;
};

}  // namespace raa::server
