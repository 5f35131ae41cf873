#include "common/net/gatekeeper.hpp"

#include <algorithm>
#include <zmq_addon.hpp>

namespace raa::net {

Gatekeeper::Gatekeeper(zmq::context_t& context, const Secrets& secrets) : context_{&context} {
    for (const Secret& secret : secrets) members_.insert(in_hex(public_key_of(secret)));
    zmq::socket_t handler{context, zmq::socket_type::rep};
    handler.set(zmq::sockopt::linger, 0);
    handler.bind("inproc://zeromq.zap.01");
    thread_ = std::thread{&Gatekeeper::serve, this, std::move(handler)};
}

Gatekeeper::~Gatekeeper() {
    context_->shutdown();
    thread_.join();
}

void Gatekeeper::admit(const ClientList& clients) {
    const std::lock_guard guard{mutex_};
    const auto is_shut_out = [&](const ClientList::value_type& before) {
        const auto now = clients.find(before.first);
        return now == clients.end() || (now->second.prefixes && !before.second.prefixes);
    };
    if (std::ranges::any_of(clients_, is_shut_out)) ++revocations_;
    clients_ = clients;
}

bool Gatekeeper::admits(std::string_view client_key, bool to_events) {
    const std::lock_guard guard{mutex_};
    const auto listed = clients_.find(client_key);
    return listed != clients_.end() && !(to_events && listed->second.prefixes);
}

bool Gatekeeper::admits_any_client() {
    const std::lock_guard guard{mutex_};
    return !clients_.empty();
}

std::string Gatekeeper::user_of(const std::string& public_key, bool to_events) {
    CurveKey key{};
    if (public_key.size() != key.size()) return "";
    std::ranges::copy(public_key, key.begin());
    std::string digits = in_hex(key);
    if (members_.contains(digits)) return member;
    return admits(digits, to_events) ? digits : "";
}

void Gatekeeper::serve(zmq::socket_t handler) {
    constexpr std::size_t id_frame = 1;
    constexpr std::size_t domain_frame = 2;
    constexpr std::size_t key_frame = 6;
    for (;;) {
        try {
            zmq::multipart_t request{handler};
            const bool to_events = request.peekstr(domain_frame) == events_domain;
            const std::string user =
                request.size() > key_frame ? user_of(request.peekstr(key_frame), to_events) : "";
            zmq::multipart_t answer{"1.0"};
            answer.addstr(request.peekstr(id_frame));
            answer.addstr(user.empty() ? "400" : "200");
            answer.addstr("status text");
            answer.addstr(user);
            answer.addstr("");  // metadata
            answer.send(handler);
        } catch (const zmq::error_t& error) {
            if (error.num() != EINTR) return;  // the context has shut down
        }
    }
}

}  // namespace raa::net
