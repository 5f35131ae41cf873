#include "node/core/locks/remote_gate.hpp"

#include <fmt/format.h>

namespace raa {
namespace {

// The call that a message makes or answers; 0 if it has none.
template <class Message>
std::uint64_t call_in(const Message& message) {
    return std::visit(
        [](const auto& it) -> std::uint64_t {
            if constexpr (requires { it.id; }) return it.id;
            return 0;
        },
        message);
}

template <class... Types>
bool is_any_of(const auto& message) {
    return (std::holds_alternative<Types>(message) || ...);
}

}  // namespace

void RemoteGate::direct(ClientId client, const call::Request& request) {
    ClientSession* session = sessions_.find(client);
    if (session == nullptr || !session->origin.remote) return;
    call::Directory directory{.self = config_.address};
    directory.leave =
        group_.detector().lease_stalled() || !locks_.ready() || locks_.draining() || locks_.stopping();
    // A client that had nowhere to go is reminded.
    const bool urged = directory.leave && !is_any_of<call::Release>(request);
    // Not at every call, since it looks at all the client's holds.
    const bool look = urged || is_any_of<call::Renew>(request) || !session->directory;
    directory.stay = look ? reclaim_would_fail(*session) : session->directory->stay;
    for (const Member member : group_.members().ids()) {
        const Address& address = group_.members().address(member);
        if (address != config_.address) directory.others.push_back(address);
    }
    if (session->directory == directory && !urged) return;
    session->directory = directory;
    io_.reply(client, std::move(directory));
}

// To a node that is cut off, every peer seems to be missing.
bool RemoteGate::reclaim_would_fail(const ClientSession& session) const {
    const mutex::StayingUp* staying_up = locks_.host().staying_up();
    const auto missing = [&](Incarnation peer) { return group_.detector().missed_ping(peer); };
    if (staying_up == nullptr || std::ranges::none_of(group_.view().peers(), missing) ||
        group_.detector().lease_stalled())
        return false;
    return std::ranges::any_of(session.requests, [&](const auto& entry) {
        const ClientRequest& request = locks_.requests().all().at(entry.second);
        return request.phase == ClientRequest::Phase::holding &&
               std::ranges::any_of(staying_up->needed_to_reclaim(request.asked), missing);
    });
}

bool RemoteGate::admit(ClientId client, const call::Request& request) {
    ClientSession& session = sessions_.at(client);
    if (!session.origin.remote) return true;
    const Caller caller{client, call_in(request)};
    if (is_any_of<call::Release>(request)) {
        cancel(caller, caller);
        return true;
    }
    // Otherwise the answer to one call could free the place of another.
    if (caller.id <= session.highest_id) {
        io_.reply(client, call::Failed{0, call::Error::invalid, "give each call a higher id than the last"});
        return false;
    }
    session.highest_id = caller.id;
    std::optional<call::Failed> refusal = beyond_role(session, request);
    if (!refusal) refusal = take_place(client, request);
    if (!refusal) return true;
    refusal->id = caller.id;
    io_.reply(client, std::move(*refusal));
    return false;
}

// It lists what is allowed, so that a new call is refused until it has been given a role.
std::optional<call::Failed> RemoteGate::beyond_role(const ClientSession& session,
                                                    const call::Request& request) const {
    if (is_any_of<call::Renew, call::Inspect, call::History>(request)) return std::nullopt;
    if (!is_any_of<call::Acquire, call::Reclaim, call::Count, call::Record, call::Break>(request)) {
        return call::Failed{
            0, call::Error::denied,
            fmt::format("no client's key may drain a node, change members or take a checkpoint; run "
                        "this on a member such as {}, without a key",
                        config_.address.text())};
    }
    if (!session.origin.only_watches) return std::nullopt;
    return call::Failed{
        0, call::Error::denied,
        fmt::format("the key {} has the role watch, which may only see status, history and events; "
                    "use one with the role lock",
                    quote(session.who->user))};
}

std::optional<call::Failed> RemoteGate::take_place(ClientId client, const call::Request& request) {
    const std::string& key = sessions_.at(client).who->user;
    if (is_any_of<call::Acquire, call::Reclaim>(request)) return too_many_locks(key);

    const auto take = [&](Kind kind, std::size_t most, std::string_view what) -> std::optional<call::Failed> {
        std::size_t& taken = taken_[{key, kind}];
        if (taken >= most) {
            return call::Failed{0, call::Error::limit,
                                fmt::format("the key {} has {} {} open on this node, which is the limit; try "
                                            "again later, or give these clients more than one name",
                                            quote(key), most, what)};
        }
        ++taken;
        open_.emplace(Caller{client, call_in(request)}, Share{key, kind});
        return std::nullopt;
    };
    if (is_any_of<call::Count>(request))
        return take(Kind::count, limits::requests_per_key, "calls on eventcounts");
    if (is_any_of<call::Record>(request))
        return take(Kind::record, limits::open_record_calls / 2, "calls on records");
    if (is_any_of<call::History>(request))
        return take(Kind::history, limits::open_history_calls / 2, "history calls");
    if (is_any_of<call::Break>(request)) return take(Kind::breaking, limits::open_status_calls / 2, "breaks");
    // A plain status needs no share, as each connection may have one open whatever the others do.
    const auto* inspect = std::get_if<call::Inspect>(&request);
    if (inspect == nullptr || !inspect->watch.value_or(false)) return std::nullopt;
    return take(Kind::watch, limits::watched_locks / 2, "watches");
}

std::optional<call::Failed> RemoteGate::too_many_locks(const std::string& key) const {
    const bool alone = locks_.requests().count_of_key(key) >= limits::requests_per_key;
    if (!alone && locks_.requests().count_remote() < limits::remote_requests) return std::nullopt;
    return call::Failed{
        0, call::Error::limit,
        fmt::format("{} already hold or await {} locks on this node, which is the limit; release some",
                    alone ? "the clients with the key " + quote(key) : "remote clients",
                    alone ? limits::requests_per_key : limits::remote_requests)};
}

void RemoteGate::client_gone(ClientId client) {
    cancel({client, 0}, {client, UINT64_MAX});
}

// A history call or a break goes on though it is given up, and is always answered.
void RemoteGate::cancel(Caller first, Caller last) {
    for (auto call = open_.lower_bound(first); call != open_.end() && call->first <= last;) {
        const Kind kind = call->second.second;
        call = kind == Kind::history || kind == Kind::breaking ? std::next(call) : close(call);
    }
}

RemoteGate::OpenCalls::iterator RemoteGate::close(OpenCalls::iterator call) {
    if (--taken_.at(call->second) == 0) taken_.erase(call->second);
    return open_.erase(call);
}

void RemoteGate::step() {
    if (open_.empty()) return;
    for (const auto& [client, reply] : io_.out.replies) {
        if (!is_any_of<call::Failed, call::Value, call::Holds>(reply)) continue;
        if (const auto call = open_.find({client, call_in(reply)}); call != open_.end()) close(call);
    }
}

}  // namespace raa
