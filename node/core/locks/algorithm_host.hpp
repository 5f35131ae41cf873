// Runs the group's algorithm: gives it its Context, counts its messages, and collects its verdicts.
#pragma once

#include <deque>

#include "node/core/locks/marks.hpp"
#include "node/core/mutex/staying_up.hpp"

namespace raa {

class AlgorithmHost final : private mutex::StayingUp::Host, private Group::Listener {
public:
    enum class Outcome : std::uint8_t { permitted, refused, unanswered };
    struct Verdict {
        Stamp stamp;
        Outcome outcome{};
        std::vector<Incarnation> passed_over;
        bool must_read{};  // rule 34
    };

    // `on_withdrawn` is told of each request of a peer that is set aside.
    AlgorithmHost(const Io& io, const NodeConfig& config, Group& group, Journal& journal, Marks& marks,
                  std::function<void(Stamp)> on_withdrawn)
        : io_{io},
          config_{config},
          group_{group},
          journal_{journal},
          marks_{marks},
          on_withdrawn_{std::move(on_withdrawn)} {
        group.add_listener(*this);
    }

    mutex::MutexAlgorithm& algorithm() { return *algorithm_; }
    [[nodiscard]] const mutex::MutexAlgorithm& algorithm() const { return *algorithm_; }
    [[nodiscard]] mutex::Resilience& resilience() const { return *resilience_; }

    // Whether a reclaim, or any request, could be granted now although a peer is silent.
    [[nodiscard]] bool can_reclaim() const;
    [[nodiscard]] bool can_pass_over() const { return can_reclaim() && config_.patience != endless_patience; }

    [[nodiscard]] std::vector<Member> passed_over() const;  // those that requests would not wait for now

    void receive(Incarnation from, const LockMessage& message);
    std::optional<Verdict> take_verdict();

    // How many messages of each kind this process has sent to other nodes, not counting retransmissions.
    // FINISHED is left out, so that the counts can be compared with the algorithm's paper.
    [[nodiscard]] std::map<std::string, std::uint64_t> messages() const;

private:
    void started(bool first) override;  // each incarnation gets a new instance of the algorithm
    void joined() override { algorithm_->joined(); }
    void add_to_hello(Incarnation peer, PeerHello& hello) const override;
    void peer_added(Incarnation peer) override { resilience_->peer_added(peer); }
    void peer_joined(Incarnation peer, const PeerHello& hello) override;
    void peer_left(Incarnation peer) override { algorithm_->peer_left(peer); }
    void members_changed() override { resilience_->members_changed(); }

    [[nodiscard]] Incarnation self() const override { return group_.self(); }
    [[nodiscard]] const std::vector<Incarnation>& view() const override { return group_.view().peers(); }
    void send(Incarnation to, Verb verb, const LockRequest& about) override { transmit(to, {verb, about}); }
    void permitted(const LockRequest& request) override { judge(request, Outcome::permitted); }
    void refused(const LockRequest& request) override { judge(request, Outcome::refused); }
    void answers(const LockRequest& request, std::string_view why) override;
    void defers(const LockRequest& request, std::string_view why) override;

    [[nodiscard]] Instant now() const override { return io_.now.steady; }
    [[nodiscard]] const Members& members() const override { return group_.members(); }
    [[nodiscard]] bool has_joined() const override { return group_.joined(); }
    [[nodiscard]] bool knows_everybody() const override {
        return group_.joined() && !group_.view().in_doubt();
    }
    [[nodiscard]] bool suspects(Incarnation peer) const override { return group_.detector().suspects(peer); }
    [[nodiscard]] Duration round_trip(Incarnation peer) const override {
        return group_.detector().round_trip(peer.member);
    }
    void transmit(Incarnation to, LockMessage&& message) override;
    void entering(const std::vector<Incarnation>& passed_over, bool must_read) override {
        next_verdict_ = {.passed_over = passed_over, .must_read = must_read};
    }
    void unanswered(const LockRequest& request) override { judge(request, Outcome::unanswered); }
    void sets_aside(const LockRequest& request, std::optional<Token> token) override;

    void judge(const LockRequest& request, Outcome outcome) {
        RAA_INVARIANT(request.stamp.by == self(), "the algorithm has decided another node's request");
        next_verdict_.stamp = request.stamp;
        next_verdict_.outcome = outcome;
        verdicts_.push_back(std::exchange(next_verdict_, {}));
    }

    const Io& io_;
    const NodeConfig& config_;
    Group& group_;
    Journal& journal_;
    Marks& marks_;
    std::function<void(Stamp)> on_withdrawn_;
    std::unique_ptr<mutex::MutexAlgorithm> algorithm_;
    mutex::Resilience no_resilience_;
    mutex::Resilience* resilience_ = &no_resilience_;  // or the algorithm itself
    std::deque<Verdict> verdicts_;
    Verdict next_verdict_;  // what `entering` has said of it
    std::array<std::uint64_t, names(Verb{}).size()> sent_{};
};

}  // namespace raa
