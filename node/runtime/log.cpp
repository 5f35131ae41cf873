#include "node/runtime/log.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include "common/clock/host.hpp"
#include "common/text/text.hpp"

namespace raa::runtime {
namespace {

using namespace std::chrono_literals;

constexpr Duration between_complaints = 10s;

template <class... Kinds>
bool is_any(const event::What& what) {
    return (std::holds_alternative<Kinds>(what) || ...);
}

Verbosity needed_for(const event::What& what) {
    using namespace event;
    if (is_any<Send, Receive, Decide>(what)) return Verbosity::messages;
    if (is_any<Start, Join, Add, Drop, Lapse, Bye>(what)) return Verbosity::membership;
    return Verbosity::story;
}

}  // namespace

Log::Log(Verbosity verbosity, std::string_view node_name)
    : verbosity_{verbosity}, name_{printable(node_name)}, out_{STDOUT_FILENO}, err_{STDERR_FILENO} {}

void Log::note(std::string_view text) {
    if (verbosity_ > Verbosity::problems) out_.write(line(host_now().wall, "", text));
}

void Log::problem(std::string_view text) {
    err_.write(line(host_now().wall, "problem", text));
}

void Log::tell(const Event& event, const NameOf& name_of_member) {
    if (verbosity_ < needed_for(event.what)) return;
    out_.write(
        line(event.time, fmt::format("clock {}", raw(event.lamport)), raa::tell(event, name_of_member)));
}

void Log::complain(std::string_view kind, std::string_view text) {
    const Instant now = host_instant();
    Complaint& complaint = complaints_[std::string{kind}];
    if (now < complaint.quiet_until) {
        ++complaint.untold;
        return;
    }
    problem(complaint.untold == 0 ? std::string{text}
                                  : fmt::format("{} (and {} more like it)", text, complaint.untold));
    complaint = {now + between_complaints};
}

std::string Log::line(WallTime time, std::string_view clock, std::string_view text) const {
    const auto second = std::chrono::floor<std::chrono::seconds>(time);
    const std::time_t whole = second.time_since_epoch().count();
    std::tm local{};
    localtime_r(&whole, &local);
    return fmt::format("{:02}:{:02}:{:02}.{:03}  {}  {:<9}  {}", local.tm_hour, local.tm_min, local.tm_sec,
                       (time - second) / 1ms, name_, clock, text);
}

}  // namespace raa::runtime
