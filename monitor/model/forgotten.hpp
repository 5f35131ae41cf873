// What is left, in bounded memory, of the closed sections that the detector has no room for: roughly which
// locks they were of, and for each incarnation the last to end and the highest token. An entry that follows
// all of that is in order with every one of them. Of any other entry, nothing can be said.
#pragma once

#include "monitor/model/deaths.hpp"

namespace raa::monitor {

class Forgotten {
public:
    void add(const Section& section);
    void forget(Incarnation who) { by_node_.erase(who); }

    // Whether `later` is in order with whatever has been forgotten of its lock.
    [[nodiscard]] bool precede(const Section& later, const Deaths& deaths) const;

private:
    struct Remains {
        Section last;
        Token highest{};
    };

    std::map<Incarnation, Remains> by_node_;
    std::vector<bool> locks_;  // by a hash of the name, so a lock may be taken for another
};

}  // namespace raa::monitor
