// The runs that `raa once` has recorded as done. It only grows, but for its limits, so copies merge in any
// order.
#pragma once

#include <map>

#include "common/protocol/message.hpp"

namespace raa {

class RecordTable {
public:
    bool add(const Record& record);  // false if it changed nothing
    // A record which shows that the job need not run: one with its key or, given a period, a run in that.
    [[nodiscard]] std::optional<Record> find(const Record& wanted,
                                             const std::optional<Period>& period = {}) const;
    [[nodiscard]] std::vector<Record> all() const;
    [[nodiscard]] std::vector<Record> latest(std::size_t most) const;  // one of each name, the newest first

private:
    using Names = std::map<std::string, std::vector<Record>>;  // each name's, in the order of their tokens
    void forget_oldest(Names::iterator name);

    Names names_;
    std::size_t size_ = 0;
};

}  // namespace raa
