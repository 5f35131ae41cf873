#include "node/client/compound.hpp"

#include <fmt/format.h>

#include <utility>

#include "common/protocol/lock_names.hpp"

namespace raa {

namespace {

// Absolute paths come first. Whoever waits for a file then has no relative name of it, which the file's
// holder may yet want for a nested command.
std::vector<std::string> in_order(std::vector<std::string> locks) {
    std::ranges::sort(locks, {}, [](const std::string& it) {
        return std::pair{!it.starts_with('/'), std::string_view{it}};
    });
    locks.erase(std::unique(locks.begin(), locks.end()), locks.end());
    return locks;
}

}  // namespace

Assembly::Assembly(Instant now, Compound compound)
    : acquire_{std::move(compound.acquire)}, until_{acquire_.wait ? now + *acquire_.wait : never} {
    compound.spellings.push_back(acquire_.lock);
    spellings_ = in_order(compound.spellings);
    compound.also.insert(compound.also.end(), compound.spellings.begin(), compound.spellings.end());
    locks_ = in_order(std::move(compound.also));
}

void Assembly::begin(const Calls& calls) {
    release(calls, true);
    next_ = 0;
    held_ = {};
    doubt_.reset();
    if (!acquire_.remarks.limit) return ask_next(calls);
    // Tries that met at the turnstile would fail with slots free. They jump no queue: its head awaits every
    // slot.
    if (acquire_.wait == Duration::zero()) return ask_for_slot(calls, {1});
    call::Acquire turnstile = request(calls, turnstile_of(spellings_.front()), Mode::exclusive);
    turnstile.at_least.reset();
    turnstile_ = calls.ask(std::move(turnstile));
}

call::Acquire Assembly::request(const Calls& calls, std::string lock, Mode mode) const {
    call::Acquire part{
        .lock = std::move(lock), .mode = mode, .at_least = acquire_.at_least, .remarks = acquire_.remarks};
    if (until_ != never) part.wait = std::max(until_ - calls.now, Duration::zero());
    const std::string_view name = LockName{part.lock}.own;
    const bool own = std::ranges::count(spellings_, name) > 0;
    own ? part.remarks.slot = held_.slot : part.remarks.limit = std::nullopt;
    if (own && name != acquire_.lock) part.remarks.given_as = acquire_.lock;
    if (turnstile_ || !holds_.empty()) part.yields = true;
    if (held_.holds.empty()) return part;
    std::vector<std::uint64_t> within = part.remarks.within.value_or(std::vector<std::uint64_t>{});
    within.insert(within.end(), held_.holds.begin(), held_.holds.end());
    part.remarks.within.emplace(
        within.end() - std::min(std::ssize(within), std::ptrdiff_t{limits::enclosing_holds}), within.end());
    return part;
}

void Assembly::ask_next(const Calls& calls) {
    const std::string& lock = locks_[next_];
    const bool semaphore = acquire_.remarks.limit && std::ranges::count(spellings_, lock) > 0;
    asked_ = calls.ask(request(calls, lock, semaphore ? Mode::shared : acquire_.mode));
}

void Assembly::ask_for_slot(const Calls& calls, Slot slot) {
    const CallId asked =
        calls.ask(request(calls, slot_of(spellings_[slot.held.size()], slot.number), Mode::exclusive));
    slots_.emplace(asked, std::move(slot));
}

void Assembly::give_up_slots(const Calls& calls) {
    for (const auto& [awaited, slot] : std::exchange(slots_, {})) {
        calls.release(awaited, true);
        for (const CallId hold : slot.held) calls.release(hold, true);
    }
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
        for (std::uint8_t slot = 1; slot <= *acquire_.remarks.limit; ++slot) ask_for_slot(calls, {slot});
        return;
    }
    if (const auto awaited = slots_.extract(call)) {
        Slot& slot = awaited.mapped();
        slot.held.push_back(call);
        if (slot.held.size() < spellings_.size()) return ask_for_slot(calls, std::move(slot));
        held_.slot = slot.number;
        holds_ = std::move(slot.held);
        give_up_slots(calls);
        ask_next(calls);
        if (turnstile_) calls.release(*std::exchange(turnstile_, std::nullopt), true);
        return;
    }
    holds_.push_back(call);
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
    if (slot) {
        calls.release(call, true);
        for (const CallId hold : slot.mapped().held) calls.release(hold, true);
    }
    const bool in_the_way = failed.error == call::Error::busy || failed.error == call::Error::unavailable;
    if (slot && in_the_way) {
        if (failed.error == call::Error::unavailable) doubt_ = failed;
        const auto next = static_cast<std::uint8_t>(slot.mapped().number + 1);
        if (!turnstile_ && next <= *acquire_.remarks.limit) ask_for_slot(calls, {next});
        if (!slots_.empty()) return std::nullopt;
        if (doubt_) return doubt_;
    }
    if ((slot || call == turnstile_) && failed.error == call::Error::busy)
        failed.text = fmt::format("all {} slots of {} are held or awaited", *acquire_.remarks.limit,
                                  quote(acquire_.lock));
    return failed;
}

void Assembly::release(const Calls& calls, bool unused) {
    give_up_slots(calls);
    for (std::optional<CallId>* call : {&asked_, &turnstile_}) {
        if (*call) calls.release(*std::exchange(*call, std::nullopt), true);
    }
    for (const CallId hold : std::exchange(holds_, {})) calls.release(hold, unused || !complete());
}

}  // namespace raa
