#include "node/job/cgroup.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <linux/sched.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#include <algorithm>
#include <cstdlib>

#include "common/clock/host.hpp"
#include "node/job/proc.hpp"

namespace raa::cli {
namespace {

constexpr std::string_view cgroup_prefix = "raa-lock-";  // then the front's pid and the token
constexpr int most_removal_attempts = 20;

std::vector<pid_t> members_of(const std::string& cgroup) {
    return pids_in(read_whole(cgroup + "/cgroup.procs").value_or(""));
}

void write_to(const std::string& path, const std::string& text) {
    const Descriptor file{open(path.c_str(), O_WRONLY | O_CLOEXEC)};
    [[maybe_unused]] const ssize_t written = write(file.get(), text.data(), text.size());
}

// Our own in the unified hierarchy, if we may put processes there and below it.
std::optional<std::string> writable_own_cgroup() {
    const std::string lines = '\n' + read_whole("/proc/self/cgroup").value_or("");
    const std::size_t line = lines.find("\n0::");
    if (line == std::string::npos) return std::nullopt;
    const std::string own = lines.substr(line + 4, lines.find('\n', line + 1) - line - 4);
    for (const char* mount : {"/sys/fs/cgroup", "/sys/fs/cgroup/unified"}) {
        std::string path = mount + own;
        if (access((path + "/cgroup.procs").c_str(), W_OK) != 0) continue;
        // In another namespace's mount the path names another cgroup, and the job would escape its limits.
        if (std::ranges::count(members_of(path), getpid()) > 0) return path;
    }
    return std::nullopt;
}

// Node.js, Java and Go size their heaps and thread pools by these files in their own cgroup. One below ours
// would lack them: the kernel gives a cgroup's children no controllers while it has processes of its own.
bool has_limits(const std::string& cgroup) {
    return std::ranges::any_of(std::array{"/memory.max", "/memory.high", "/cpu.max"}, [&](const char* file) {
        return !read_whole(cgroup + file).value_or("max").starts_with("max");
    });
}

// Those of a `raa lock` that was killed together with its supervisor. One that has processes stays.
void remove_abandoned(const std::string& parent) {
    for (const std::string& name : names_in_directory(parent)) {
        if (!name.starts_with(cgroup_prefix)) continue;
        const auto owner = static_cast<pid_t>(std::strtol(&name[cgroup_prefix.size()], nullptr, 10));
        if (owner <= 0 || ::kill(owner, 0) == 0 || errno != ESRCH) continue;
        const std::string path = fmt::format("{}/{}", parent, name);
        remove_abandoned(path);
        rmdir(path.c_str());
    }
}

}  // namespace

Cgroup::Cgroup(Token token) : parent_{writable_own_cgroup().value_or("")} {
    if (parent_.empty()) return;
    remove_abandoned(parent_);
    if (has_limits(parent_)) return;
    const std::string path = fmt::format("{}/{}{}-{}", parent_, cgroup_prefix, getpid(), raw(token));
    if (mkdir(path.c_str(), 0755) != 0) return;
    if (access((path + "/cgroup.kill").c_str(), W_OK) == 0) {
        path_ = path;
    } else {
        rmdir(path.c_str());  // Linux before 5.14
    }
}

pid_t Cgroup::fork_inside() const {
    const Descriptor directory{open(path_.c_str(), O_PATH | O_CLOEXEC)};
    if (!directory) return -1;
    clone_args arguments{};
    arguments.flags = CLONE_INTO_CGROUP;
    arguments.exit_signal = SIGCHLD;
    arguments.cgroup = static_cast<std::uint64_t>(directory.get());
    return static_cast<pid_t>(syscall(SYS_clone3, &arguments, sizeof arguments));
}

std::vector<pid_t> Cgroup::members() const {
    return path_.empty() ? std::vector<pid_t>{} : members_of(path_);
}

void Cgroup::kill() const {
    if (!path_.empty()) write_to(path_ + "/cgroup.kill", "1");
}

void Cgroup::dissolve() const {
    if (path_.empty()) return;
    for (int attempt = 0; attempt < most_removal_attempts; ++attempt) {
        if (rmdir(path_.c_str()) == 0 || errno != EBUSY) return;
        remove_abandoned(path_);
        const std::vector<pid_t> left = members();
        for (const pid_t pid : left) write_to(parent_ + "/cgroup.procs", std::to_string(pid));
        if (left.empty()) poll_until({}, host_instant() + std::chrono::milliseconds{1});  // one is just dying
    }
}

}  // namespace raa::cli
