#include "common/protocol/wait_graph.hpp"

#include <algorithm>
#include <utility>

namespace raa {

WaitGraph::Vertex WaitGraph::add(Needs needs) {
    entries_.push_back({needs, {}, {}});
    return entries_.size() - 1;
}

void WaitGraph::link(Vertex waiting, Vertex awaited) {
    entries_[waiting].awaits.push_back(awaited);
    entries_[awaited].awaited_by.push_back(waiting);
}

std::vector<bool> WaitGraph::able_to_go_on() const {
    std::vector<bool> able(entries_.size());
    std::vector<std::size_t> lacking(entries_.size());
    std::vector<Vertex> next;
    for (Vertex vertex = 0; vertex < entries_.size(); ++vertex) {
        const Entry& entry = entries_[vertex];
        lacking[vertex] = entry.needs == Needs::any ? 1 : entry.awaits.size();
        if (entry.awaits.empty()) next.push_back(vertex);
    }
    while (!next.empty()) {
        const Vertex vertex = next.back();
        next.pop_back();
        able[vertex] = true;
        for (const Vertex behind : entries_[vertex].awaited_by) {
            if (lacking[behind] == 0) continue;
            if (--lacking[behind] == 0) next.push_back(behind);
        }
    }
    return able;
}

// Depth first; a vertex is listed once all that it leads to has been seen.
std::vector<WaitGraph::Vertex> WaitGraph::walk(Vertex from, std::vector<Vertex> Entry::*edges,
                                               std::vector<bool>& seen) const {
    std::vector<Vertex> finished;
    if (seen[from]) return finished;
    seen[from] = true;
    for (std::vector<std::pair<Vertex, std::size_t>> path{{from, 0}}; !path.empty();) {
        auto& [vertex, tried] = path.back();
        const std::vector<Vertex>& onward = entries_[vertex].*edges;
        if (tried == onward.size()) {
            finished.push_back(vertex);
            path.pop_back();
        } else if (const Vertex next = onward[tried++]; !seen[next]) {
            seen[next] = true;
            path.emplace_back(next, 0);
        }
    }
    return finished;
}

// Kosaraju's strongly connected components, of those that cannot go on.
std::vector<std::vector<WaitGraph::Vertex>> WaitGraph::cycles() const {
    const std::vector<bool> able = able_to_go_on();
    std::vector<bool> seen = able;
    std::vector<Vertex> order;
    for (Vertex vertex = 0; vertex < entries_.size(); ++vertex) {
        for (const Vertex finished : walk(vertex, &Entry::awaits, seen)) order.push_back(finished);
    }
    std::ranges::reverse(order);
    seen = able;
    std::vector<std::vector<Vertex>> found;
    for (const Vertex vertex : order) {
        std::vector<Vertex> component = walk(vertex, &Entry::awaited_by, seen);
        if (component.size() > 1) found.push_back(std::move(component));
    }
    return found;
}

}  // namespace raa
