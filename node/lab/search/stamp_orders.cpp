#include "node/lab/search/stamp_orders.hpp"

#include "node/lab/search/shipped.hpp"

namespace raa::lab {

Exploration explore_stamp_orders(const Setup& setup, const Scope& scope) {
    std::vector<Member> order;
    for (const Member node : setup.members()) order.insert(order.end(), scope.requests, node);

    Exploration total;
    Scope of_one_order = scope;
    of_one_order.go_on = [&](const Coverage& so_far) {
        return !scope.go_on || scope.go_on({total.coverage.states + so_far.states});
    };
    while (!total.fault && !total.coverage.complete && total.coverage.states < scope.max_states) {
        of_one_order.max_states = scope.max_states - total.coverage.states;
        Shipped nodes{setup, order};
        const Exploration found = explore(nodes, of_one_order);
        total.coverage.states += found.coverage.states;
        total.fault = found.fault;
        if (!found.coverage.complete) break;
        total.coverage.complete = !std::ranges::next_permutation(order).found;
    }
    return total;
}

}  // namespace raa::lab
