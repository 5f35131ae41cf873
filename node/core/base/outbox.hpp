// All that a Node wants done in the world.
#pragma once

#include "common/error.hpp"
#include "common/protocol/client.hpp"
#include "common/protocol/event.hpp"
#include "common/protocol/peer.hpp"
#include "common/protocol/stored.hpp"

namespace raa {

enum class ClientId : std::uint64_t {};  // one connection; never 0, and never used again

// Where a connection comes from.
struct Origin {
    bool privileged{};  // root, the node's own user, or an admin's key
    // Another host. Its clock is not ours, and a closed connection does not show that the client has stopped.
    bool remote{};
    bool only_watches{};
    Prefixes prefixes;
};

// The survey that a question belongs to, and so where its answer goes.
struct Questioner {
    std::optional<Member> member;  // none for this node itself
    SurveyId survey{};
    auto operator<=>(const Questioner&) const = default;
};

struct Outbox {
    struct Mail {
        Address to;
        PeerMessage message;
    };
    struct Reply {
        ClientId to{};
        call::Reply reply;
    };
    // A printable line for the node's log, beside what its events tell.
    struct LogLine {
        bool problem{};
        std::string text;
        std::size_t after_events{};  // its place among them
    };

    struct HistoryRead {
        Questioner asked_by;
        HistoryFilter filter;
    };

    std::vector<Mail> mail;  // may be dropped
    std::vector<Reply> replies;
    std::vector<EventPtr> events;
    std::vector<LogLine> log_lines;

    // To be written durably, and answered by Node::saved. The next comes only after that answer.
    std::optional<StoredState> save;
    // To be written in one transaction with `save`. One that does not exist is to be erased.
    std::vector<Register> registers;
    bool all_registers{};  // there are no others, as after Node::state_lost
    // Each to be written durably, and answered by Node::checkpoint_written.
    std::vector<LocalState> checkpoints;
    // Each to be answered by Node::history_read, or dropped.
    std::vector<HistoryRead> history_reads;
    // Members may have left the group, and their histories with them.
    bool members_left{};

    // The process is to end, once the rest is out: after a clean stop, or because the group refused it.
    bool stopped{};
    bool handed_over{};  // it has stopped, and its clients' holds last only if a successor starts soon
    std::optional<Failure> refused;
    // The group that it is to join has these, and not ours. The node has done nothing yet: make another.
    std::optional<Settings> settings;

    void log(bool problem, std::string text) {
        log_lines.push_back({problem, std::move(text), events.size()});
    }

    void clear() {
        mail.clear();
        replies.clear();
        events.clear();
        log_lines.clear();
        save.reset();
        registers = {};
        all_registers = false;
        checkpoints.clear();
        history_reads.clear();
        members_left = false;
    }
};

}  // namespace raa
