#include "tests/unit/node/orders.hpp"

#include <array>

namespace raa::test {
namespace {

constexpr int size = 3;

// A delivery from another node; from itself, the node's request, and then its release.
struct Step {
    int from;
    int at;
};

// Nodes are deterministic, so two orders that gave each node the same inputs lead to the same state.
using Inputs = std::array<std::vector<int>, size>;

class Explorer {
public:
    Explorer(Algorithm algorithm, const std::function<void(const Cluster&)>& finished)
        : algorithm_{algorithm}, finished_{finished} {}

    double orders_from_here() {
        if (const auto known = orders_.find(inputs_); known != orders_.end()) return known->second;
        const std::vector<Step> choices = replay();
        double orders = choices.empty() ? 1 : 0;
        for (const Step step : choices) {
            std::vector<int>& inputs = inputs_.at(static_cast<std::size_t>(step.at));
            path_.push_back(step);
            inputs.push_back(step.from);
            orders += orders_from_here();
            inputs.pop_back();
            path_.pop_back();
        }
        return orders_[inputs_] = orders;
    }

private:
    // Returns the steps that could come next.
    [[nodiscard]] std::vector<Step> replay() const {
        Cluster cluster{algorithm_, size};
        std::map<int, bool> asked;
        for (const auto [from, at] : path_) {
            if (from != at) {
                cluster.deliver(from, at);
            } else {
                asked[at] ? cluster.release(at) : cluster.acquire(at);
                asked[at] = true;
            }
        }
        std::vector<Step> choices;
        for (int at = 0; at < size; ++at) {
            for (int from = 0; from < size; ++from) {
                if (from == at ? !asked[at] || cluster.holds(at) : cluster.in_flight(from, at))
                    choices.push_back({from, at});
            }
        }
        if (choices.empty()) finished_(cluster);
        return choices;
    }

    Algorithm algorithm_;
    const std::function<void(const Cluster&)>& finished_;
    std::vector<Step> path_;
    Inputs inputs_;
    std::map<Inputs, double> orders_;
};

}  // namespace

double explore(Algorithm algorithm, const std::function<void(const Cluster&)>& finished) {
    return Explorer{algorithm, finished}.orders_from_here();
}

}  // namespace raa::test
