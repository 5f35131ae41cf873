// An operator who forms a new group with --new-group, at random. It is less careful than
// docs/design/forming.md asks: it restarts one host at a time while the old group runs, and may leave a
// minority of that group running.
#pragma once

#include "tests/sim/plan.hpp"
#include "tests/sim/world.hpp"

namespace raa::sim {

class Reformer {
public:
    // Ends a host's process, and starts another after the delay.
    using Restart = std::function<void(std::size_t host, Duration delay)>;

    Reformer(World& world, const Plan& plan, Restart restart);
    Reformer(const Reformer&) = delete;
    Reformer& operator=(const Reformer&) = delete;

    // Each has given every host its new options within five of the plan's leases.
    void form_another_group();
    void return_to_first_group();
    // The hosts that were left out still run as members of the first group.
    [[nodiscard]] bool can_return() const { return can_return_; }

    [[nodiscard]] bool keeps_down(std::size_t host) const { return down_.contains(host); }
    [[nodiscard]] bool may_lose_memory(std::size_t host) const { return may_forget_.contains(host); }

private:
    using Hosts = std::vector<std::size_t>;

    void form(const Hosts& members, Duration lease);
    void keep_down(std::size_t host);

    World& world_;
    const Plan& plan_;
    Random& random_;
    Restart restart_;
    Hosts first_;
    bool can_return_ = false;
    std::set<std::size_t> down_;
    std::set<std::size_t> may_forget_;
};

}  // namespace raa::sim
