// A Session on a real socket and the host's clock, for one thread at a time.
#pragma once

#include <poll.h>

#include <span>

#include "node/client/destination.hpp"
#include "node/client/session.hpp"

namespace raa {

class Channel {
public:
    // Throws as LocalNode::dial does; with remote nodes, it is the first call that fails.
    // `command` is what `raa status` shows of this client.
    // `on_deadlock` is told, in a printable line, of any that its waits are part of.
    using OnDeadlock = void (*)(const std::string& text);
    Channel(Destination node, std::string_view command, OnDeadlock on_deadlock = nullptr);

    // Throws likewise if the node has gone and is not back. A Record waits for it instead, as a success that
    // falls into a restart must still be recorded.
    CallId ask(Session::Question question);
    // When this returns, the release reaches the node though the process ends at once.
    void release(CallId id, bool unused = false);
    void report_leftovers();

    // Never blocks: reads what has arrived, reconnects for those who wait, runs what is due, and writes. Call
    // it when descriptor() is readable and at next_exchange().
    void exchange();
    [[nodiscard]] int descriptor() const {
        return tunnel_ ? tunnel_->descriptor() : socket_.get();
    }  // negative with no connection
    [[nodiscard]] Instant next_exchange() const;
    [[nodiscard]] std::uint64_t connections() const { return connections_; }  // made so far

    // In order. Whoever acts on them clears them.
    [[nodiscard]] std::vector<Notice>& notices() { return session_.output().notices; }
    [[nodiscard]] const Session& session() const { return session_; }

    // These block, for a program with nothing else to wait for.
    Notice next_notice();
    Notice call(Session::Question question);
    // Returns once the node has seen all that was sent, so that a lock is free for the script's next line.
    void hang_up();

    // Forgets every call, and connects again now or later. For when a child process has used the connection.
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
    std::vector<Descriptor> retired_;  // given up while the node may still read them
    std::string received_;
    std::string unsent_;
    std::uint64_t connections_{};
    Instant dial_at_{};
    Instant read_at_ = never;
    Instant write_at_ = never;
    bool dialling_again_{};  // so a missing node is a reason to wait, not to fail
};

// A random caller that has not advanced anything yet.
AdvanceId new_caller();

// poll(2) until a time on the host's clock. A signal may end it early.
void poll_until(std::span<pollfd> descriptors, Instant until);

}  // namespace raa
