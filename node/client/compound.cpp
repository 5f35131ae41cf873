#include "node/client/compound.hpp"

#include <fmt/format.h>

#include <utility>

#include "common/protocol/lock_names.hpp"

namespace raa {

Assembly::Assembly(Instant now, Compound compound)
    : acquire_{std::move(compound.acquire)},
      until_{acquire_.wait ? now + *acquire_.wait : never},
      locks_{std::move(compound.also)} {
    locks_.push_back(acquire_.lock);
    std::ranges::sort(locks_);
    locks_.erase(std::unique(locks_.begin(), locks_.end()), locks_.end());
}

void Assembly::begin(const Calls& calls) {
    release(calls, true);
    next_ = 0;
    held_ = {};
    doubt_.reset();
    ask_next(calls);
}

bool Assembly::at_semaphore() const {
    return acquire_.remarks.limit && locks_[next_] == acquire_.lock;
}

call::Acquire Assembly::request(const Calls& calls, std::string lock, Mode mode) const {
    call::Acquire part{
        .lock = std::move(lock), .mode = mode, .at_least = acquire_.at_least, .remarks = acquire_.remarks};
    if (until_ != never) part.wait = std::max(until_ - calls.now, Duration::zero());
    at_semaphore() ? part.remarks.slot = held_.slot : part.remarks.limit = std::nullopt;
    if (turnstile_ || !holds_.empty()) part.yields = true;
    if (held_.holds.empty()) return part;
    std::vector<std::uint64_t> within = part.remarks.within.value_or(std::vector<std::uint64_t>{});
    within.insert(within.end(), held_.holds.begin(), held_.holds.end());
    part.remarks.within.emplace(
        within.end() - std::min(std::ssize(within), std::ptrdiff_t{limits::enclosing_holds}), within.end());
    return part;
}

void Assembly::ask_next(const Calls& calls) {
    if (!at_semaphore()) {
        asked_ = calls.ask(request(calls, locks_[next_], acquire_.mode));
    } else if (acquire_.wait == Duration::zero()) {
        // Tries that met at the turnstile would fail with slots free. They jump no queue: its head awaits
        // every slot.
        ask_for_slot(calls, 1);
    } else {
        call::Acquire turnstile = request(calls, turnstile_of(acquire_.lock), Mode::exclusive);
        turnstile.at_least.reset();
        turnstile_ = calls.ask(std::move(turnstile));
    }
}

void Assembly::ask_for_slot(const Calls& calls, unsigned slot) {
    slots_[calls.ask(request(calls, slot_of(acquire_.lock, slot), Mode::exclusive))] =
        static_cast<std::uint8_t>(slot);
}

std::optional<decltype(Notice::what)> Assembly::hear(const Calls& calls, const Notice& notice) {
    if (complete()) return notice.what;
    if (const auto* held = std::get_if<notice::Held>(&notice.what)) {
        on_held(calls, notice.call, held->token);
        if (complete()) return held_;
        return std::nullopt;
    }
    if (const auto* failed = std::get_if<call::Failed>(&notice.what))
        return on_failed(calls, notice.call, *failed);
    if (const auto* ending = std::get_if<notice::Ending>(&notice.what); ending != nullptr && ending->broken)
        return call::Failed{.error = call::Error::broken,
                            .text = "while it waited for the rest, one of its locks was " + *ending->broken};
    begin(calls);  // a part is lost, and nobody has relied on it yet
    return std::nullopt;
}

void Assembly::on_held(const Calls& calls, CallId call, Token token) {
    if (call == turnstile_) {
        for (unsigned slot = 1; slot <= *acquire_.remarks.limit; ++slot) ask_for_slot(calls, slot);
        return;
    }
    holds_.push_back(call);
    if (const auto slot = slots_.extract(call)) {
        held_.slot = slot.mapped();
        for (const auto& [other, number] : std::exchange(slots_, {})) calls.release(other, true);
        asked_ = calls.ask(request(calls, acquire_.lock, Mode::shared));
        if (turnstile_) calls.release(*std::exchange(turnstile_, std::nullopt), true);
        return;
    }
    asked_.reset();
    held_.token = std::max(held_.token, token);
    held_.holds.push_back(hold_id(locks_[next_], token));
    if (++next_ < locks_.size()) ask_next(calls);
}

std::optional<call::Failed> Assembly::on_failed(const Calls& calls, CallId call, call::Failed failed) {
    // The node is drained. What we hold would keep the other members' callers out, and the drain from ending.
    const bool yielded = !holds_.empty() || (turnstile_ && call != turnstile_);
    if (yielded && failed.error == call::Error::unavailable && failed.id != 0 && calls.now < until_) {
        begin(calls);
        return std::nullopt;
    }
    const auto slot = slots_.extract(call);
    const bool in_the_way = failed.error == call::Error::busy || failed.error == call::Error::unavailable;
    if (slot && in_the_way) {
        calls.release(call, true);
        if (failed.error == call::Error::unavailable) doubt_ = failed;
        if (!turnstile_ && slot.mapped() < *acquire_.remarks.limit) ask_for_slot(calls, slot.mapped() + 1U);
        if (!slots_.empty()) return std::nullopt;
        if (doubt_) return doubt_;
    }
    if (slot && !in_the_way) calls.release(call, true);
    if ((slot || call == turnstile_) && failed.error == call::Error::busy)
        failed.text = fmt::format("all {} slots of {} are held or awaited", *acquire_.remarks.limit,
                                  quote(acquire_.lock));
    return failed;
}

void Assembly::release(const Calls& calls, bool unused) {
    for (const auto& [call, number] : std::exchange(slots_, {})) calls.release(call, true);
    for (std::optional<CallId>* call : {&asked_, &turnstile_}) {
        if (*call) calls.release(*std::exchange(*call, std::nullopt), true);
    }
    for (const CallId hold : std::exchange(holds_, {})) calls.release(hold, unused || !complete());
}

}  // namespace raa
