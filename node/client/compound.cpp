#include "node/client/compound.hpp"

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
    ask_next(calls);
}

void Assembly::ask_next(const Calls& calls) {
    call::Acquire part = acquire_;
    part.lock = locks_[next_];
    if (until_ != never) part.wait = std::max(until_ - calls.now, Duration::zero());
    const bool own = std::ranges::count(spellings_, part.lock) > 0;
    const bool last = next_ + 1 == locks_.size();
    if (own && part.lock != acquire_.lock) part.remarks.given_as = acquire_.lock;
    if (!own && !last) part.remarks.limit.reset();
    if (part.remarks.limit) {
        if (own) part.mode = Mode::shared;
        part.slots_of = last ? spellings_ : std::vector<std::string>{};
    }
    if (holds_.empty()) {
        part.others = locks_;
    } else {
        part.yields = true;
        std::vector<std::uint64_t> within = part.remarks.within.value_or(std::vector<std::uint64_t>{});
        within.insert(within.end(), held_.holds.begin(), held_.holds.end());
        part.remarks.within.emplace(
            within.end() - std::min(std::ssize(within), std::ptrdiff_t{limits::enclosing_holds}),
            within.end());
    }
    asked_ = calls.ask(std::move(part));
}

std::optional<decltype(Notice::what)> Assembly::hear(const Calls& calls, const Notice& notice) {
    if (complete()) return notice.what;
    if (const auto* held = std::get_if<notice::Held>(&notice.what)) {
        holds_.push_back(*std::exchange(asked_, std::nullopt));
        held_.token = std::max(held_.token, held->token);
        held_.slot = held->slot;
        held_.holds.push_back(hold_id(locks_[next_], held->token));
        if (++next_ == locks_.size()) return held_;
        ask_next(calls);
        return std::nullopt;
    }
    if (const auto* failed = std::get_if<call::Failed>(&notice.what)) {
        // The node is drained. What we hold would keep the other members' callers out, and the drain from
        // ending.
        const bool yielded = !holds_.empty() && failed->error == call::Error::unavailable && failed->id != 0;
        if (!yielded || calls.now >= until_) return *failed;
    }
    if (const auto* ending = std::get_if<notice::Ending>(&notice.what); ending != nullptr && ending->broken)
        return call::Failed{.error = call::Error::broken,
                            .text = "while it waited for the rest, one of its locks was " + *ending->broken};
    begin(calls);  // a part is lost or given back, and nobody has relied on it yet
    return std::nullopt;
}

void Assembly::release(const Calls& calls, bool unused) {
    if (asked_) calls.release(*std::exchange(asked_, std::nullopt), true);
    for (const CallId hold : std::exchange(holds_, {})) calls.release(hold, unused || !complete());
}

}  // namespace raa
