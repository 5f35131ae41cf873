// Runs the group's algorithm: gives it its Context, counts its messages, and collects its verdicts.
#pragma once

#include <deque>

#include "node/group/group.hpp"
#include "node/mutex/exclusion.hpp"

namespace raa {

class Contender final : private mutex::Context {
public:
    struct Verdict {
        Stamp stamp;
        bool permitted{};
    };

    Contender(const Settings& settings, Group& group, Journal& journal)
        : settings_{settings}, group_{group}, journal_{journal} {}

    void restart();  // for a new incarnation
    mutex::Exclusion& algorithm() { return *algorithm_; }
    [[nodiscard]] const mutex::Exclusion& algorithm() const { return *algorithm_; }

    void receive(Incarnation from, const LockMessage& message);
    void peer_joined(Incarnation peer, const Hello& hello);
    std::optional<Verdict> take_verdict();

    // First sends to other nodes, by kind, since the process started.
    [[nodiscard]] std::map<std::string, std::uint64_t> messages() const;

private:
    [[nodiscard]] Incarnation self() const override { return group_.self(); }
    [[nodiscard]] const std::vector<Incarnation>& roster() const override { return group_.roster().peers(); }
    void send(Incarnation to, Verb verb, const LockRequest& about) override;
    void permitted(const LockRequest& request) override { verdicts_.push_back({request.stamp, true}); }
    void refused(const LockRequest& request) override { verdicts_.push_back({request.stamp, false}); }
    void answers(const LockRequest& request, std::string_view why) override;
    void defers(const LockRequest& request, std::string_view why) override;

    const Settings& settings_;
    Group& group_;
    Journal& journal_;
    std::unique_ptr<mutex::Exclusion> algorithm_;
    std::deque<Verdict> verdicts_;
    std::array<std::uint64_t, names(Verb{}).size()> sent_{};
};

}  // namespace raa
