#include "node/core/calls/open_calls.hpp"

#include <fmt/format.h>

#include <utility>

#include "common/invariant.hpp"
#include "common/text/text.hpp"
#include "node/core/calls/screen.hpp"

namespace raa {

void OpenCall::send(call::Reply reply, bool ends) const {
    hide_other_names(reply, prefixes());
    if (is_wanted()) table_->io_.reply(caller_.client, std::move(reply));
    if (ends) table_->close(caller_);
}

void OpenCall::pass_on() const {
    table_->close(caller_);
}

void OpenCall::time_out_at(Instant time, std::function<void()> action) const {
    OpenCalls::Entry& entry = table_->at(caller_);
    table_->timers_.erase({std::exchange(entry.due, time), caller_});
    table_->timers_.emplace(time, caller_);
    entry.on_time_out = std::move(action);
}

void OpenCall::if_given_up(std::function<void()> action) const {
    table_->at(caller_).on_given_up = std::move(action);
}

bool OpenCall::is_wanted() const {
    return table_->at(caller_).wanted;
}

const Prefixes& OpenCall::prefixes() const {
    return table_->at(caller_).prefixes;
}

std::optional<OpenCall> OpenCalls::open(Caller caller, const ClientSession& session,
                                        const call::Rules& rules) {
    const auto refuse = [&](call::Error error, std::string text) {
        io_.reply(caller.client, call::Failed{caller.id, error, std::move(text)});
        return std::nullopt;
    };
    if (entries_.contains(caller))
        return refuse(call::Error::invalid,
                      fmt::format("id {} is in use; give each call a new one", caller.id));
    Entry entry{.kind = rules.kind, .prefixes = session.origin.prefixes};
    if (session.origin.remote) entry.key = session.who->user;
    if (std::optional<std::string> excess = over_limit(caller.client, entry, rules))
        return refuse(call::Error::limit, std::move(*excess));
    count(entry, +1);
    entries_.emplace(caller, std::move(entry));
    return OpenCall{*this, caller};
}

std::optional<std::string> OpenCalls::over_limit(ClientId client, const Entry& entry,
                                                 const call::Rules& rules) const {
    if (entry.key && count_of({entry.kind, entry.key}) >= rules.most_per_key) {
        return fmt::format(
            "the key {} has {} {} open on this node, which is the limit; try again later, or give these "
            "clients more than one name",
            quote(*entry.key), rules.most_per_key, entry.kind);
    }
    if (count_of({entry.kind, {}}) < rules.most_open) return std::nullopt;
    const auto same_kind = [&](const auto& other) { return other.second.kind == entry.kind; };
    if (rules.one_for_every_client && std::none_of(entries_.lower_bound({client, 0}),
                                                   entries_.upper_bound({client, UINT64_MAX}), same_kind))
        return std::nullopt;
    return fmt::format(
        "{} {} are under way on this node, which is the limit; try again later, or at another node",
        rules.most_open, entry.kind);
}

std::size_t OpenCalls::count_of(const Share& share) const {
    const auto found = counts_.find(share);
    return found == counts_.end() ? 0 : found->second;
}

void OpenCalls::count(const Entry& entry, int change) {
    const auto add = [&](const Share& share) {
        std::size_t& open = counts_[share];
        open += change;
        if (open == 0) counts_.erase(share);
    };
    add({entry.kind, {}});
    if (entry.key) add({entry.kind, entry.key});
}

OpenCalls::Entry& OpenCalls::at(Caller caller) {
    const auto found = entries_.find(caller);
    RAA_INVARIANT(found != entries_.end(), "call {} is used after it has ended", caller.id);
    return found->second;
}

void OpenCalls::close(Caller caller) {
    const Entry& entry = at(caller);
    count(entry, -1);
    timers_.erase({entry.due, caller});
    entries_.erase(caller);
}

void OpenCalls::give_up(Caller caller) {
    const auto found = entries_.find(caller);
    if (found == entries_.end()) return;
    found->second.wanted = false;
    if (const std::function<void()> action = std::move(found->second.on_given_up)) {
        close(caller);
        action();
    }
}

void OpenCalls::client_gone(ClientId client) {
    for (auto next = entries_.lower_bound({client, 0});
         next != entries_.end() && next->first.client == client;) {
        const Caller caller = next->first;
        give_up(caller);
        next = entries_.upper_bound(caller);
    }
}

void OpenCalls::step() {
    while (next_step() <= io_.now.steady) {
        const Caller caller = timers_.extract(timers_.begin()).value().second;
        std::exchange(at(caller).on_time_out, {})();
    }
}

}  // namespace raa
