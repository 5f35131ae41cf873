// This node's place in the group: one incarnation after another, each with a lease that rounds of PINGs
// extend and a view that their answers correct (rules 1 and 3 to 5).
#pragma once

#include "node/core/membership/formation.hpp"
#include "node/core/membership/light_rounds.hpp"
#include "node/core/membership/responder.hpp"

namespace raa {

class Group final : private Transport::Listener {
public:
    // A part of the node that follows its place in the group. It overrides the news that it cares for.
    class Listener {
    public:
        virtual ~Listener() = default;
        virtual void started(bool /*first*/) {}  // a new incarnation, with an empty view
        virtual void joined() {}
        virtual void expired() {}  // the incarnation is over, and nothing more that it sends goes out
        virtual void add_to_hello(Incarnation /*peer*/, PeerHello& /*hello*/) const {}
        virtual void add_to_pong(Pong& /*pong*/) const {}
        virtual void peer_added(Incarnation /*peer*/) {}  // it has been sent our HELLO
        virtual void peer_joined(Incarnation /*peer*/, const PeerHello& /*hello*/) {}
        virtual void peer_left(Incarnation /*peer*/) {}
        virtual void members_changed() {}  // this node has adopted a new list
    };
    using Deliver = std::function<void(Incarnation from, const Payload& payload)>;

    // How far the incarnation has come.
    enum class Stage : std::uint8_t {
        reading,  // it has yet to read a quorum
        meeting,  // it awaits HELLOs
        early,    // it awaits only those of unresponsive peers, and may already ask for locks (rule 16)
        joined,
        expired,
    };

    Group(Io& io, const NodeConfig& config, const Formation& formation, Storage& storage, LamportClock& clock,
          Journal& journal, Tokens& tokens, Deliver deliver);

    // Listeners hear each piece of news in the order in which they were added.
    void add_listener(Listener& listener) { listeners_.push_back(&listener); }

    // Driven by Node.
    void start();        // once the group has formed
    void check_lease();  // before every input
    void receive(const Frame& frame);
    // Rules 21 and 22. `settled` says whether this incarnation had settled on the list that it leaves.
    void adopt(const MemberList& list, bool settled);
    void step();
    [[nodiscard]] Instant next_step() const;
    void say_bye();

    void tell_peers(const Payload& payload);

    // Each PONG tells of it.
    void set_client_list(ClientListState list) { client_list_ = std::move(list); }
    [[nodiscard]] const ClientListState& client_list() const { return client_list_; }

    [[nodiscard]] bool started() const { return responder_.has_value(); }
    [[nodiscard]] Stage stage() const { return stage_; }
    [[nodiscard]] bool joined() const { return stage_ == Stage::joined; }
    // Half of the lease is left, and a majority is in touch to extend it. A node grants only then.
    [[nodiscard]] bool has_useful_lease() const { return io_.now.steady < lease_useful_until(); }
    [[nodiscard]] bool ready() const { return joined() && has_useful_lease(); }
    [[nodiscard]] Incarnation self() const { return self_; }
    [[nodiscard]] std::optional<Instant> lease_end() const { return lease_.end(); }
    // How far back this process's witness can tell (rule 2). Only once started.
    [[nodiscard]] Duration horizon() const { return responder_.value().witness().horizon(io_.now.steady); }
    // No token that this witness has heard of is higher. Only once started.
    [[nodiscard]] Token highest_ceiling() const { return responder_.value().witness().ceiling(); }
    // Rule 23: it has read a quorum of the present list, and had that read's highest ceiling confirmed.
    [[nodiscard]] bool has_carried_over() const { return to_carry_ && carried_ >= *to_carry_; }
    [[nodiscard]] MemberSet members_in_view() const;       // this one too
    [[nodiscard]] std::string label(Member member) const;  // printable

    // With the present number of members.
    [[nodiscard]] Settings settings() const {
        return started() ? config_.settings.with_size(members().ids().size()) : config_.settings;
    }
    [[nodiscard]] const Formation& formation() const { return formation_; }
    [[nodiscard]] const Members& members() const { return mailer_.members(); }
    [[nodiscard]] const View& view() const { return view_; }
    [[nodiscard]] const FailureDetector& detector() const { return detector_; }
    Mailer& mailer() { return mailer_; }
    Transport& transport() { return transport_; }
    [[nodiscard]] const Transport& transport() const { return transport_; }

private:
    void heard_from(Incarnation peer) override;
    void deliver(Incarnation from, const Message& message) override;
    [[nodiscard]] bool in_touch(Member member) const override { return detector_.in_touch(member); }

    [[nodiscard]] Token first_ceiling() const;
    void begin(Incarnation born, std::optional<Incarnation> after);
    void expire();
    void start_round();
    void on_ping(const Ping& ping);
    void send(Pong pong);
    void on_pong(Member witness, const Pong& pong);
    [[nodiscard]] bool would_wait_for_disks(Token jump) const;
    void on_bye(const Bye& bye);
    void on_hello(Incarnation from, const PeerHello& hello);
    void add(Incarnation peer);
    void drop(Incarnation peer, bool bye);
    void advance();
    [[nodiscard]] Instant lease_useful_until() const;

    Io& io_;
    const NodeConfig& config_;
    const Formation& formation_;
    Storage& storage_;
    LamportClock& clock_;
    Journal& journal_;
    Tokens& tokens_;
    Deliver deliver_;
    std::vector<Listener*> listeners_;
    Timing timing_;
    ClientListState client_list_;

    Mailer mailer_;

    // These end with the incarnation.
    Incarnation self_;
    Stage stage_ = Stage::reading;
    Lease lease_;
    View view_;
    Instant next_round_ = never;
    Instant ask_the_rest_at_ = never;  // while a light round has no majority
    // Rule 23. These also end with the list.
    std::optional<Token> to_carry_;  // the highest ceiling in the first quorum read of this list
    Token carried_{};                // the highest ceiling that a majority of this list has confirmed

    Transport transport_;
    FailureDetector detector_;
    LightRounds light_rounds_{timing_, mailer_, lease_, view_, detector_};
    std::optional<Responder> responder_;
    Token highest_reported_{};  // The highest ceiling in any PONG, to which a drop may make us jump.
};

}  // namespace raa
