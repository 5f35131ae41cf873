#include "node/core/locks/session_table.hpp"

#include <fmt/format.h>

#include "common/text/text.hpp"

namespace raa {

void SessionTable::connected(ClientId client, Requester who) {
    clients_[client] = {std::make_shared<const Requester>(std::move(who))};
}

SessionTable::Admission SessionTable::admit(ClientId client, const call::Request& request) {
    const auto found = clients_.find(client);
    if (found == clients_.end()) return Admission::ignore;
    const call::Hello* hello = std::get_if<call::Hello>(&request);
    if (found->second.greeted)
        return hello == nullptr ? Admission::serve : refuse(client, "hello comes only once");
    return hello != nullptr ? greet(client, found->second, *hello)
                            : refuse(client, "the first message must be hello");
}

SessionTable::Admission SessionTable::greet(ClientId id, Client& client, const call::Hello& hello) {
    if (hello.version != call::protocol_version) {
        return refuse(
            id, fmt::format("the client speaks version {} of the client protocol, and this node (raa {}) "
                            "version {}; upgrade the older one",
                            hello.version, config_.version, call::protocol_version));
    }
    Requester who = *client.who;
    who.pid = hello.pid.value_or(who.pid);
    if (hello.command) who.command = clip(*hello.command, limits::name_bytes);
    client = {std::make_shared<const Requester>(std::move(who)), true};
    io_.reply(id, call::Welcome{.node = config_.name, .lease = config_.settings.lease});
    return Admission::ignore;
}

SessionTable::Admission SessionTable::refuse(ClientId client, std::string text) {
    io_.reply(client, call::Failed{0, call::Error::invalid, std::move(text)});
    return Admission::evict;
}

}  // namespace raa
