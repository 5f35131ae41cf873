// Membership: joins a process's witness, and its current incarnation's lease, view and links, into what the
// layers above see: a view of peers with a reliable link to each, and a lease that may lease expiry.
#pragma once

#include "node/core/base/journal.hpp"
#include "node/core/base/storage.hpp"
#include "node/core/base/tokens.hpp"
#include "node/core/membership/formation.hpp"
#include "node/core/membership/view.hpp"
#include "node/core/membership/witness.hpp"

namespace raa {

class Group {
public:
    class Listener {
    public:
        virtual ~Listener() = default;
        virtual void started(bool first) = 0;  // a new incarnation, with an empty view
        virtual void joined() = 0;
        virtual void expired() = 0;  // the incarnation is over, and nothing more that it sends goes out
        [[nodiscard]] virtual PeerHello hello() const = 0;
        virtual void peer_joined(Incarnation peer, const PeerHello& hello) = 0;
        virtual void peer_left(Incarnation peer) = 0;
        virtual void deliver(Incarnation from, const Payload& payload) = 0;
    };

    Group(Io& io, const NodeConfig& config, const Formation& formation, Storage& storage, Journal& journal,
          Listener& listener);

    // Driven by Node.
    void start();        // once the group has formed
    void check_lease();  // before every input
    [[nodiscard]] bool accepts(const Frame& frame) const;
    void receive(const Frame& frame);
    void saved();
    bool deliver_own_messages();  // false if there were none
    void beat();
    void flush();
    [[nodiscard]] Instant next_step() const;
    void say_bye();

    // For the layers above; all but `started`, `joined` and `ready` only once started.
    [[nodiscard]] bool started() const { return life_.has_value(); }
    [[nodiscard]] bool joined() const { return life_ && life_->joined; }
    // Joined, in touch with a majority, and with enough of the lease left to be of use to a client.
    [[nodiscard]] bool ready() const { return joined() && io_.now.steady < ready_until(); }
    [[nodiscard]] Incarnation self() const { return life_->self; }
    [[nodiscard]] std::optional<Instant> lease_end() const {
        return life_ ? life_->lease.end() : std::nullopt;
    }
    [[nodiscard]] const View& view() const { return life_->view; }
    [[nodiscard]] const std::vector<Address>& addresses() const { return formation_.agreement().members; }
    [[nodiscard]] const Formation& formation() const { return formation_; }
    [[nodiscard]] std::size_t size() const { return config_.settings.size; }
    Tokens& tokens() { return tokens_; }

    void send(Incarnation to, Payload payload);  // exactly once and in order; to oneself too
    void mail(Member to, Frame::Body body);      // at most once; to oneself not at all

    // For reports.
    [[nodiscard]] bool has_majority() const { return life_ && io_.now.steady < majority_until_; }
    [[nodiscard]] bool in_touch(Member member) const;  // it answers our PINGs
    [[nodiscard]] bool up(Member member) const;        // it answers somebody's
    [[nodiscard]] bool unresponsive(Incarnation peer) const;
    [[nodiscard]] bool congested() const;
    [[nodiscard]] std::string label(Member member) const;  // printable

private:
    // What ends with a lease expiry.
    struct Life {
        Incarnation self;
        Lease lease;
        View view;
        bool joined = false;
        std::deque<Payload> own_messages;
    };

    void begin_life();
    void expire();
    void start_round();
    void on_ping(const Ping& ping);
    void answer(const Ping& ping);
    void on_pong(Member witness, const Pong& pong);
    void on_bye(const Bye& bye);
    void on_segment(Member hop, const Segment& segment);
    void on_message(Incarnation from, View::Entry& entry, const Message& message);
    View::Entry& add(Incarnation peer);
    void drop(Incarnation peer, bool bye);
    void join_if_complete();
    void note_answer(Member witness, Instant when);
    void report_silence();
    [[nodiscard]] bool silent(const View::Entry& entry) const;
    [[nodiscard]] Instant ready_until() const;

    Io& io_;
    const NodeConfig& config_;
    const Formation& formation_;
    Storage& storage_;
    Journal& journal_;
    Listener& listener_;
    Timing timing_;

    std::uint64_t agreement_ = 0;
    std::optional<Witness> witness_;
    std::map<Member, Ping> unanswered_;  // until their ceilings are on disk
    Tokens tokens_;
    std::optional<Life> life_;
    Instant next_round_ = never;
    std::vector<Instant> answered_;  // each member's latest PONG
    Instant majority_until_ = Instant::min();
};

}  // namespace raa
