#include "monitor/model/causal_order.hpp"

namespace raa::monitor {
namespace {

std::uint64_t last_of(const CausalOrder::Item& item) {
    const auto* gap = std::get_if<Gap>(&item);
    return gap != nullptr ? gap->last : std::get<EventPtr>(item)->seq;
}

std::optional<Incarnation> predecessor(const Event& event) {
    const auto* start = std::get_if<event::Start>(&event.what);
    return start != nullptr && start->after != event.by ? start->after : std::nullopt;
}

}  // namespace

CausalOrder::Stream& CausalOrder::stream(Incarnation of) {
    Stream& found = streams_[of];
    found.of = of;
    found.touched = ++ticks_;
    return found;
}

void CausalOrder::cite(Incarnation by, const VectorClock& vector, WallTime time) {
    for (const VectorClock::Entry& entry : vector.entries()) {
        Stream& cited = stream(entry.of);
        if (entry.of == by) cited.heard_at = std::max(cited.heard_at.value_or(time), time);
        if (entry.seq > cited.known) cited.cited_at = time;
        cited.known = std::max(cited.known, entry.seq);
    }
}

void CausalOrder::hold(Stream& stream, std::uint64_t first, Item item) {
    if (last_of(item) <= stream.done) return;
    if (std::ranges::find(busy_, &stream) == busy_.end()) busy_.push_back(&stream);
    if (stream.pending.insert({first, std::move(item)}).second) ++held_back_;
}

bool CausalOrder::begin(const Window& window) {
    Stream& own = stream(window.heartbeat.by);
    if (own.done > 0 || own.base > 0) return false;
    own.base = window.heartbeat.vector.at(own.of);
    own.published = std::max(own.published, own.base);
    cite(own.of, window.heartbeat.vector, window.heartbeat.time);
    for (const VectorClock::Entry& entry : window.heartbeat.vector.entries()) {
        Stream& cited = stream(entry.of);
        cited.early = std::max(cited.early, entry.seq);
    }

    // All but the open events is passed over, even what happened to arrive before the snapshot did.
    std::vector<std::uint64_t> open = window.open;
    std::erase_if(open, [&](std::uint64_t seq) { return seq > own.base; });
    std::ranges::sort(open);
    held_back_ -= std::erase_if(own.pending, [&](const auto& held) {
        return held.first <= own.base && !std::ranges::binary_search(open, held.first);
    });
    open.push_back(own.base + 1);
    std::uint64_t first = 1;
    for (const std::uint64_t seq : open) {
        if (seq > first) hold(own, first, Gap{own.of, first, seq - 1, Absence::early});
        first = seq + 1;
    }
    return true;
}

void CausalOrder::add(const EventPtr& event) {
    if (event->seq == 0 || event->vector.at(event->by) != event->seq) return;
    Stream& own = stream(event->by);
    if (stopped_ && event->seq > own.known) return;
    own.published = std::max(own.published, event->seq);
    cite(own.of, event->vector, event->time);
    // Noted on arrival, since the Drop may itself be held back by what the dead node never published.
    if (const auto* drop = std::get_if<event::Drop>(&event->what)) stream(drop->peer).dropped = true;
    if (const std::optional<Incarnation> before = predecessor(*event); before && own.done == 0) {
        const auto old = streams_.find(*before);
        if (old != streams_.end() && old->second.published > 0 && !old->second.ended) {
            old->second.succeeded = true;
            old->second.known = std::max(old->second.known, old->second.done + 1);
        }
    }
    hold(own, event->seq, event);
}

void CausalOrder::add(const Gap& gap) {
    if (gap.first == 0 || gap.last < gap.first) return;
    Stream& own = stream(gap.of);
    own.known = std::max(own.known, gap.last);
    hold(own, gap.first, gap);
}

void CausalOrder::add(const Heartbeat& heartbeat) {
    if (stopped_) return;
    Stream& own = stream(heartbeat.by);
    own.published = std::max(own.published, heartbeat.vector.at(heartbeat.by));
    cite(own.of, heartbeat.vector, heartbeat.time);
}

void CausalOrder::end_at(Incarnation of, std::uint64_t last) {
    Stream& own = stream(of);
    own.published = last;
    own.ended = true;
    own.known = own.pending.empty() ? last : std::max(own.known, last);
}

bool CausalOrder::ready(const Event& event) const {
    if (const std::optional<Incarnation> before = predecessor(event)) {
        const auto old = streams_.find(*before);
        if (old != streams_.end() && old->second.done < old->second.known) return false;
    }
    return std::ranges::all_of(event.vector.entries(), [&](const VectorClock::Entry& entry) {
        if (entry.of == event.by) return true;
        const auto cause = streams_.find(entry.of);
        return cause == streams_.end() || cause->second.done >= entry.seq;
    });
}

void CausalOrder::follow_to_end(Stream& stream, const Item& delivered) {
    const auto* event = std::get_if<EventPtr>(&delivered);
    const bool given_up = event == nullptr && stream.succeeded && stream.done >= stream.known &&
                          std::get<Gap>(delivered).why != Absence::early;
    if (given_up || (event != nullptr && is<event::LeaseExpired>(**event))) stream.ended = true;
    if (stream.succeeded && !stream.ended) stream.known = std::max(stream.known, stream.done + 1);
}

std::optional<CausalOrder::Item> CausalOrder::take_from(Stream& stream) {
    while (!stream.pending.empty() && stream.pending.begin()->first <= stream.done + 1) {
        Item& front = stream.pending.begin()->second;
        const bool stale = last_of(front) <= stream.done;
        const auto* event = std::get_if<EventPtr>(&front);
        if (!stale && event != nullptr && !ready(**event)) break;

        Item item = std::move(front);
        stream.pending.erase(stream.pending.begin());
        --held_back_;
        if (stale) continue;
        auto* gap = std::get_if<Gap>(&item);
        if (gap != nullptr) gap->first = stream.done + 1;
        stream.done = last_of(item);
        follow_to_end(stream, item);
        const bool told_by_window = gap != nullptr && gap->why == Absence::early && gap->last <= stream.base;
        if (!told_by_window) return item;
    }
    return std::nullopt;
}

std::optional<CausalOrder::Item> CausalOrder::take() {
    // Passing over the start of a window delivers nothing, and may still free another stream.
    for (std::size_t before = held_back_ + 1; held_back_ < before;) {
        before = held_back_;
        std::erase_if(busy_, [](const Stream* stream) { return stream->pending.empty(); });
        for (Stream* stream : busy_) {
            if (auto item = take_from(*stream)) return item;
        }
    }
    return std::nullopt;
}

std::vector<Missing> CausalOrder::holes(const Stream& stream, std::uint64_t last, std::size_t most) {
    std::vector<Missing> found;
    std::uint64_t next = stream.done + 1;
    for (const auto& [first, item] : stream.pending) {
        if (next > last || found.size() == most) return found;
        if (first > next) found.push_back({stream.of, next, std::min(first - 1, last)});
        next = std::max(next, last_of(item) + 1);
    }
    if (next <= last && found.size() < most) found.push_back({stream.of, next, last});
    return found;
}

std::vector<Missing> CausalOrder::missing() const {
    std::vector<Missing> all;
    for (const auto& [of, stream] : streams_) {
        for (const Missing& hole : holes(stream, stream.known, 1))
            all.push_back({of, hole.first, hole.last, stream.dropped, stream.heard_at, stream.cited_at});
    }
    return all;
}

bool CausalOrder::settled() const {
    return std::ranges::all_of(streams_, [](const auto& it) { return it.second.done >= it.second.known; });
}

void CausalOrder::give_up(Incarnation of, std::uint64_t last, Cause cause) {
    Stream& own = stream(of);
    // Nobody can say how much an unreachable node has done, so at least its next event is missed.
    if (cause == Cause::unreachable && own.pending.empty()) last = std::max(last, own.done + 1);
    const std::uint64_t early = cause == Cause::unreachable || own.base > 0 ? 0 : own.early;
    const std::uint64_t published = cause == Cause::dead ? own.published : last;
    for (Missing hole : holes(own, last, own.pending.size() + 1)) {
        const auto write_off = [&](std::uint64_t up_to, Absence why) {
            if (up_to < hole.first || hole.first > hole.last) return;
            add(Gap{of, hole.first, std::min(up_to, hole.last), why});
            hole.first = up_to + 1;
        };
        write_off(early, Absence::early);
        write_off(published, Absence::missed);
        write_off(hole.last, Absence::lost);
    }
}

void CausalOrder::give_up_all(std::optional<Cause> cause) {
    for (const Missing& hole : missing()) {
        const Stream& own = streams_.at(hole.of);
        const bool gone = own.dropped || own.published > 0 || own.done > 0;
        give_up(hole.of, own.known, cause.value_or(gone ? Cause::dead : Cause::unreachable));
    }
}

bool CausalOrder::break_cycle() {
    for (Stream* stream : busy_) {
        if (stream->pending.empty()) continue;
        auto& [first, item] = *stream->pending.begin();
        if (first != stream->done + 1) continue;
        item = Gap{stream->of, first, last_of(item), Absence::missed};
        return true;
    }
    return false;
}

void CausalOrder::stop() {
    stopped_ = true;
}

std::vector<CausalOrder::Closed> CausalOrder::retire(std::size_t keep) {
    std::erase_if(busy_, [](const Stream* stream) { return stream->pending.empty(); });
    std::vector<const Stream*> idle;
    for (const auto& [of, stream] : streams_) {
        if (stream.pending.empty() && stream.done >= stream.known) idle.push_back(&stream);
    }
    if (idle.size() <= keep) return {};
    std::ranges::sort(idle, {}, &Stream::touched);
    idle.resize(idle.size() - keep);
    std::vector<Closed> closed;
    closed.reserve(idle.size());
    for (const Stream* stream : idle) closed.push_back({stream->of, stream->done});
    for (const Closed& one : closed) streams_.erase(one.of);
    return closed;
}

std::vector<CausalOrder::Closed> CausalOrder::positions() const {
    std::vector<Closed> all;
    all.reserve(streams_.size());
    for (const auto& [of, stream] : streams_) all.push_back({of, stream.done});
    return all;
}

}  // namespace raa::monitor
