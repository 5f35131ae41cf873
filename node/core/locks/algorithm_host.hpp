// Runs the group's algorithm: gives it its Context, counts its messages, and collects its verdicts.
#pragma once

#include <deque>

#include "node/core/membership/group.hpp"
#include "node/core/mutex/algorithm.hpp"

namespace raa {

class AlgorithmHost final : private mutex::Context {
public:
    struct Verdict {
        Stamp stamp;
        bool permitted{};
    };

    AlgorithmHost(const Settings& settings, Group& group, Journal& journal)
        : settings_{settings}, group_{group}, journal_{journal} {}

    void restart();  // for a new incarnation
    mutex::MutexAlgorithm& algorithm() { return *algorithm_; }
    [[nodiscard]] const mutex::MutexAlgorithm& algorithm() const { return *algorithm_; }

    void receive(Incarnation from, const LockMessage& message);
    void peer_joined(Incarnation peer, const PeerHello& hello);
    std::optional<Verdict> take_verdict();

    // First sends to other nodes, by kind, since the process started.
    [[nodiscard]] std::map<std::string, std::uint64_t> messages() const;

private:
    [[nodiscard]] Incarnation self() const override { return group_.self(); }
    [[nodiscard]] const std::vector<Incarnation>& view() const override { return group_.view().peers(); }
    void send(Incarnation to, Verb verb, const LockRequest& about) override;
    void permitted(const LockRequest& request) override { verdicts_.push_back({request.stamp, true}); }
    void refused(const LockRequest& request) override { verdicts_.push_back({request.stamp, false}); }
    void answers(const LockRequest& request, std::string_view why) override;
    void defers(const LockRequest& request, std::string_view why) override;

    const Settings& settings_;
    Group& group_;
    Journal& journal_;
    std::unique_ptr<mutex::MutexAlgorithm> algorithm_;
    std::deque<Verdict> verdicts_;
    std::array<std::uint64_t, names(Verb{}).size()> sent_{};
};

}  // namespace raa
