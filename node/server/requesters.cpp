#include "node/server/requesters.hpp"

#include <pwd.h>
#include <sys/utsname.h>

#include "common/text/text.hpp"

namespace raa::server {
namespace {

std::string host_name() {
    utsname system{};
    uname(&system);
    return clip(system.nodename, limits::name_bytes);
}

std::string user_name(uid_t id) {
    std::vector<char> storage(16 * limits::kib);
    passwd entry{};
    passwd* found = nullptr;
    getpwuid_r(id, &entry, storage.data(), storage.size(), &found);
    return found != nullptr ? clip(found->pw_name, limits::name_bytes) : std::to_string(id);
}

}  // namespace

Requester this_process(std::string command) {
    return {host_name(), static_cast<std::uint32_t>(getpid()), user_name(geteuid()), std::move(command)};
}

Requesters::Requesters(Poller& poller) : host_{host_name()}, users_{{geteuid(), user_name(geteuid())}} {
    poller.watch(worker_.descriptor(), [this] { worker_.run_completions(); });
}

void Requesters::identify(const ucred& peer, const std::function<void(Requester)>& then) {
    const auto pid = static_cast<std::uint32_t>(peer.pid);
    if (const auto known = users_.find(peer.uid); known != users_.end()) {
        return then({host_, pid, known->second});
    }
    worker_.submit([this, pid, id = peer.uid, then]() -> Worker::Completion {
        return [this, pid, id, then, name = user_name(id)] {
            users_[id] = name;
            then({host_, pid, name});
        };
    });
}

}  // namespace raa::server
