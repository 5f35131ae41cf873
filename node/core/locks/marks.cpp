#include "node/core/locks/marks.hpp"

#include "common/protocol/lock_names.hpp"

namespace raa {

bool Marks::has(std::string_view lock) const {
    if (config_.settings.ephemeral) return false;
    if (!first_sweep_ || !registers_.sweeps.has_reached_majority(*first_sweep_)) return true;
    const std::string_view name = LockName{lock}.own;
    return requests_.contains(name) || registers_.replica.contains(register_key(RegisterKind::lock, name));
}

void Marks::note(const LockRequest& request) {
    if (!request.durable) return;
    const auto [noted, is_new] = open_.try_emplace(request.stamp, LockName{request.lock}.own);
    if (is_new) ++requests_[noted->second];
}

// If the request has added a hold, or may yet, a majority has promised by now. A later sweep brings that.
void Marks::finish(Stamp request) {
    if (auto ended = open_.extract(request))
        ended_.emplace_back(registers_.sweeps.request(Sweeps::When::soon), std::move(ended.mapped()));
}

void Marks::step() {
    for (; !ended_.empty() && registers_.sweeps.has_reached_majority(ended_.front().first);
         ended_.pop_front()) {
        const auto count = requests_.find(ended_.front().second);
        if (--count->second == 0) requests_.erase(count);
    }
}

void Marks::started(bool /*first*/) {
    first_sweep_.reset();
    requests_.clear();
    open_.clear();
    ended_.clear();
}

void Marks::peer_joined(Incarnation peer, const PeerHello& hello) {
    for (const LockRequest& request : hello.holds) {
        if (request.stamp.by == peer) note(request);
    }
}

void Marks::peer_left(Incarnation peer) {
    for (auto next = open_.begin(); next != open_.end();) {
        if (const Stamp request = (next++)->first; request.by == peer) finish(request);
    }
}

}  // namespace raa
