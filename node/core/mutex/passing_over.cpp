// Rules 11 to 16.
#include "common/protocol/timing.hpp"
#include "node/core/mutex/staying_up.hpp"

namespace raa::mutex {

StayingUp::StayingUp(Host& host, const NodeConfig& config)
    : RicartAgrawala{host}, host_{host}, config_{config} {
    keys_.emplace(host.self(), config.ticket_key);
}

void StayingUp::request(const LockRequest& request) {
    give_up(request.lock);
    notes_.note(request);
    tallies_.try_emplace(request.stamp.time);
    RicartAgrawala::request(request);
}

void StayingUp::receive(Incarnation from, const LockMessage& message) {
    const LockRequest& about = message.about;
    passed_over_.erase(from);
    switch (message.verb) {
    case Verb::request:
    case Verb::reclaim:
        if (from != host_.self()) note(about);  // rule 11
        return about.reclaims ? on_reclaim(from, message) : answer(about);
    case Verb::reply:
        count(from, message);
        return on_reply(from, about.stamp);
    case Verb::cancel:
    case Verb::finished:
        return on_finished(about);
    default:
        return RicartAgrawala::receive(from, message);
    }
}

void StayingUp::answer(const LockRequest& theirs) {
    if (theirs.stamp.by != host_.self()) give_up(theirs.lock);
    theirs.reclaims ? answer_reclaim(theirs) : on_request(theirs);
}

// Rule 13.
void StayingUp::reply(const LockRequest& theirs, std::string_view why) {
    LockMessage message{Verb::reply, theirs};
    if (const Incarnation self = host_.self(); theirs.stamp.by != self) {
        std::vector<Stamp> noted = notes_.in_the_way(theirs);
        // The requester has our own requests in its notes already.
        std::erase_if(noted, [&](const Stamp& stamp) { return stamp.by == self; });
        if (!noted.empty()) message.noted = std::move(noted);
    }
    message.vouches = host_.has_joined();
    if (!message.vouches) unvouched_.emplace(theirs.stamp, theirs);
    message.honours = honours(theirs);
    host_.answers(theirs, why);
    host_.transmit(theirs.stamp.by, std::move(message));
}

// Rule 13. Our notes are complete now, so we answer again: a requester may need us for its majority of
// vouchers.
void StayingUp::joined() {
    for (const auto& [stamp, theirs] : std::exchange(unvouched_, {})) {
        if (stamp.by != host_.self() || waiters_.contains(stamp)) answer(theirs);
    }
}

// A removed member no longer counts as a voucher, since a new member may be given its seat.
void StayingUp::members_changed() {
    MemberSet seated;
    for (const Member member : host_.members().ids()) seated.insert(member);
    for (auto& [time, tally] : tallies_) tally.vouchers.keep_only(seated);
    reconsider_all();
}

void StayingUp::count(Incarnation from, const LockMessage& reply) {
    const auto found = tallies_.find(reply.about.stamp.time);
    if (found == tallies_.end()) return;
    Tally& tally = found->second;
    if (reply.vouches) tally.vouchers.insert(from.member);
    tally.honoured |= reply.honours;
    tally.marked |= reply.marked;
    tally.lists.erase(from);  // rule 40: a sender's later list replaces its earlier one
    if (!reply.noted) return;
    for (const Stamp& stamp : *reply.noted) {
        if (!notes_.has_seen(stamp) && std::ranges::binary_search(host_.view(), stamp.by))
            tally.lists[from].push_back(stamp);
    }
}

// Rule 15.
void StayingUp::consider(Waiter& waiter) {
    const auto& [request, outstanding] = waiter;
    const auto tally = tallies_.find(request.stamp.time);
    if (tally == tallies_.end()) return;
    const bool everybody = outstanding.empty() && host_.knows_everybody();
    const bool majority = host_.members().is_majority(tally->second.vouchers);
    if (!everybody && !majority) return start_patience_in_queue(request, tally->second);

    if (request.reclaims &&
        (!tally->second.honoured || notes_.has_finished(request.lock, tally->second.ticket->claim))) {
        stop_waiting(request);
        return host_.refused(request);
    }
    if (outstanding.empty()) return pass_over(waiter);
    if (std::ranges::count(outstanding, host_.self()) != 0) return;
    const Duration patience = tally->second.patience.value_or(config_.patience);
    if (patience == endless_patience) return;

    // A short cut for a contended lock, where every REPLY gets this far. One obstacle is quicker to find than
    // all.
    if (!request.trying && !request.reclaims && notes_.has_conflict(request, outstanding.front())) {
        obstructed_[request.lock].insert(request.stamp);
        return;
    }
    const std::vector<Stamp> against = obstacles(waiter);
    if (against.empty()) {
        const auto given_up = [&](Incarnation peer) {
            return passed_over_.contains(peer) || host_.suspects(peer);
        };
        if (std::ranges::all_of(outstanding, given_up) || out_of_patience(waiter, patience))
            pass_over(waiter);
        return;
    }
    obstructed_[request.lock].insert(request.stamp);
    if (!request.trying) return;

    // A live owner answers a try at once with BUSY. The try waits long enough for that to arrive, or it would
    // report a silent member where the lock is only busy.
    Duration grace{};
    for (const Stamp& stamp : against) {
        if (host_.suspects(stamp.by)) continue;
        grace = std::max({grace, patience, usual_patience, 2 * host_.round_trip(stamp.by)});
    }
    if (!out_of_patience(waiter, grace)) return;
    stop_waiting(request);
    host_.unanswered(request);
}

// The conflicting requests of the peers that have yet to reply. They come from our notes, and from the
// REPLYs' lists. A listed request that has reached us directly is left to our notes, which know whether it is
// still open.
std::vector<Stamp> StayingUp::obstacles(const Waiter& waiter) const {
    std::vector<Stamp> stamps = notes_.in_the_way(waiter.request);
    for (const auto& [sender, list] : tallies_.at(waiter.request.stamp.time).lists)
        std::ranges::remove_copy_if(list, std::back_inserter(stamps),
                                    [&](const Stamp& stamp) { return notes_.has_seen(stamp); });
    std::erase_if(stamps,
                  [&](const Stamp& stamp) { return std::ranges::count(waiter.outstanding, stamp.by) == 0; });
    return stamps;
}

// Members that are ahead of us in the queue defer their REPLYs, but they are not silent, so they count
// towards starting the patience. If it began only with their REPLYs, each node in a queue would wait out its
// own in turn.
void StayingUp::start_patience_in_queue(const LockRequest& request, Tally& tally) {
    if (tally.patient_since || request.trying || request.reclaims) return;
    MemberSet heard = tally.vouchers;
    for (const Stamp& queued : notes_.in_the_way(request)) heard.insert(queued.by.member);
    if (host_.members().is_majority(heard)) tally.patient_since = host_.now();
}

bool StayingUp::out_of_patience(const Waiter& waiter, Duration patience) {
    const LamportTime time = waiter.request.stamp.time;
    std::optional<Instant>& since = tallies_.at(time).patient_since;
    if (!since) since = host_.now();
    if (host_.now() >= *since + patience) return true;
    patience_.set(time, *since + patience);
    return false;
}

void StayingUp::pass_over(Waiter& waiter) {
    const Tally& tally = tallies_.at(waiter.request.stamp.time);
    const bool vouched = host_.members().is_majority(tally.vouchers);
    RAA_INVARIANT(waiter.outstanding.empty() || vouched,
                  "request {} would pass a peer over without a majority of vouchers",
                  raw(waiter.request.stamp.time));
    passed_over_.insert(waiter.outstanding.begin(), waiter.outstanding.end());
    host_.entering(waiter.outstanding, tally.marked || !vouched);
    stop_waiting(waiter.request);
    enter(waiter);
}

void StayingUp::stop_waiting(const LockRequest& request) {
    tallies_.erase(request.stamp.time);
    patience_.cancel(request.stamp.time);
    const auto stamps = obstructed_.find(request.lock);
    if (stamps == obstructed_.end()) return;
    stamps->second.erase(request.stamp);
    if (stamps->second.empty()) obstructed_.erase(stamps);
}

void StayingUp::reconsider(Stamp stamp) {
    if (const auto waiter = waiters_.find(stamp); waiter != waiters_.end()) consider(waiter->second);
}

void StayingUp::reconsider(const std::string& lock) {
    const auto stamps = obstructed_.extract(lock);
    if (!stamps) return;
    for (const Stamp& stamp : stamps.mapped()) reconsider(stamp);
}

void StayingUp::reconsider_all() {
    for (auto waiter = waiters_.begin(); waiter != waiters_.end();) consider((waiter++)->second);
}

void StayingUp::step() {
    const bool knows_everybody = host_.knows_everybody();
    if (std::exchange(knew_everybody_, knows_everybody) != knows_everybody) reconsider_all();
    for (const std::string& lock : std::exchange(cleared_, {})) reconsider(lock);
    while (const std::optional<LamportTime> time = patience_.pop(host_.now()))
        reconsider({*time, host_.self()});
    while (const std::optional<std::string> lock = idle_.pop(host_.now())) give_up(*lock);
}

void StayingUp::release(const LockRequest& request) {
    const std::string& name = request.lock;
    const bool held = !waiters_.contains(request.stamp);
    stop_waiting(request);
    locks_.at(name).deferred.erase(request);
    RicartAgrawala::release(request);
    reclaimed_.erase(request.stamp.time);

    // The other nodes never heard of a re-entry. What is open in their notes is the retained request.
    LockRequest open = request;
    if (const auto kept = kept_.find(name); kept != kept_.end() && kept->second.reentered == request.stamp) {
        open = std::move(kept_.extract(kept).mapped().request);
    }
    const bool wanted = locks_.contains(name) || deferred_reclaims_.contains(name);
    if (config_.retention && held && !request.reclaims && !wanted && retained_.contains(name)) {
        kept_[name] = {std::move(open)};
        idle_.set(name, host_.now() + Timing{config_.settings.lease}.retention());
        if (idle_.size() > limits::retained_locks) give_up(*idle_.pop(never));
        return;
    }
    retained_.erase(name);
    finish(open);
    answer_deferred_reclaims(name);
}

// Rule 12.
void StayingUp::finish(const LockRequest& request) {
    on_finished(request);
    bearers_.erase(request.stamp.time);
    for (const Incarnation peer : host_.view()) host_.send(peer, Verb::finished, request);
}

void StayingUp::on_finished(const LockRequest& theirs) {
    notes_.erase(theirs);
    unvouched_.erase(theirs.stamp);
    shown_.erase(theirs.stamp);
    if (const auto lock = locks_.find(theirs.lock); lock != locks_.end()) lock->second.deferred.erase(theirs);
    if (const auto reclaims = deferred_reclaims_.find(theirs.lock); reclaims != deferred_reclaims_.end()) {
        reclaims->second.erase(theirs.stamp);
        if (reclaims->second.empty()) deferred_reclaims_.erase(reclaims);
    }
    // Our waiters are reconsidered at the next step, once for all the FINISHED of a frame, since thousands
    // may wait.
    if (theirs.stamp.by != host_.self() && obstructed_.contains(theirs.lock)) cleared_.insert(theirs.lock);
}

bool StayingUp::reenter(const LockRequest& request) {
    const auto kept = kept_.find(request.lock);
    // Rule 41: only the client that can withdraw a request may enter under it.
    if (kept == kept_.end() || kept->second.request.seal != request.seal) return false;
    if (!RicartAgrawala::reenter(request)) return false;
    kept->second.reentered = request.stamp;
    idle_.cancel(request.lock);
    return true;
}

// If a client has re-entered the permission, it is finished only when that hold ends.
void StayingUp::give_up(const std::string& lock) {
    const auto kept = kept_.find(lock);
    if (kept == kept_.end()) return;
    retained_.erase(lock);
    if (kept->second.reentered) return;
    idle_.cancel(lock);
    finish(kept_.extract(kept).mapped().request);
}

void StayingUp::give_up_all() {
    while (const std::optional<std::string> lock = idle_.pop(never)) give_up(*lock);
}

// Rule 11: HELLO lists all our open requests, whether they wait, hold or are retained.
std::vector<LockRequest> StayingUp::holds(Incarnation /*peer*/) const {
    std::vector<LockRequest> open;
    notes_.for_each([&](const LockRequest& request) {
        if (request.stamp.by == host_.self()) open.push_back(request);
    });
    return open;
}

// Rule 14. Our waiters ask the newcomer too, since it may have made an earlier request before it knew of us.
void StayingUp::peer_added(Incarnation peer) {
    for (auto& [stamp, waiter] : waiters_) {
        waiter.outstanding.push_back(peer);
        ask(peer, waiter.request);
    }
}

void StayingUp::peer_joined(Incarnation /*peer*/, std::span<const LockRequest> open) {
    for (const LockRequest& request : open) note(request);
}

void StayingUp::peer_left(Incarnation peer) {
    const auto its = [&](const auto& by_stamp) { return by_stamp.first.by == peer; };
    notes_.erase_all_of(peer);
    keys_.erase(peer);
    passed_over_.erase(peer);
    std::erase_if(unvouched_, its);
    std::erase_if(shown_, its);
    for (auto& [lock, reclaims] : deferred_reclaims_) std::erase_if(reclaims, its);
    std::erase_if(deferred_reclaims_, [](const auto& named) { return named.second.empty(); });
    RicartAgrawala::peer_left(peer);
}

std::vector<Stamp> StayingUp::silent_obstacles(const LockRequest& request) const {
    const auto waiter = waiters_.find(request.stamp);
    if (waiter == waiters_.end() || !tallies_.contains(request.stamp.time)) return {};
    std::vector<Stamp> stamps = obstacles(waiter->second);
    std::erase_if(stamps, [&](const Stamp& stamp) { return !host_.suspects(stamp.by); });
    std::ranges::sort(stamps);
    stamps.erase(std::unique(stamps.begin(), stamps.end()), stamps.end());  // several lists may have one
    return stamps;
}

}  // namespace raa::mutex
