#include "node/job/descendants.hpp"

#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <map>
#include <optional>
#include <sstream>

namespace raa::cli {
namespace {

struct Process {
    pid_t pid{};
    pid_t parent{};
    bool dead{};
    unsigned long long started{};
};

// The fields are numbered as in proc(5).
std::optional<Process> read_process(const std::filesystem::path& directory) {
    std::string stat;
    std::getline(std::ifstream{directory / "stat"}, stat, '\0');
    const std::size_t name_end = stat.rfind(')');  // a process may put anything in its name
    if (name_end == std::string::npos) return std::nullopt;

    Process process{.pid = std::stoi(stat)};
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

bool can_find_descendants() {
    std::error_code error;
    // The /proc of another PID namespace has other processes under these numbers.
    return std::filesystem::read_symlink("/proc/self", error) == std::to_string(getpid());
}

std::vector<pid_t> descendants(pid_t eldest) {
    if (!can_find_descendants()) return {};

    std::error_code error;
    std::multimap<pid_t, Process> by_parent;
    unsigned long long since = 0;
    for (const auto& entry : std::filesystem::directory_iterator{"/proc", error}) {
        if (std::isdigit(entry.path().filename().native().front()) == 0) continue;
        if (const std::optional<Process> process = read_process(entry.path())) {
            by_parent.emplace(process->parent, *process);
            if (process->pid == eldest) since = process->started;
        }
    }

    std::vector<pid_t> family{getpid()};
    for (std::size_t next = 0; next < family.size(); ++next) {
        while (const auto child = by_parent.extract(family[next])) {
            if (!child.mapped().dead && child.mapped().started >= since) family.push_back(child.mapped().pid);
        }
    }
    family.erase(family.begin());
    return family;
}

}  // namespace raa::cli
