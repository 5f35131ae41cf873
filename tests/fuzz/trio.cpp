#include "tests/fuzz/trio.hpp"

#include <utility>

#include "common/protocol/narration.hpp"
#include "tests/fuzz/targets.hpp"

namespace raa::fuzz {

using namespace std::chrono_literals;

NodeConfig Trio::config(std::size_t node, Algorithm algorithm) {
    return {.address = {"localhost", static_cast<std::uint16_t>(node + 1)},
            .name = "n" + std::to_string(node),
            .version = "1.0.0",
            .settings = {.algorithm = algorithm, .lease = 1s},
            .peers = {{"localhost", 1}, {"localhost", 2}, {"localhost", 3}},
            .seed = node + 1,
            .ticket_key = std::string(32, static_cast<char>('a' + node))};
}

Trio::Trio(Algorithm algorithm) : algorithm_{algorithm} {
    for (std::size_t node = 0; node < nodes.size(); ++node) restart(node, config(node, algorithm));
    const auto ready = [&](std::optional<Node>& node) {
        const std::optional<Heartbeat> heartbeat = node->heartbeat(now);
        return heartbeat && heartbeat->readiness == Readiness::ready;
    };
    for (int turn = 0; !std::ranges::all_of(nodes, ready); ++turn) {
        expect(turn < 100, "the group forms");
        run_for(50ms);
    }
    for (std::size_t node = 0; node < 2; ++node) {
        call(node, call::Acquire{.id = 1, .lock = "a"});
        run_for(5ms);
    }
    expect(std::holds_alternative<call::Granted>(replies.back()), "the group grants");
    ticket_ = std::get<call::Granted>(replies.back()).ticket.value_or(Ticket{});
    received.clear();
}

call::Reclaim Trio::reclaim(std::uint64_t id) const {
    return {.id = id, .lock = "a", .ticket = ticket_, .wait = 500ms, .held = 5ms, .at_least = 20ms};
}

void Trio::restart(std::size_t node, NodeConfig config) {
    Node& started = nodes[node].emplace(std::move(config), now);
    started.trace(true);
    started.connected(now, resident, {.host = "host", .pid = 1, .user = "user"});
    call(node, call::Hello{.reclaims = true});
}

void Trio::call(std::size_t node, const call::Request& request) {
    nodes[node]->receive(now, resident, request);
}

void Trio::run_for(Duration span) {
    const Instant end = now.steady + span;
    while (now.steady < end) {
        for (const auto& [to, message] : std::exchange(mail_, {})) {
            if (to.host != "localhost" || to.port > nodes.size()) continue;
            if (to.port == 1) received.push_back(message);
            Node& node = *nodes[to.port - 1U];
            std::visit([&](const auto& it) { node.receive(now, it); }, message);
        }
        Instant next = end;
        for (std::size_t node = 0; node < nodes.size(); ++node) next = std::min(next, step(node));
        const Duration pause = mail_.empty() && next > now.steady + 1ms ? next - now.steady : 1ms;
        now = {now.steady + pause, now.wall + pause};
    }
}

// Returns when the node is next due.
Instant Trio::step(std::size_t node) {
    Node& it = *nodes[node];
    Outbox& live = it.step(now);
    const Outbox out = live;
    live.clear();

    mail_.insert(mail_.end(), out.mail.begin(), out.mail.end());
    for (const Outbox::Reply& reply : out.replies) replies.push_back(reply.reply);
    for (const Outbox::LogLine& note : out.log_lines) expect_printable(note.text);
    if (out.refused) expect_printable(out.refused->what());
    for (const EventPtr& event : out.events) {
        events.push_back(event);
        if (node == 0) expect_printable(tell(*event, [&](Member member) { return it.name_of(member); }));
    }
    if (out.stopped || out.refused) return never;

    if (out.save) {
        disks[node] = out.save;
        it.saved(now, std::nullopt);
    }
    for (const LocalState& checkpoint : out.checkpoints) {
        checkpoints.push_back(checkpoint);
        it.checkpoint_written(now, checkpoint.at, std::nullopt);
    }
    return out.save || !out.checkpoints.empty() ? now.steady : it.next_step();
}

void Trio::act_out(int scenario) {
    using call::Operation;
    switch (scenario) {
    case 0:
        call(2, call::Acquire{.id = 2, .lock = "b", .mode = Mode::shared});
        call(1, call::Acquire{.id = 2, .lock = "b"});
        call(2, call::Acquire{.id = 3, .lock = "a", .wait = 0s});
        call(1, call::Release{.id = 1});
        break;
    case 1:
        for (const char* name : {"a", "b", "c", "d"}) {
            const auto id = static_cast<unsigned char>(*name);
            call(1, call::Count{.id = id, .operation = Operation::await, .name = name, .value = 1});
            call(2, call::Count{.id = id, .name = name, .advance = AdvanceId{id, 1}});
        }
        break;
    case 2:
        call(1, call::Checkpoint{.id = 2});
        break;
    case 3:
        call(1, call::Inspect{.id = 2});
        call(0, call::Release{.id = 1});
        break;
    case 4:
        nodes[2]->stop(now);
        break;
    case 5: {
        NodeConfig again = config(2, algorithm_);
        again.seed = 4;
        restart(2, std::move(again));
        break;
    }
    case 6:
        call(2, reclaim(2));
        run_for(10ms);
        call(2, call::Renew{.id = 3, .resumed = std::vector<std::uint64_t>{2}});
        call(2, call::Release{.id = 2});
        break;
    case 7:
        call(1, reclaim(2));
        run_for(10ms);
        call(1, call::Release{.id = 2, .unused = true});
        break;
    case 8:
        call(2, call::Acquire{.id = 2, .lock = "c"});
        call(2, call::Acquire{.id = 3, .lock = "a"});
        run_for(10ms);
        nodes[2]->hand_over(now);
        break;
    default:
        run_for(120ms);
    }
    run_for(20ms);
}

}  // namespace raa::fuzz
