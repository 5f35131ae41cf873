// Bytes from a peer, and from a client, into a node of a running group.
//
// An input's first byte picks the algorithm. Then come messages, where a single byte lets time pass.
#include <endian.h>

#include <set>
#include <tuple>

#include "common/codec/codec.hpp"
#include "tests/fuzz/targets.hpp"
#include "tests/fuzz/trio.hpp"

namespace raa::fuzz {
namespace {

using namespace std::chrono_literals;

constexpr char algorithms = raw(Algorithm::none);

Algorithm algorithm_of(std::string_view input) {
    return static_cast<Algorithm>(input.empty() ? 0 : static_cast<unsigned char>(input[0]) % algorithms);
}

// Returns whether every message could be decoded.
bool feed(Trio& trio, std::string_view input, const std::function<void(const std::string&)>& give) {
    const std::vector<std::string> parts = split(input, Syntax::msgpack);
    Duration time_left = 2s;  // two leases
    bool decoded = true;
    for (std::size_t i = 1; i < parts.size(); ++i) {
        if (parts[i].size() == 1) {
            const Duration pause =
                std::min<Duration>(time_left, static_cast<unsigned char>(parts[i][0]) * 10ms);
            time_left -= pause;
            trio.run_for(pause);
            continue;
        }
        try {
            give(parts[i]);
        } catch (const codec::Malformed& malformed) {
            expect_printable(malformed.what());
            decoded = false;
        }
    }
    trio.run_for(10ms);
    return decoded;
}

// So that answers find a question.
void ask_questions(Trio& trio) {
    trio.call(0, call::Inspect{.id = 2});
    trio.call(0, call::Acquire{.id = 3, .lock = "b"});
    trio.call(0, call::Count{.id = 4, .operation = call::Operation::read, .name = "a"});
    trio.call(0, trio.reclaim(6));
    trio.call(0, call::Acquire{.id = 7, .lock = "a"});
}

bool run_peer(std::string_view input) {
    Trio trio{algorithm_of(input)};
    Node& node = *trio.nodes[0];
    ask_questions(trio);
    const bool decoded = feed(trio, input, [&](const std::string& bytes) {
        const Overloaded give{[&](const Describe& it) { codec::encode(Answer{node.describe(trio.now, it)}); },
                              [&](const Fetch& query) { codec::encode(Answer{node.fetch(query)}); },
                              [&](const auto& message) { node.receive(trio.now, message); }};
        for (const codec::Inbound& one : codec::decode_inbound(bytes)) {
            std::visit(
                Overloaded{[](const UnknownMessage&) {}, [&](const auto& kinds) { std::visit(give, kinds); }},
                one);
        }
    });
    trio.call(0, call::Inspect{.id = 5});
    trio.call(0, call::Release{.id = 1});
    trio.run_for(10ms);
    return decoded;
}

std::vector<std::string> peer_seeds() {
    std::vector<std::string> seeds;
    for (char algorithm = 0; algorithm < algorithms; ++algorithm) {
        for (int scenario = 0; scenario < Trio::scenarios; ++scenario) {
            Trio trio{static_cast<Algorithm>(algorithm)};
            if (scenario == 3) ask_questions(trio);
            trio.act_out(scenario);
            std::vector<std::string> parts{{algorithm}};
            for (const PeerMessage& message : trio.received) parts.push_back(codec::encode(message));
            seeds.push_back(join(parts, Syntax::msgpack));
        }
    }
    seeds.push_back(
        join({"0", codec::encode(Query{Describe{}}), codec::encode(Query{Fetch{{Member{0}, 1}, 1}})},
             Syntax::msgpack));
    return seeds;
}

void expect_exclusion(const std::vector<EventPtr>& events) {
    std::map<std::pair<Incarnation, std::uint64_t>, event::Subject> inside;
    for (const EventPtr& event : events) {
        if (const auto* exit = std::get_if<event::Exit>(&event->what)) {
            inside.erase({event->by, exit->subject.request});
        } else if (const auto* enter = std::get_if<event::Enter>(&event->what)) {
            for (const auto& [who, other] : inside) {
                expect(other.lock != enter->subject.lock || !conflict(other.mode, enter->subject.mode),
                       "there are never two holders");
            }
            inside[{event->by, enter->subject.request}] = enter->subject;
        }
    }
}

void expect_true_reclaims(const std::vector<EventPtr>& events) {
    std::set<std::tuple<std::string, Mode, Token>> granted;
    for (const EventPtr& event : events) {
        if (const auto* enter = std::get_if<event::Enter>(&event->what))
            granted.emplace(enter->subject.lock, enter->subject.mode, enter->token);
        const auto* request = std::get_if<event::Request>(&event->what);
        if (request == nullptr || !request->reclaim || !request->reclaim->resumed) continue;
        expect(granted.contains({request->subject.lock, request->subject.mode, request->reclaim->token}),
               "only a hold that was granted is reclaimed");
    }
}

// Members trust each other, but not their clients: whatever one sends, the group must stay sound.
void expect_sound(Trio& trio) {
    expect_exclusion(trio.events);
    expect_true_reclaims(trio.events);
    for (const PeerMessage& message : trio.received) codec::decode_inbound(codec::encode(message));
    if (trio.disks[1]) codec::decode_state(codec::encode(*trio.disks[1]));
    for (const call::Reply& reply : trio.replies) {
        std::string bytes;
        codec::append(bytes, reply);
        std::string_view stream = bytes;
        codec::take_reply(stream);
        if (const auto* failed = std::get_if<call::Failed>(&reply)) expect_printable(failed->text);
    }

    constexpr std::uint64_t id = 99;
    trio.replies.clear();
    trio.call(2, call::Acquire{.id = id, .lock = "a name that no client would guess"});
    trio.run_for(10ms);
    expect(std::ranges::any_of(trio.replies,
                               [](const call::Reply& reply) {
                                   const auto* granted = std::get_if<call::Granted>(&reply);
                                   return granted != nullptr && granted->id == id;
                               }),
           "the group still grants");
}

bool talk_as(Trio& trio, std::string_view input, Requester who, Origin origin) {
    Node& node = *trio.nodes[1];
    constexpr ClientId stranger{2};
    node.connected(trio.now, stranger, std::move(who), std::move(origin));
    const bool decoded = feed(trio, input, [&](const std::string& body) {
        // A part that starts as a map does gets its length; any other is the stream itself.
        std::string bytes = body;
        if (!body.empty() && (static_cast<unsigned char>(body[0]) & 0xf0U) == 0x80U) {
            const std::uint32_t length = htobe32(static_cast<std::uint32_t>(body.size()));
            bytes.insert(0, reinterpret_cast<const char*>(&length), sizeof length);
        }
        std::string_view stream = bytes;
        while (const auto request = codec::take_request(stream)) node.receive(trio.now, stranger, *request);
    });
    decoded ? node.disconnected(trio.now, stranger) : node.evicted(trio.now, stranger);
    trio.run_for(10ms);
    expect_sound(trio);
    return decoded;
}

bool run_client(std::string_view input) {
    Trio trio{algorithm_of(input)};
    return talk_as(trio, input, {}, {.privileged = true});
}

// The key has the name of the local user who holds "a". The input's length picks its role.
bool run_remote(std::string_view input) {
    Trio trio{algorithm_of(input)};
    const bool only_watches = input.size() % 2 == 0;
    const bool decoded =
        talk_as(trio, input, {.host = "far", .remote = true}, {.remote = true, .only_watches = only_watches});
    for (const Claim& claim : trio.nodes[1]->own_status(trio.now).claims)
        expect(!only_watches || !claim.client->remote, "a key that only watches has no lock");
    for (const call::Reply& reply : trio.replies) {
        const auto* revoked = std::get_if<call::Revoked>(&reply);
        expect(revoked == nullptr || !only_watches, "a key that only watches breaks no hold");
    }
    for (const EventPtr& event : trio.events) {
        const auto* exit = std::get_if<event::Exit>(&event->what);
        expect(exit == nullptr || !exit->broken || raw(event->by.member) == 1,
               "a key breaks no local user's hold");
    }
    expect(trio.checkpoints.empty() && !trio.nodes[1]->own_status(trio.now).draining, "no key runs the node");
    return decoded;
}

std::vector<std::string> client_seeds() {
    using namespace call;
    const call::Reclaim reclaim = Trio{Algorithm::ricart_agrawala}.reclaim(1);
    const std::string secret(limits::shortest_secret, 's');
    const std::vector<std::vector<Request>> talks{
        {Acquire{1, "b", Mode::exclusive, 1s, 50ms}, Renew{2}, Inspect{3, "b"}, Release{1, false}},
        {Acquire{1, "a", Mode::shared, 0s}, Acquire{2, "a"}, Acquire{3, "b"}, Acquire{4, "b"}, Release{3}},
        {Count{1, Operation::await, "a", 2, {}, 1s}, Count{2, Operation::advance, "a", {}, AdvanceId{7, 1}},
         Count{3, Operation::read, "b"}, Release{1}},
        {Checkpoint{1}, Checkpoint{2, LamportTime{5'000}}, Inspect{3}},
        {reclaim, Renew{2, std::vector<std::uint64_t>{1}}, Acquire{3, "a"}, Inspect{4}, Release{1}},
        {Acquire{2, "a", Mode::shared}, reclaim, Release{1, true}, reclaim},
        {Break{1, "a", reclaim.ticket.token, "why"}, Inspect{2, "a", true},
         call::Record{3, {"job", "day"}, true},
         call::History{4, Trio::config(0, Algorithm::ricart_agrawala).address}, Release{2}},
        {Acquire{.id = 1, .lock = "b", .secret = secret}, Acquire{.id = 2, .lock = "a", .secret = secret},
         Break{.id = 3, .lock = "a", .token = reclaim.ticket.token, .grace = 1s},
         Withdraw{4, secret, reclaim.ticket.token, std::vector{Released{"a", reclaim.ticket, 1s}}}},
        {Acquire{2, "b"}, Drain{3}, Acquire{4, "c"}, reclaim, Inspect{5}, Drain{6, true}}};
    std::vector<std::string> seeds;
    for (char algorithm = 0; algorithm < algorithms; ++algorithm) {
        for (std::vector<Request> talk : talks) {
            talk.insert(talk.begin(),
                        call::Hello{.command = "make", .pid = 7, .reclaims = true, .lease = 1h});
            std::vector<std::string> parts{{algorithm}};
            for (const Request& request : talk) {
                std::string bytes;
                codec::append(bytes, request);
                parts.push_back(bytes.substr(sizeof(std::uint32_t)));
                parts.emplace_back("\x01");
            }
            seeds.push_back(join(parts, Syntax::msgpack));
        }
    }
    return seeds;
}

}  // namespace

const Target peer{"peer", Syntax::msgpack, run_peer, peer_seeds};
const Target client{"client", Syntax::msgpack, run_client, client_seeds};
const Target remote{"remote", Syntax::msgpack, run_remote, client_seeds};

}  // namespace raa::fuzz
