#include "node/core/membership/group.hpp"

#include "common/invariant.hpp"
#include "common/text/text.hpp"

namespace raa {

Group::Group(Io& io, const NodeConfig& config, const Formation& formation, Storage& storage,
             LamportClock& clock, Journal& journal, Tokens& tokens, Deliver deliver)
    : io_{io},
      config_{config},
      formation_{formation},
      storage_{storage},
      clock_{clock},
      journal_{journal},
      tokens_{tokens},
      deliver_{std::move(deliver)},
      timing_{config.settings.lease},
      mailer_{io, journal},
      lease_{self_, timing_, members()},
      view_{self_, timing_, members()},
      transport_{io, timing_, mailer_, clock, journal, tokens, *this},
      detector_{io, timing_, mailer_, transport_, [this](Member it) { return label(it); }} {}

void Group::start() {
    mailer_.start(digest(formation_.agreement()), formation_.membership().list, config_.address);
    const Instant horizon_from = io_.now.steady + formation_.old_lease();
    const Token ceiling = first_ceiling();
    responder_.emplace(io_, storage_, Witness{timing_, horizon_from, ceiling},
                       [this](Pong pong) { send(std::move(pong)); });
    if (!formation_.restored()) storage_.edit().ceiling = ceiling;
    begin({mailer_.self(), config_.seed}, std::nullopt);
}

// Rule 9. An earlier process at this address may have confirmed ceilings that this one has no record of, if
// it was ephemeral or its disk is lost. Tokens rise more slowly than the wall clock counts microseconds, so
// that clock stands in for them. Nobody uses this witness's ceiling until its horizon exceeds a lease, so
// the clock is taken as it will be then.
Token Group::first_ceiling() const {
    const WallTime first_use = io_.now.wall + with_margin(timing_.lease);
    return std::max(formation_.membership().legacy.ceiling, Token{first_use.time_since_epoch().count()});
}

void Group::adopt(const MemberList& list, bool settled) {
    const bool leaps = lease_.leased() && (!settled || list.epoch != next(members().epoch()));
    mailer_.adopt(list);
    lease_.forget_rounds();
    view_.members_changed();
    detector_.members_changed();
    to_carry_.reset();
    carried_ = {};
    next_round_ = io_.now.steady;
    if (leaps) expire();
    for (Listener* listener : listeners_) listener->members_changed();
}

void Group::begin(Incarnation born, std::optional<Incarnation> after) {
    self_ = born;
    stage_ = Stage::reading;
    lease_ = {born, timing_, members()};
    view_ = {born, timing_, members()};
    detector_.view_cleared();
    to_carry_.reset();
    carried_ = {};
    transport_.begin(born);
    next_round_ = io_.now.steady;
    journal_.begin(born, after);
    for (Listener* listener : listeners_) listener->started(!after);
}

void Group::check_lease() {
    if (lease_.expired(io_.now.steady)) expire();
}

// Rule 3: the lease ends here. The node says no BYE and releases nothing: the others prove for themselves
// that it is over.
void Group::expire() {
    stage_ = Stage::expired;
    for (Listener* listener : listeners_) listener->expired();
    journal_.record(event::LeaseExpired{});
    begin({self_.member, digest(std::to_string(self_.number))}, self_);
}

void Group::receive(const Frame& frame) {
    const Member sender = frame.sender;
    journal_.observe(frame.time, sender);
    std::visit(Overloaded{[&](const Segment& segment) { transport_.receive(sender, segment); },
                          [&](const Ping& ping) {
                              if (ping.from.member == sender) on_ping(ping);
                          },
                          [&](const Pong& pong) { on_pong(sender, pong); },
                          [&](const Bye& bye) {
                              if (bye.from.member != sender) return;
                              responder_->witness().hear(io_.now.steady, bye);
                              detector_.on_bye(sender);
                              on_bye(bye);
                          },
                          [](const auto& /*not about membership*/) {}},
               frame.body);
}

void Group::step() {
    if (!started()) return;
    advance();
    if (io_.now.steady < std::min(next_round_, ask_the_rest_at_) && !tokens_.needs_round()) return;
    start_round();
}

// Rule 1.
void Group::start_round() {
    // The first PONGs may be lost while the others connect again, and our clients may be waiting to reclaim.
    const bool hurry = !lease_.leased() && lease_.rounds_started() < 10;
    next_round_ = io_.now.steady + (hurry ? timing_.ack_delay() : light_rounds_.interval(journal_.time()));
    const std::optional<std::vector<Member>> few = light_rounds_.witnesses(io_.now.steady);
    Ping ping = lease_.start_round(io_.now.steady, tokens_.propose_ceiling());
    ping.address = config_.address;
    if (highest_reported_ > ping.ceiling) ping.foreseen = highest_reported_;
    ping.light = few.has_value();
    const bool some_left_out = few && few->size() + 1 < members().ids().size();
    ask_the_rest_at_ = some_left_out ? io_.now.steady + timing_.light_round_patience() : never;
    for (const Member member : few ? *few : members().ids()) mailer_.mail(member, ping);
    detector_.on_round(ping);
    on_ping(ping);
}

// Rule 2.
void Group::on_ping(const Ping& ping) {
    detector_.on_ping(ping.from);
    responder_->answer(ping);
}

void Group::send(Pong pong) {
    pong.clients = client_list_;
    for (const Listener* listener : listeners_) listener->add_to_pong(pong);
    const Member asker = pong.asker.member;
    asker == self_.member ? on_pong(asker, pong) : mailer_.mail(asker, std::move(pong));
}

void Group::on_pong(Member witness, const Pong& pong) {
    if (pong.dropped && pong.asker == self_) return expire();
    const Instant now = io_.now.steady;
    // The others may have dropped an incarnation whose lease has expired, so no PONG may revive it.
    RAA_INVARIANT(!lease_.expired(now), "a PONG is counted after the lease has expired");
    detector_.on_pong(witness, pong);
    const std::optional<Instant> old_end = lease_.end();
    Round* round = lease_.count(now, witness, pong);
    if (round == nullptr) return;
    if (lease_.end() != old_end) detector_.on_lease_extended();
    highest_reported_ = std::max(highest_reported_, pong.ceiling);
    if (members().is_majority(round->confirming)) {
        tokens_.confirm(round->ceiling);
        carried_ = std::max(carried_, round->ceiling);
        if (round == lease_.latest()) ask_the_rest_at_ = never;
    }
    if (lease_.leased() && !old_end) next_round_ = now;  // The quorum read can begin.

    for (const Sighting& sighting : pong.sightings) {
        if (sighting.bye) on_bye({sighting.of, *sighting.bye, sighting.bye_timestamp});
    }
    View::Findings findings = view_.weigh(now, witness, pong, *round);
    if (findings.until_more < timing_.renewal_interval()) {
        next_round_ = std::min(next_round_, now + findings.until_more + timing_.renewal_interval() / 20);
    }
    if (!findings.to_drop.empty() && would_wait_for_disks(round->highest_ceiling)) findings.to_drop.clear();
    // Rule 9: a witness in this majority knows a ceiling above all that a silent node may have granted.
    if (findings.quorum_read || !findings.to_drop.empty()) tokens_.observe(round->highest_ceiling);
    if (findings.quorum_read && view_.in_doubt()) next_round_ = now;
    if (findings.list_read && members().list().changed()) {
        // Rule 23: the next list's majority may have nobody who has heard of the last list's tokens.
        tokens_.observe(to_carry_.emplace(round->highest_ceiling));
        next_round_ = now;
    }
    for (const Incarnation peer : findings.to_add) {
        // A member that has been removed counts too, since its client may still hold a lock.
        if (members().list().has_seat(peer.member)) add(peer);
        next_round_ = now;  // The peer may be long dead, and only a later round can drop it.
    }
    for (const Incarnation peer : findings.to_drop) {
        drop(peer, false);
        responder_->witness().remember_dropped(peer);
    }
    advance();
}

// A drop makes our counter jump. If a majority has yet to store so high a ceiling, every lock would then wait
// for their disks. If the drop waits instead, only the silent peer's locks do. A failed disk is not waited
// for.
bool Group::would_wait_for_disks(Token jump) const {
    return !detector_.majority_has_stored(Token{raw(jump) + Tokens::stride}) &&
           detector_.majority_can_store();
}

void Group::on_bye(const Bye& bye) {
    tokens_.observe(bye.counter);
    if (view_.find(bye.from) == nullptr) {
        // Rule 16. Since our first quorum read began, it may have let in a node that this read misses.
        if (config_.stays_up() && !view_.quorum_read())
            view_.read_again(bye.from.member, lease_.rounds_started());
        return;
    }
    clock_.reach(bye.timestamp);  // The drop counts as receiving the BYE.
    drop(bye.from, true);
    advance();
}

void Group::heard_from(Incarnation peer) {
    if (view_.find(peer) == nullptr) add(peer);
    detector_.on_segment(peer);
}

void Group::deliver(Incarnation from, const Message& message) {
    if (const auto* hello = std::get_if<PeerHello>(&message.payload)) return on_hello(from, *hello);

    // Rule 14. A node that the peer knows, and we do not, may have entered before it joined. The peer's
    // vector clock names all that it knows.
    const auto* lock = std::get_if<LockMessage>(&message.payload);
    if (lock != nullptr && lock->verb == Verb::reply && config_.stays_up()) {
        for (const Incarnation stranger : view_.strangers(message.vector)) {
            if (members().list().has_seat(stranger.member)) add(stranger);
            journal_.observe(message.vector);
            next_round_ = io_.now.steady;
        }
    }
    deliver_(from, message.payload);
}

void Group::on_hello(Incarnation from, const PeerHello& hello) {
    if (std::exchange(view_.find(from)->greeted, true)) return;
    detector_.on_hello(from);
    for (Listener* listener : listeners_) listener->peer_joined(from, hello);
    advance();
}

void Group::add(Incarnation peer) {
    view_.add(peer, lease_.rounds_started());
    detector_.peer_added(peer);
    journal_.add(peer);
    transport_.open(peer);
    PeerHello hello;
    for (Listener* listener : listeners_) listener->add_to_hello(peer, hello);
    transport_.send(peer, std::move(hello));
    for (Listener* listener : listeners_) listener->peer_added(peer);
}

void Group::drop(Incarnation peer, bool bye) {
    if (config_.stays_up()) {
        view_.read_again(peer.member, lease_.rounds_started());
        if (view_.in_doubt()) next_round_ = io_.now.steady;
    }
    journal_.drop(peer, bye);
    view_.drop(peer);
    detector_.peer_dropped(peer);
    transport_.close(peer);
    for (Listener* listener : listeners_) listener->peer_left(peer);
}

// Rules 4 and 16.
void Group::advance() {
    if (joined() || !view_.quorum_read()) return;
    if (view_.complete()) {
        RAA_INVARIANT(lease_.leased(), "an incarnation joins before it has a lease");
        stage_ = Stage::joined;
        journal_.record(event::Join{});
        for (Listener* listener : listeners_) listener->joined();
        return;
    }
    // We wait for the HELLO of every peer that responds, so that our stamps come after its requests.
    const bool only_unresponsive = std::ranges::all_of(view_.entries(), [&](const auto& entry) {
        return entry.second.greeted || detector_.unresponsive(entry.first);
    });
    stage_ =
        stage_ == Stage::early || (config_.stays_up() && only_unresponsive) ? Stage::early : Stage::meeting;
}

void Group::tell_peers(const Payload& payload) {
    for (const Incarnation peer : view_.peers()) transport_.send(peer, payload);
}

void Group::say_bye() {
    journal_.record(event::Bye{});
    mailer_.mail_all(Bye{self_, tokens_.counter(), clock_.time()});
}

Instant Group::next_step() const {
    if (!started()) return never;
    if (tokens_.needs_round()) return io_.now.steady;
    return std::min({next_round_, ask_the_rest_at_, lease_end().value_or(never),
                     has_useful_lease() ? lease_useful_until() : never, transport_.next_flush()});
}

Instant Group::lease_useful_until() const {
    return lease_.leased() ? std::min(detector_.majority_until(), *lease_end() - timing_.useful_lease())
                           : Instant::min();
}

MemberSet Group::members_in_view() const {
    MemberSet found;
    found.insert(self_.member);
    for (const Incarnation peer : view_.peers()) found.insert(peer.member);
    return found;
}

std::string Group::label(Member member) const {
    return printable(formation_.name_at(members().address(member)));
}

}  // namespace raa
