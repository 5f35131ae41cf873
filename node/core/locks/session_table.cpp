#include "node/core/locks/session_table.hpp"

#include <fmt/format.h>

#include "common/text/text.hpp"

namespace raa {

void SessionTable::connected(ClientId client, Requester who, Origin origin) {
    connections_[client] = false;
    sessions_[client] = {std::make_shared<const Requester>(std::move(who)), std::move(origin)};
}

void SessionTable::prune(ClientId client) {
    const ClientSession* session = find(client);
    if (session != nullptr && session->requests.empty() && !connections_.contains(client))
        sessions_.erase(client);
}

ClientSession* SessionTable::find(ClientId client) {
    const auto found = sessions_.find(client);
    return found == sessions_.end() ? nullptr : &found->second;
}

SessionTable::Admission SessionTable::admit(ClientId client, const call::Request& request) {
    const auto found = connections_.find(client);
    if (found == connections_.end()) return Admission::ignore;
    const call::Hello* hello = std::get_if<call::Hello>(&request);
    if (!std::exchange(found->second, true))
        return hello != nullptr ? greet(client, *hello) : refuse(client, "the first message must be hello");
    return hello == nullptr ? Admission::serve : refuse(client, "hello comes only once");
}

SessionTable::Admission SessionTable::greet(ClientId client, const call::Hello& hello) {
    if (hello.version != call::protocol_version) {
        return refuse(
            client, fmt::format("the client speaks version {} of the client protocol, and this node (raa {}) "
                                "version {}; upgrade the older one",
                                hello.version, config_.version, call::protocol_version));
    }
    ClientSession& session = at(client);
    Requester who = *session.who;
    who.pid = hello.pid.value_or(who.pid);
    if (hello.command) who.command = clip(*hello.command, limits::name_bytes);
    session.who = std::make_shared<const Requester>(std::move(who));
    session.deadlocks = hello.deadlocks.value_or(false);
    session.lease = std::clamp(hello.lease.value_or(longest_lease), shortest_lease, config_.settings.lease);
    call::Welcome welcome{.node = config_.name, .lease = session.lease};
    session.reclaims = hello.reclaims.value_or(false) && config_.stays_up();
    if (session.reclaims) welcome.reclaims = true;
    io_.reply(client, std::move(welcome));
    return Admission::ignore;
}

void SessionTable::turn_all_away(const std::string& why) {
    for (const auto& [client, greeted] : std::exchange(connections_, {}))
        io_.reply(client, call::Failed{0, call::Error::unavailable, why});
}

SessionTable::Admission SessionTable::refuse(ClientId client, std::string text) {
    io_.reply(client, call::Failed{0, call::Error::invalid, std::move(text)});
    return Admission::evict;
}

}  // namespace raa
