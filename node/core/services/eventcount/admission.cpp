#include "node/core/services/eventcount/admission.hpp"

namespace raa {

std::size_t EventcountAdmission::known() const {
    std::size_t count = ownership_.size() + unannounced_;
    if (has_turn()) {
        for (const auto& [peer, records] : to_come_) count += records;
    }
    return count;
}

bool EventcountAdmission::needs_turn() const {
    return !has_turn() && (request_ || others_take_turns_ ||
                           known() >= limits::eventcounts / group_.members().list().homes.size());
}

void EventcountAdmission::ask_for_turn() {
    if (request_) return;
    request_ = {clock_.tick(), group_.self()};
    for (const Incarnation peer : group_.view().peers()) {
        awaited_.insert(peer);
        group_.transport().send(peer,
                                CountMessage{.verb = CountVerb::ownership, .call = raw(request_->time)});
    }
}

void EventcountAdmission::end_turn() {
    request_.reset();
    to_come_.clear();
    for (const Incarnation peer : std::exchange(deferred_, {})) reply(peer);
}

void EventcountAdmission::reply(Incarnation to) {
    group_.transport().send(
        to, CountMessage{.verb = CountVerb::noted, .value = static_cast<std::int64_t>(unannounced_)});
}

void EventcountAdmission::receive(Incarnation from, const CountMessage& message) {
    if (!message.name.empty()) {
        const auto records = to_come_.find(from);
        if (message.verb == CountVerb::ownership && records != to_come_.end() && records->second > 0)
            --records->second;
    } else if (message.verb == CountVerb::ownership) {
        others_take_turns_ = true;
        if (request_ && *request_ < Stamp{LamportTime{message.call}, from}) {
            deferred_.insert(from);
        } else {
            reply(from);
        }
    } else if (awaited_.erase(from) != 0) {
        to_come_[from] = std::min(static_cast<std::size_t>(message.value), limits::eventcounts);
    }
}

void EventcountAdmission::peer_left(Incarnation peer) {
    awaited_.erase(peer);
    deferred_.erase(peer);
}

void EventcountAdmission::expired() {
    awaited_.clear();
    deferred_.clear();
    end_turn();
}

}  // namespace raa
