// Which eventcounts have ever been advanced, and who owns each. Every node keeps the whole list, so that an
// owner that restarts without its memory learns what it has lost, and so that --new-group moves no
// eventcount.
#pragma once

#include <map>

#include "node/group/group.hpp"

namespace raa {

class Deeds {
public:
    Deeds(const Group& group, Storage& storage) : group_{group}, storage_{storage} {}

    void load();
    void learn(const Deed& deed);

    [[nodiscard]] bool has(const std::string& name) const { return owners_.contains(name); }
    [[nodiscard]] std::size_t size() const { return owners_.size(); }
    [[nodiscard]] Member owner(const std::string& name) const;
    [[nodiscard]] std::vector<Deed> all() const;

    // We have met a majority, and a majority has each deed, so none is unknown to us.
    [[nodiscard]] bool complete() const;

private:
    const Group& group_;
    Storage& storage_;
    std::map<std::string, std::optional<Member>> owners_;
};

}  // namespace raa
