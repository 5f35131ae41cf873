#include "node/job/descendants.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <map>
#include <sstream>

#include "node/job/proc.hpp"

namespace raa::cli {
namespace {

struct Process {
    pid_t parent{};
    bool dead{};
    std::uint64_t started{};
};

// All zero if it is hidden or gone. The fields are numbered as in proc(5).
Process read_process(pid_t pid) {
    const std::string stat = read_whole(fmt::format("/proc/{}/stat", pid)).value_or("");
    const std::size_t name_end = stat.rfind(')');  // a process may put anything in its name
    if (name_end == std::string::npos) return {};

    Process process;
    std::istringstream fields{stat.substr(name_end + 1)};
    char state = 0;
    int threads = 0;
    std::string skipped;
    fields >> state >> process.parent;
    for (int field = 5; field < 20; ++field) fields >> skipped;
    fields >> threads >> skipped >> process.started;
    // A process whose first thread has ended shows as a zombie while its other threads run.
    process.dead = state == 'Z' && threads <= 1;
    return process;
}

}  // namespace

Descendants::Descendants() : children_{open("/proc/thread-self/children", O_RDONLY | O_CLOEXEC)} {}

void Descendants::spare_those_present() {
    siginfo_t any{};
    if (waitid(P_ALL, 0, &any, WEXITED | WNOHANG | WNOWAIT) != 0) return;  // no child, as is usual
    for (const pid_t pid : search()) spared_.emplace(pid, read_process(pid).started);
}

std::vector<pid_t> Descendants::search(const std::vector<pid_t>& adopted) const {
    std::map<pid_t, std::set<pid_t>> children_of;
    for (const pid_t pid : pids_in(read_whole(children_).value_or(""))) children_of[getpid()].insert(pid);
    for (const pid_t pid : all_processes()) {
        const Process process = read_process(pid);
        if (process.dead) {
            children_of[process.parent].erase(pid);
        } else {
            children_of[std::ranges::count(adopted, pid) > 0 ? getpid() : process.parent].insert(pid);
        }
    }

    std::vector<pid_t> family{getpid()};
    for (std::size_t next = 0; next < family.size(); ++next) {
        for (const pid_t child : std::exchange(children_of[family[next]], {})) {
            if (!spared(child)) family.push_back(child);
        }
    }
    family.erase(family.begin());
    return family;
}

bool Descendants::all_dead() const {
    pid_t reaped = 0;
    while ((reaped = waitpid(-1, nullptr, WNOHANG | __WALL)) > 0) continue;
    if (reaped < 0) return errno == ECHILD;
    const std::optional<std::string> children = read_whole(children_);
    return !spared_.empty() && children &&
           std::ranges::all_of(pids_in(*children), [this](pid_t pid) { return spared(pid); });
}

bool Descendants::spared(pid_t pid) const {
    return !spared_.empty() && spared_.contains({pid, read_process(pid).started});
}

}  // namespace raa::cli
