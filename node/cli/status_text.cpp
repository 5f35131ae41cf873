#include "node/cli/status_text.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "common/text/duration.hpp"
#include "common/text/text.hpp"
#include "node/show/claims.hpp"

namespace raa::cli {
namespace {

std::string list_members(const call::Status& status, const std::vector<Member>& members) {
    std::vector<std::string> all;
    all.reserve(members.size());
    for (const Member member : members) all.push_back(printable(name_of_member(names_in(status), member)));
    return fmt::format("{}", fmt::join(all, ", "));
}

std::string secrets_of(const MemberView& member) {
    const auto& [secret, also_secret] = member.fingerprints;
    return printable(secret.value_or("?") + (also_secret ? ", also " + *also_secret : ""));
}

void print_list_troubles(const call::Status& status) {
    if (client_lists_differ(status))
        fmt::print(
            "the lists of clients differ, so a revoked key may still work; copy one list to every member\n");
    for (const MemberView& member : status.members) {
        if (member.clients && member.clients->stale) {
            fmt::print("{} cannot use its --clients file, and keeps its last good list; its log says why\n",
                       printable(member.name));
        }
    }
}

// What follows the holders and waiters.
void print_caveats(const call::Status& status, const std::vector<Deadlock>& deadlocks) {
    if (status.omitted > 0) fmt::print("{} more holders and waiters are not shown\n", status.omitted);
    if (!status.unanswered.empty()) {
        fmt::print("no answer from {}, whose clients are not shown\n",
                   list_members(status, status.unanswered));
    }
    const Names names = names_in(status);
    for (const Deadlock& deadlock : deadlocks) {
        fmt::print("deadlock, until one of these ends:\n");
        for (const Deadlock::Wait& wait : deadlock.waits)
            fmt::print("  {}\n", tell(wait, [&](Member it) { return name_of_member(names, it); }));
    }
}

}  // namespace

void print_members(const call::Status& status) {
    std::size_t name_width = std::string_view{"MEMBER"}.size();
    std::size_t address_width = 0;
    std::size_t version_width = std::string_view{"VERSION"}.size();
    std::size_t secrets_width = 0;
    bool secured = false;
    bool lists_clients = false;
    for (const MemberView& member : status.members) {
        name_width = std::max(name_width, printable(member.name).size());
        address_width = std::max(address_width, member.address.text().size());
        version_width = std::max(version_width, printable(member.version).size());
        secured = secured || member.fingerprints.secret.has_value();
        secrets_width = std::max(secrets_width, secrets_of(member).size());
        lists_clients =
            lists_clients || (member.clients && member.clients->fingerprint != ClientListState{}.fingerprint);
    }
    const bool changing =
        std::ranges::any_of(status.members, [](const MemberView& it) { return it.role.has_value(); });
    const auto row = [&](std::string_view name, std::string_view address, std::string_view state,
                         std::string_view version, std::string_view secrets, std::string_view clients) {
        std::string line = fmt::format("{:{}}  {:{}}  {:{}}  {:{}}", name, name_width, address, address_width,
                                       state, changing ? 7 : 5, version, version_width);
        if (secured) line += fmt::format("  {:{}}", secrets, secrets_width);
        if (lists_clients) line += fmt::format("  {}", clients);
        fmt::print("{}\n", line.substr(0, line.find_last_not_of(' ') + 1));
    };
    row("MEMBER", "ADDRESS", "STATE", "VERSION", "SECRET", "CLIENTS");
    for (const MemberView& member : status.members) {
        row(printable(member.name), printable(member.address.text()),
            !member.up    ? "DOWN"
            : member.role ? name_of(*member.role)
                          : "up",
            member.version.empty() ? "?" : printable(member.version), secrets_of(member),
            member.clients ? printable(member.clients->fingerprint) : "?");
    }
    print_list_troubles(status);
    for (const MemberView& member : status.members) {
        if (member.disk_fault) {
            fmt::print("{} cannot write its state directory: {}\n", printable(member.name),
                       printable(*member.disk_fault));
        }
    }
    for (const MemberView& member : status.members) {
        if (member.role == Role::joining)
            fmt::print("{0} is joining, and counts in no majority yet; `raa member add {1}` finishes that\n",
                       printable(member.name), printable(member.address.text()));
        if (member.role == Role::leaving)
            fmt::print(
                "{0} is leaving; `raa member remove {1}` finishes that, and `raa member add {1}` undoes it\n",
                printable(member.name), printable(member.address.text()));
    }
    for (const Address& applicant : status.applicants)
        fmt::print("{0} waits for `raa member add {0}`\n", printable(applicant.text()));
    if (!status.passed_over.empty()) {
        fmt::print(
            "passing over a silent node of {}: only locks that it holds or awaits wait for its lease\n",
            list_members(status, status.passed_over));
    }
}

void print_one_lock(const std::string& lock, const call::Status& status,
                    const std::vector<Deadlock>& deadlocks) {
    if (status.claims.empty()) {
        const bool sure = status.unanswered.empty() && status.readiness == Readiness::ready;
        fmt::print("lock {} is {}\n", quote(lock), sure ? "free" : "not known to be held");
    } else {
        print_claims(status.claims, names_in(status));
    }
    print_caveats(status, deadlocks);
}

void print_status(const call::Status& status, const std::vector<Deadlock>& deadlocks) {
    const Settings& settings = status.settings;
    fmt::print("{}: {}\n", printable(status.node), printable(status.summary));
    fmt::print("group {} of {}, {}, lease {}{}\n", quote(settings.group), settings.size,
               name_of(settings.algorithm), exactly(settings.lease), settings.ephemeral ? ", ephemeral" : "");
    if (!status.quorum.empty()) fmt::print("quorum: {}\n", list_members(status, status.quorum));
    if (status.prefixes)
        fmt::print("this key sees only names that start with {}\n",
                   printable(fmt::format("{}", fmt::join(*status.prefixes, " or "))));
    fmt::print("\n");
    print_members(status);
    fmt::print("\n");
    print_claims(status.claims, names_in(status));
    print_caveats(status, deadlocks);
    print_eventcounts(status.eventcounts);
    for (const Record& record : status.records.value_or(std::vector<Record>{}))
        fmt::print("once {} was last done for {}\n", quote(record.name), quote(record.key));

    fmt::print("\nthis node: Lamport time {}, entries {}", raw(status.lamport), status.entries);
    for (const auto& [kind, count] : status.messages) fmt::print(", {} {}", printable(kind), count);
    fmt::print("\n");
}

}  // namespace raa::cli
