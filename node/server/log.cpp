#include "node/server/log.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <nlohmann/json.hpp>

#include "common/clock/host.hpp"
#include "common/text/date.hpp"
#include "common/text/text.hpp"

namespace raa::server {
namespace {

using namespace std::chrono_literals;

constexpr Duration between_complaints = 10s;

template <class... Kinds>
bool is_any(const event::What& what) {
    return (std::holds_alternative<Kinds>(what) || ...);
}

Verbosity needed_for(const event::What& what) {
    using namespace event;
    if (is_any<Send, Receive, Decide, Stored>(what)) return Verbosity::messages;
    if (is_any<Start, Join, Add, Drop, LeaseExpired, event::Bye>(what)) return Verbosity::membership;
    return Verbosity::locks;
}

AsyncLog::Dress dress_for(LogFormat format, std::string_view node_name) {
    if (format != LogFormat::json) return {};
    return [name = std::string{node_name}](std::string_view note) {
        return json_line(host_now().wall, name, Level::problem, note);
    };
}

}  // namespace

std::string json_line(WallTime time, std::string_view node, Level level, std::string_view message,
                      const Event* event) {
    using Json = nlohmann::ordered_json;
    Json line{{"time", utc_date(time)}, {"level", name_of(level)}, {"node", node}, {"message", message}};
    if (event != nullptr) {
        line["lamport"] = raw(event->lamport);
        std::visit(
            [&](const auto& it) {
                line["event"] = it.tag;
                if constexpr (requires { it.subject; }) line["lock"] = it.subject.lock;
                if constexpr (requires { it.token; }) line["token"] = raw(it.token);
            },
            event->what);
    }
    // ASCII only, so that no name can steer a terminal.
    return line.dump(-1, ' ', true, Json::error_handler_t::replace);
}

Log::Log(Verbosity verbosity, LogFormat format, std::string_view node_name)
    : verbosity_{verbosity},
      format_{format},
      name_{format == LogFormat::json ? std::string{node_name} : printable(node_name)},
      out_{STDOUT_FILENO, dress_for(format, node_name)},
      err_{STDERR_FILENO, dress_for(format, node_name)} {}

void Log::info(std::string_view text) {
    write(now(), false, text);
}

void Log::problem(std::string_view text) {
    write(now(), true, text);
}

void Log::tell(const Outbox& outbox, const NameOf& name_of_member) {
    auto entry = outbox.log_lines.begin();
    for (std::size_t told = 0; told < outbox.events.size(); ++told) {
        const Event& event = *outbox.events[told];
        for (; entry != outbox.log_lines.end() && entry->after_events <= told; ++entry) {
            write(event.time, entry->problem, entry->text);
        }
        if (verbosity_ < needed_for(event.what)) continue;
        std::string text = raa::tell(event, name_of_member);
        if (const auto count = verbosity_ == Verbosity::messages ? replies_.note(event) : std::nullopt)
            text += ": " + *count;
        out_.write(line(event.time, Level::info, text, &event));
    }
    for (; entry != outbox.log_lines.end(); ++entry) write(now(), entry->problem, entry->text);
}

void Log::complain(std::string_view kind, std::string_view text) {
    const Instant instant = host_instant();
    Complaint& complaint = complaints_[std::string{kind}];
    if (instant < complaint.quiet_until) {
        ++complaint.untold;
        return;
    }
    problem(complaint.untold == 0 ? std::string{text}
                                  : fmt::format("{} (and {} more like it)", text, complaint.untold));
    complaint = {instant + between_complaints};
}

void Log::write(WallTime time, bool problem, std::string_view text) {
    if (problem) {
        err_.write(line(time, Level::problem, text));
    } else if (verbosity_ > Verbosity::problems) {
        out_.write(line(time, Level::info, text));
    }
}

WallTime Log::now() const {
    return host_now().wall + clock_ahead_;
}

std::string Log::line(WallTime time, Level level, std::string_view text, const Event* event) const {
    if (format_ == LogFormat::json) return json_line(time, name_, level, text, event);
    std::string date = local_date(time);
    if (format_ == LogFormat::brief) date.erase(0, date.find(' ') + 1);
    const std::string clock = event != nullptr          ? fmt::format("clock {}", raw(event->lamport))
                              : level == Level::problem ? "problem"
                                                        : "";
    return fmt::format("{}  {}  {:<9}  {}", date, name_, clock, text);
}

}  // namespace raa::server
