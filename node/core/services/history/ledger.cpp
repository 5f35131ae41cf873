#include "node/core/services/history/ledger.hpp"

#include "common/protocol/lock_names.hpp"

namespace raa {

void Ledger::note(const Event& event) {
    std::visit(Overloaded{[&](const event::Request& it) { on_request(event, it); },
                          [&](const event::Enter& it) { on_enter(event, it); },
                          [&](const event::Exit& it) { on_exit(event, it); },
                          [&](const event::Withdraw& it) { open_.erase(it.subject.request); },
                          [](const auto& /*not about a hold*/) {}},
               event.what);
}

void Ledger::on_request(const Event& event, const event::Request& request) {
    const event::Subject& subject = request.subject;
    Open& open = open_[subject.request];
    open.client = request.client;
    if (LockName{subject.lock}.internal()) return;
    // A semaphore's caller asks for the name itself last, while it still holds the turnstile.
    if (request.client->remarks.limit) {
        const auto turnstile = turnstiles_.find(turnstile_of(subject.lock));
        const auto holder = turnstile == turnstiles_.end() ? open_.end() : open_.find(turnstile->second);
        if (holder != open_.end() && holder->second.client->pid == request.client->pid)
            open.queued = holder->second.queued;
    }
    if (!request.reclaim || !request.reclaim->resumed) return;
    open.hold = HoldRecord{subject.lock,   subject.mode, request.reclaim->token, request.reclaim->grantor,
                           request.client, event.time};
    open.hold->reclaimed = true;
    begun_.insert(subject.request);
}

void Ledger::on_enter(const Event& event, const event::Enter& enter) {
    const event::Subject& subject = enter.subject;
    const auto found = open_.find(subject.request);
    if (found == open_.end()) return;
    Open& open = found->second;
    if (const LockName name{subject.lock}; name.internal()) {
        open.queued = event.time - enter.waited;
        if (subject.lock == turnstile_of(name.own)) turnstiles_[subject.lock] = subject.request;
        return;
    }
    const Duration waited = std::max(enter.waited, event.time - open.queued.value_or(event.time));
    open.hold =
        HoldRecord{subject.lock, subject.mode, enter.token, event.by, open.client, event.time, {}, waited};
    begun_.insert(subject.request);
}

void Ledger::on_exit(const Event& event, const event::Exit& exit) {
    auto open = open_.extract(exit.subject.request);
    begun_.erase(exit.subject.request);
    unrepeated_.erase(exit.subject.request);
    turnstiles_.erase(exit.subject.lock);
    if (!open || !open.mapped().hold) return;
    if (ended_.size() >= limits::unwritten_holds) {
        dropped_ = true;
        return;
    }
    HoldRecord& record = ended_.emplace_back(std::move(*open.mapped().hold));
    record.time = event.time;
    record.held = exit.held;
    record.reason = exit.reason;
    record.broken = exit.broken;
    record.unused = exit.unused;
}

std::vector<HoldRecord> Ledger::take() {
    std::vector<HoldRecord> records = std::exchange(ended_, {});
    for (const std::uint64_t request : std::exchange(begun_, {})) records.push_back(*open_.at(request).hold);
    return records;
}

bool Ledger::take_dropped() {
    return std::exchange(dropped_, false);
}

void Ledger::repeat_open(std::size_t most) {
    unrepeated_.clear();
    for (std::size_t holds = 0; const auto& [request, open] : open_) {
        if (open.hold) (++holds <= most ? begun_ : unrepeated_).insert(request);
    }
}

OpenHolds Ledger::open_holds(WallTime now) const {
    OpenHolds present{now};
    for (const auto& [request, open] : open_) {
        if (open.hold) present.holds.emplace_back(open.hold->token, open.hold->grantor);
    }
    return present;
}

void OpenHolds::complete(HistoryPage& page, std::optional<WallTime> since) {
    std::ranges::sort(holds);
    for (HoldRecord& record : page.records) {
        if (record.reason || !std::ranges::binary_search(holds, std::pair{record.token, record.grantor}))
            continue;
        record.holding = true;
        record.held = std::max(time - record.time, Duration::zero());
        record.time = time;
    }
    if (since) std::erase_if(page.records, [&](const HoldRecord& record) { return record.time < *since; });
}

}  // namespace raa
