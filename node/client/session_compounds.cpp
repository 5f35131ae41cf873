// A Session's calls for a Compound are ordinary ones, whose notices go to its Assembly.
#include <algorithm>
#include <utility>

#include "node/client/session.hpp"

namespace raa {

Assembly::Calls Session::calls_of(Instant now, CallId whole, const std::optional<JobOutcome>& outcome) {
    return {now,
            [this, now, whole](call::Acquire part) {
                const CallId id = ask(now, std::move(part));
                whole_of_.emplace(id, whole);
                return id;
            },
            [this, outcome](CallId part, bool unused) {
                whole_of_.erase(part);
                release(part, unused, outcome);
            }};
}

void Session::tell_assemblies(Instant now) {
    for (const Notice& notice : std::exchange(about_parts_, {})) {
        const auto found = whole_of_.find(notice.call);
        if (found == whole_of_.end()) continue;  // given up over an earlier notice
        const CallId whole = found->second;
        Assembly& assembly = assemblies_.at(whole);
        // The whole gets the token of its last part. Only the node that issued it is sure to pass it on to
        // the next holders of the other parts, so those must be held through that node too.
        const auto held_here = [this](CallId part) {
            return fresh_.contains(part) || renewed_.contains(part);
        };
        if (std::holds_alternative<notice::Held>(notice.what) &&
            !std::ranges::all_of(assembly.holds(), held_here)) {
            assembly.begin(calls_of(now, whole));
            continue;
        }
        auto outcome = assembly.hear(calls_of(now, whole), notice);
        if (!outcome) continue;
        if (std::holds_alternative<call::Failed>(*outcome)) release(whole, true);
        notify(whole, std::move(*outcome));
    }
}

std::optional<Instant> Session::deadline_of(const Assembly& assembly) const {
    if (!assembly.complete()) return std::nullopt;
    std::optional<Instant> earliest = never;
    for (const CallId part : assembly.holds()) earliest = std::min(earliest, deadline(part));
    return earliest;
}

}  // namespace raa
