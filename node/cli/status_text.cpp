#include "node/cli/status_text.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "common/text/duration.hpp"
#include "common/text/text.hpp"
#include "node/cli/claims.hpp"

namespace raa::cli {
namespace {

std::string list_members(const call::Status& status, const std::vector<Member>& members) {
    std::vector<std::string> all;
    all.reserve(members.size());
    for (const Member member : members) all.push_back(printable(name_of_member(names_in(status), member)));
    return fmt::format("{}", fmt::join(all, ", "));
}

void print_members(const call::Status& status) {
    std::size_t name_width = std::string_view{"MEMBER"}.size();
    std::size_t address_width = 0;
    for (const MemberView& member : status.members) {
        name_width = std::max(name_width, printable(member.name).size());
        address_width = std::max(address_width, member.address.text().size());
    }
    const auto row = [&](std::string_view name, std::string_view address, std::string_view state,
                         std::string_view version) {
        fmt::print("{:{}}  {:{}}  {:5}  {}\n", name, name_width, address, address_width, state, version);
    };
    row("MEMBER", "ADDRESS", "STATE", "VERSION");
    for (const MemberView& member : status.members) {
        row(printable(member.name), printable(member.address.text()), member.up ? "up" : "DOWN",
            member.version.empty() ? "?" : printable(member.version));
    }
    for (const MemberView& member : status.members) {
        if (member.disk_fault) {
            fmt::print("{} cannot write its state directory: {}\n", printable(member.name),
                       printable(*member.disk_fault));
        }
    }
    if (status.passed_over && !status.passed_over->empty()) {
        fmt::print(
            "passing over a silent node of {}: only locks that it holds or awaits wait for its lease\n",
            list_members(status, *status.passed_over));
    }
}

void print_locks(const call::Status& status) {
    print_claims(status.claims, names_in(status));
    if (status.omitted > 0) fmt::print("{} more holders and waiters are not shown\n", status.omitted);
    if (!status.unanswered.empty()) {
        fmt::print("no answer from {}, whose clients are not shown\n",
                   list_members(status, status.unanswered));
    }
}

}  // namespace

void print_status(const call::Status& status) {
    const Settings& settings = status.settings;
    fmt::print("{}: {}\n", printable(status.node), printable(status.summary));
    fmt::print("group {} of {}, {}, lease {}\n", quote(settings.group), settings.size,
               name_of(settings.algorithm), exactly(settings.lease));
    if (!status.quorum.empty()) fmt::print("quorum: {}\n", list_members(status, status.quorum));
    fmt::print("\n");
    print_members(status);
    fmt::print("\n");
    print_locks(status);
    print_eventcounts(status.eventcounts);

    fmt::print("\nthis node: Lamport time {}, entries {}", raw(status.lamport), status.entries);
    for (const auto& [kind, count] : status.messages) fmt::print(", {} {}", printable(kind), count);
    fmt::print("\n");
}

}  // namespace raa::cli
