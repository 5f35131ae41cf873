// Rule 6: an incarnation's links. It stamps each message with the node's clocks and token counter, observes
// those of each that arrives, and relays for others.
#pragma once

#include <list>

#include "node/core/base/tokens.hpp"
#include "node/core/transport/link.hpp"
#include "node/core/transport/mailer.hpp"

namespace raa {

class Transport {
public:
    class Listener {
    public:
        virtual ~Listener() = default;
        // A segment has come. If the peer has no link yet, the segment starts with its HELLO, and the
        // listener must open one.
        virtual void heard_from(Incarnation peer) = 0;
        virtual void deliver(Incarnation from, const Message& message) = 0;
        [[nodiscard]] virtual bool in_touch(Member member) const = 0;
    };

    Transport(Io& io, Timing timing, Mailer& mailer, LamportClock& clock, Journal& journal, Tokens& tokens,
              Listener& listener)
        : io_{io},
          timing_{timing},
          mailer_{mailer},
          clock_{clock},
          journal_{journal},
          tokens_{tokens},
          listener_{listener} {}

    void begin(Incarnation self);  // discards the links of the previous incarnation, with all that is unsent
    void open(Incarnation peer);
    void close(Incarnation peer) { peers_.erase(peer); }

    void send(Incarnation to, Payload payload);  // exactly once and in order; to oneself too
    void receive(Member hop, const Segment& segment);
    bool deliver_own_messages();  // false if there were none
    void flush(bool everything);  // with false, it transmits only what is due
    [[nodiscard]] Instant next_flush() const { return next_flush_; }

    [[nodiscard]] Duration lateness(Incarnation peer) const {
        return peers_.at(peer).link.lateness(io_.now.steady);
    }
    [[nodiscard]] std::size_t backlog(Incarnation peer) const { return peers_.at(peer).backlog(); }
    [[nodiscard]] bool congested() const;
    [[nodiscard]] std::vector<LinkCounts> counts() const;

private:
    struct Peer {
        Link link;
        std::uint64_t received{};  // messages that our clocks have observed
        // Messages wait here while the peer acknowledges nothing. They have no numbers yet, so a request that
        // ends meanwhile can be taken out again. Otherwise a group that passes the peer over would fill its
        // memory.
        std::list<Payload> held_back;
        // Where the REQUESTs and their CANCELs are in that list, by their stamps.
        std::multimap<LamportTime, std::list<Payload>::iterator> held_back_requests;

        [[nodiscard]] std::size_t backlog() const { return link.backlog() + held_back.size(); }
    };

    [[nodiscard]] bool stalled(const Peer& peer) const;
    static void hold_back(Peer& peer, Payload&& payload);
    void enqueue(Incarnation to, Peer& peer, Payload&& payload);
    void flush(Incarnation to, Peer& peer, bool everything);
    void on_message(Incarnation from, Peer& peer, const Message& message);

    Io& io_;
    Timing timing_;
    Mailer& mailer_;
    LamportClock& clock_;
    Journal& journal_;
    Tokens& tokens_;
    Listener& listener_;
    Incarnation self_;
    std::map<Incarnation, Peer> peers_;
    Instant next_flush_ = never;         // no link is due earlier
    std::vector<Message> own_messages_;  // sent to this node itself
    std::vector<Message> delivering_;    // a batch of those; delivering it may send more
};

}  // namespace raa
