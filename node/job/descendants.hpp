#pragma once

#include <sys/types.h>

#include <vector>

namespace raa::cli {

bool can_find_descendants();

// The living descendants of this process, parents first. In a subreaper, that includes those who have
// daemonised. With `eldest`, the children that are older than that one are left out, with their descendants.
std::vector<pid_t> descendants(pid_t eldest = 0);

}  // namespace raa::cli
