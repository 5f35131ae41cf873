#include "node/core/services/history/ledger.hpp"

#include "common/protocol/lock_names.hpp"

namespace raa {

void Ledger::note(const Event& event) {
    std::visit(Overloaded{[&](const event::Request& it) { on_request(event, it); },
                          [&](const event::Enter& it) { on_enter(event, it); },
                          [&](const event::Exit& it) { on_exit(event, it); },
                          [&](const event::Freed& it) { on_freed(event, it); },
                          [&](const event::Released& it) { on_released(event, it); },
                          [&](const event::Withdraw& it) { open_.erase(it.subject.request); },
                          [](const auto& /*not about a hold*/) {}},
               event.what);
}

void Ledger::on_request(const Event& event, const event::Request& request) {
    const event::Subject& subject = request.subject;
    if (LockName{subject.lock}.internal()) return;
    Open& open = open_[subject.request];
    open.client = request.client;
    if (!request.reclaim || !request.reclaim->resumed) return;
    open.hold = HoldRecord{subject.lock,   subject.mode, request.reclaim->token, request.reclaim->grantor,
                           request.client, event.time};
    open.hold->reclaimed = true;
    untold_.insert(subject.request);
}

void Ledger::on_enter(const Event& event, const event::Enter& enter) {
    const event::Subject& subject = enter.subject;
    const auto found = open_.find(subject.request);
    if (found == open_.end()) return;
    auto& [client, hold] = found->second;
    if (enter.slot) {
        Requester with_slot = *client;
        with_slot.remarks.slot = enter.slot;
        client = std::make_shared<const Requester>(std::move(with_slot));
    }
    hold =
        HoldRecord{subject.lock, subject.mode, enter.token, event.by, client, event.time, {}, enter.waited};
    untold_.insert(subject.request);
}

void Ledger::on_exit(const Event& event, const event::Exit& exit) {
    auto open = open_.extract(exit.subject.request);
    if (!open || !open.mapped().hold) return;
    untold_.erase(open.key());
    if (told_.erase(open.key()) > 0) news_.closed.push_back(open.key());
    HoldRecord& record = *open.mapped().hold;
    record.time = event.time;
    record.held = exit.held;
    record.reason = exit.reason;
    record.broken = exit.broken;
    record.unused = exit.unused;
    record.outcome = exit.outcome;
    record.owner = exit.owner;
    add_end(std::move(record));
}

// The job of `--at-least` has an ordinary hold too, which is the one on record.
void Ledger::on_freed(const Event& event, const event::Freed& freed) {
    const DurableHold& hold = *freed.hold;
    if (hold.is_at_least()) return;
    HoldRecord record{freed.lock, hold.mode, hold.token, hold.grantor, hold.client, event.time};
    record.held = std::max(event.time - hold.granted, Duration::zero());
    record.reason = freed.reason;
    record.broken = hold.broken;
    record.owner = hold.owner;
    add_end(std::move(record));
}

void Ledger::on_released(const Event& event, const event::Released& it) {
    HoldRecord record{it.lock, it.mode, it.token, it.grantor, it.client, event.time, it.held};
    record.reason = event::Reason::released;
    record.outcome = it.outcome;
    add_end(std::move(record));
}

void Ledger::add_end(HoldRecord record) {
    if (news_.ended.size() >= limits::unwritten_holds) return note_loss();
    news_.ended.push_back(std::move(record));
}

HistoryNews Ledger::take() {
    while (!untold_.empty() && has_room()) {
        const std::uint64_t request = *told_.insert(untold_.extract(untold_.begin())).position;
        news_.begun.emplace(request, *open_.at(request).hold);
    }
    return std::exchange(news_, {});
}

void Ledger::repeat_open() {
    news_.closed.insert(news_.closed.end(), told_.begin(), told_.end());
    untold_.merge(told_);
}

}  // namespace raa
