// The descendants of a subreaper, which include those that have daemonised.
//
// A search can miss some: /proc may hide them, or no descriptor may be free. So a search never says that all
// are dead. Only having no child left does, as every orphan becomes our child.
#pragma once

#include <sys/types.h>

#include <cstdint>
#include <set>
#include <utility>
#include <vector>

#include "common/net/descriptor.hpp"

namespace raa::cli {

class Descendants {
public:
    Descendants();  // of the calling process

    // Leaves out from now on those that a shell had started before it became `raa lock`.
    void spare_those_present();

    // The living ones that can be found, parents first. Our own children always can, and the others become
    // our children as their parents die, so killing what this finds ends them all in the end.
    // The `adopted` are taken for children of ours, whoever their parents are.
    [[nodiscard]] std::vector<pid_t> search(const std::vector<pid_t>& adopted = {}) const;

    // Reaps every child that has ended. False when in doubt.
    [[nodiscard]] bool all_dead() const;

private:
    using Identity = std::pair<pid_t, std::uint64_t>;  // with its start time, as numbers are used again

    [[nodiscard]] bool spared(pid_t pid) const;

    Descriptor children_;  // the kernel's list, which hides none
    std::set<Identity> spared_;
};

}  // namespace raa::cli
