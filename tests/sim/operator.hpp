// Changes the members at random, from two terminals at once, and keeps to what
// docs/design/changing-members.md asks of an operator.
#pragma once

#include "tests/sim/client.hpp"
#include "tests/sim/plan.hpp"

namespace raa::sim {

class Operator {
public:
    Operator(World& world, const Plan& plan);
    Operator(const Operator&) = delete;
    Operator& operator=(const Operator&) = delete;

    // Only one host ever forgets, and not while another could teach it a list that is out of date.
    [[nodiscard]] bool may_lose_memory(std::size_t host) const;
    [[nodiscard]] bool keeps_down(std::size_t host) const;

    // The faults are over. One more command must then finish or undo whatever the others have left.
    // False if it cannot, as a member has forgotten a change and the one that this removed has gone.
    [[nodiscard]] bool finish();

private:
    void act(Client& terminal);
    [[nodiscard]] call::Change some_change();
    void prepare_to_add(std::size_t host);
    void stop_the_removed();

    World& world_;
    const Plan& plan_;
    Random& random_;
    Duration lease_;
    std::array<Client*, 2> terminals_{};
    bool finishing_ = false;
};

}  // namespace raa::sim
