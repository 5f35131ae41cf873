// A Session on a real socket and the host's clock, for one thread at a time.
#pragma once

#include <poll.h>

#include <span>

#include "node/client/destination.hpp"
#include "node/client/session.hpp"

namespace raa {

// poll(2) until a time on the host's clock. A signal may end it early.
void poll_until(std::span<pollfd> descriptors, Instant until);

class Channel {
public:
    // Is given a printable line about each deadlock that one of the channel's requests is part of.
    using OnDeadlock = void (*)(const std::string& text);

    // Throws as LocalNode::dial does. Remote nodes are not dialled until the first call, which fails instead.
    // `command` is what `raa status` shows of this client. Its holds get `lease`, unless the group's is
    // shorter.
    Channel(Destination node, std::string_view command, OnDeadlock on_deadlock = nullptr,
            std::optional<Duration> lease = {});

    // Throws as the constructor does if the node has gone and is not back. A Record waits for the node
    // instead, because a job that succeeds while its node restarts must still be recorded as done.
    CallId ask(Session::Question question);
    // When this returns, the release will reach the node even if the process ends at once.
    void release(CallId id, bool unused = false, const std::optional<JobOutcome>& outcome = {});
    void report_leftovers();

    // Never blocks: reads what has arrived, reconnects for those who wait, runs what is due, and writes. Call
    // it when descriptor() is readable and at next_exchange().
    void exchange();
    // It is negative while there is no connection.
    [[nodiscard]] int descriptor() const { return tunnel_ ? tunnel_->descriptor() : socket_.get(); }
    [[nodiscard]] Instant next_exchange() const;
    [[nodiscard]] bool has_key() const { return std::holds_alternative<RemoteNodes>(node_); }
    [[nodiscard]] std::uint64_t connections() const { return connections_; }  // made so far

    // The notices so far, oldest first. Whoever acts on them clears the list.
    [[nodiscard]] std::vector<Notice>& notices() { return session_.output().notices; }
    [[nodiscard]] const Session& session() const { return session_; }

    // These block, for a program with nothing else to wait for.
    Notice next_notice();
    Notice call(Session::Question question);
    // As Session::say_goodbye, and waits for the answer.
    void say_goodbye(const std::function<void(std::span<pollfd>, Instant)>& wait = poll_until);
    // Says goodbye too. Returns once the node has seen all that was sent, so that a lock is free for the
    // script's next line.
    void hang_up();

    // Forgets every call, and connects again now or later. Call it once a child process has used the
    // connection.
    void start_afresh();

    // Closes this process's copies of the sockets, and says nothing to the node. Safe in a child of fork().
    void close_sockets();

private:
    void connect();
    [[nodiscard]] Duration redial_pause() const;
    [[nodiscard]] Session new_session() const;
    [[nodiscard]] bool must_redial() const { return !tunnel_ && session_.wants_connection(); }
    void read();
    void read_tunnel();
    [[nodiscard]] bool tell_of_deadlock(const call::Reply& reply) const;
    void write();

    Destination node_;
    OnDeadlock on_deadlock_;
    call::Hello hello_;
    Session session_;
    std::optional<Tunnel> tunnel_;  // for remote nodes, in place of the sockets
    Descriptor socket_;
    std::vector<Descriptor> retired_;  // old sockets that stay open, because closing would end their holds
    std::string received_;
    std::string unsent_;
    std::uint64_t connections_{};
    Instant dial_at_{};
    Instant read_at_ = never;
    Instant write_at_ = never;
    bool dialling_again_{};  // After start_afresh(), a call waits for a missing node and does not fail.
};

// A lease that a client asks for. Throws Failure if it is too short.
Duration checked_lease(Duration lease);

// An owner for a durable hold whose caller names none, so that no other call shares it.
std::string new_owner();

// A new, random identity under which to advance eventcounts.
AdvanceId new_caller();

}  // namespace raa
