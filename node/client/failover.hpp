// Which node a remote client turns to, and how long it waits for one. It decides nothing about safety.
#pragma once

#include "common/protocol/client.hpp"

namespace raa {

class Failover {
public:
    // `given` are tried in their order, and then the members that they name. `seed` spreads clients over
    // those.
    Failover(const std::vector<Address>& given, std::uint64_t seed);

    // The node to dial now: the one that was left longest ago. The last is to have been left.
    const Address& choose(Instant now);
    void learn(const call::Directory& directory);
    void welcomed(Instant now);
    // The node has failed us, or has sent us away. If that ends a round in which every node failed, the
    // result says why, as `denied` if it would be no use to go on.
    std::optional<call::Failed> leave(Instant now, const call::Failed& why);

    [[nodiscard]] call::Failed verdict() const;  // so far
    static call::Failed silence();
    std::vector<Address> take_news();  // the nodes that it has not returned before
    void repeat_news();

    // For a Welcome or a Renewed: `least`, and more on a slow link or after a round that failed.
    [[nodiscard]] Duration patience(Duration least) const;
    [[nodiscard]] bool has_other(Instant not_left_since) const;
    [[nodiscard]] bool was_given_one() const { return given_ == 1; }
    [[nodiscard]] bool ever_welcomed() const { return greeting_.has_value(); }
    [[nodiscard]] unsigned failed_rounds() const { return failed_rounds_; }  // since the last Welcome

private:
    struct Candidate {
        Address address;
        std::optional<Address> identity;  // by which the group knows it
        Instant left_at = Instant::min();
        std::optional<call::Failed> failure;  // since the last Welcome
        bool tried{};                         // in this round
        bool announced{};
    };

    std::vector<Candidate> candidates_;  // those given come first
    std::size_t given_;
    std::uint64_t seed_;
    std::size_t current_{};
    Instant dialled_at_;
    std::optional<Duration> greeting_;  // how long the latest took, which is about five round trips
    unsigned failed_rounds_{};
};

}  // namespace raa
