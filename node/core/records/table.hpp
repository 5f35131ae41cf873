// The keys that `raa once` has recorded as done. It only grows, but for its limits, so copies merge in any
// order.
#pragma once

#include <map>

#include "common/protocol/message.hpp"

namespace raa {

class RecordTable {
public:
    bool add(const Record& record);  // false if it changed nothing
    [[nodiscard]] std::optional<Token> find(const std::string& name, const std::string& key) const;
    [[nodiscard]] std::vector<Record> all() const;
    [[nodiscard]] std::vector<Record> latest(std::size_t most) const;  // one of each name, the newest first

private:
    using Keys = std::map<std::string, Token>;
    void forget_oldest(std::map<std::string, Keys>::iterator name);

    std::map<std::string, Keys> names_;
    std::size_t size_ = 0;
};

}  // namespace raa
