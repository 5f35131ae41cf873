// Who waits for whom, where some need all that they wait for and others any one.
#pragma once

#include <cstddef>
#include <vector>

namespace raa {

class WaitGraph {
public:
    using Vertex = std::size_t;  // numbered from 0
    enum class Needs : bool { all, any };

    Vertex add(Needs needs = Needs::all);
    void link(Vertex waiting, Vertex awaited);

    // The sets of vertices that wait for each other and can never go on. Each is in the order of a walk along
    // its edges. It takes linear time and no recursion, since clients decide the graph's shape.
    [[nodiscard]] std::vector<std::vector<Vertex>> cycles() const;

private:
    struct Entry {
        Needs needs{};
        std::vector<Vertex> awaits;
        std::vector<Vertex> awaited_by;
    };

    [[nodiscard]] std::vector<bool> able_to_go_on() const;
    [[nodiscard]] std::vector<Vertex> walk(Vertex from, std::vector<Vertex> Entry::*edges,
                                           std::vector<bool>& seen) const;

    std::vector<Entry> entries_;
};

}  // namespace raa
