// A whole node, with no socket, thread, file, clock or random source: inputs and the time go in, and an
// Outbox comes out. The server and the simulator both drive this class.
//
// Read the clock for an input after receiving it. A reading from before a pause could renew an expired lease.
#pragma once

#include <memory>

#include "common/protocol/monitoring.hpp"
#include "node/core/base/config.hpp"
#include "node/core/base/outbox.hpp"

namespace raa {

class Node {
public:
    // Throws Failure{settings} if the stored state belongs to another member or group.
    // `registers` are those that its state directory held.
    Node(NodeConfig config, Now now, std::vector<Register> registers = {});
    Node(const Node&) = delete;
    Node& operator=(const Node&) = delete;
    ~Node();

    void receive(Now now, const Frame& frame);
    void receive(Now now, const Introduce& introduce);
    // A node of another protocol version has sent a message. That changes nothing, but status shows `why`.
    void refused_version(Now now, std::string why);

    // `who` has the host, pid and user; the client's hello adds its command.
    void connected(Now now, ClientId client, Requester who, Origin origin = {});
    void receive(Now now, ClientId client, const call::Request& request);
    // The client closed its end, so it has stopped, and its holds end; but not if it is remote.
    void disconnected(Now now, ClientId client);
    // We stopped listening to a client that may still be running: its holds last to their deadline.
    // Disconnected may follow. Node does this itself when it replies Failed with id 0.
    void evicted(Now now, ClientId client);
    // While replies wait for a client to read, its watches are sent nothing. This leaves the outbox alone.
    void set_congested(ClientId client, bool congested);
    // For the status and the metrics of every member. This leaves the outbox alone too.
    void set_client_list(ClientListState list);

    // An error is the reason, in words.
    void saved(Now now, const std::optional<std::string>& error);
    void checkpoint_written(Now now, LamportTime at, const std::optional<std::string>& error);
    // What was saved is no longer there. The node asks for another save.
    void state_lost(Now now);
    void history_read(Now now, Questioner asked_by, HistoryPage page);

    // Revokes the holds, waits for them to end, says BYE, and then sets Outbox::stopped.
    void stop(Now now);
    // Sets Outbox::stopped at once, and leaves the holds for their clients to reclaim from the next process.
    // If none could be reclaimed, it does as `stop`.
    void hand_over(Now now);

    // Runs what is due, and completes the outbox. Call it after a batch of inputs and at next_step(); act on
    // the outbox, and clear it.
    Outbox& step(Now now);
    [[nodiscard]] Instant next_step() const;

    [[nodiscard]] bool ready() const;
    [[nodiscard]] Settings settings() const;  // with the present number of members
    [[nodiscard]] WallTime time() const;      // the synchronised physical clock, at the latest input

    // For metrics: it asks nobody, so it has only this node's claims and the durable holds. Removed members
    // keep their places.
    [[nodiscard]] call::Status own_status(Now now);
    [[nodiscard]] std::vector<JobHistory> jobs() const;

    // For monitors.
    void trace(bool on);
    [[nodiscard]] Description describe(Now now, const Describe& query = {});
    [[nodiscard]] Fetched fetch(const Fetch& query) const;
    [[nodiscard]] std::optional<Heartbeat> heartbeat(Now now);  // once the group has formed
    [[nodiscard]] std::string name_of(Member member) const;

private:
    class Parts;
    std::unique_ptr<Parts> parts_;
};

}  // namespace raa
