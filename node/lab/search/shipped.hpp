// The shipped algorithms as Nodes, with one exclusive lock and no crash.
#pragma once

#include <unordered_map>

#include "node/lab/search/nodes.hpp"
#include "node/lab/stage/script.hpp"

namespace raa::lab {

class Shipped final : public Nodes {
public:
    // `order` names the node of each request, earliest stamp first; see stamp_orders.hpp. If it is empty, the
    // clocks decide.
    explicit Shipped(const Setup& setup, std::vector<Member> order = {})
        : setup_{setup}, order_{std::move(order)}, processes_(setup.nodes.size()) {}

    [[nodiscard]] std::size_t size() const override { return processes_.size(); }
    Answer tell(const Input& input) override;
    [[nodiscard]] std::string state(Member node) const override;

private:
    [[nodiscard]] LamportTime next_stamp(const Process& process) const;  // in `order_`, or past its end

    const Setup& setup_;
    std::vector<Member> order_;
    std::vector<std::unique_ptr<Process>> processes_;
    std::unordered_map<std::string, Message> messages_;  // by body
};

Script script_of(const Setup& setup, const Schedule& schedule);

}  // namespace raa::lab
