// One incarnation of a node: a shipped algorithm, and a Lamport clock that ticks once for each event.
//
// A rule is left out here, by changing what the algorithm sees. The algorithms have no such switch.
#pragma once

#include <deque>

#include "common/clock/lamport.hpp"
#include "node/core/mutex/algorithm.hpp"
#include "node/lab/stage/setup.hpp"

namespace raa::lab {

inline constexpr std::string_view default_lock = "lock";

// Of a script's `send`.
struct PlainMessage {
    std::string name;
};

enum class CountVerb : std::uint8_t { advance, read, await, value };
constexpr auto names(CountVerb /*unused*/) {
    return name_list("ADVANCE", "READ", "AWAIT", "VALUE");
}
struct CountMessage {
    CountVerb verb{};
    std::string count;
    std::uint64_t value{};  // awaited, or told
    std::size_t call{};     // its number, which the answer repeats
};

struct Message {
    LamportTime timestamp{};
    std::variant<LockMessage, PeerHello, PlainMessage, CountMessage> content;
};

namespace effect {
struct Sent {
    Incarnation to;
    Message message;
};
struct Withheld {  // an INQUIRE, without that rule
    Incarnation to;
};
struct Decided {
    LockRequest about;
    bool deferred{};
    std::string why;
};
struct TookBack {};  // its vote, from its own request
struct Entered {
    LockRequest request;
    bool retained{};
};
struct Refused {
    LockRequest request;
};
}  // namespace effect

using Effects = std::vector<std::variant<effect::Sent, effect::Withheld, effect::Decided, effect::TookBack,
                                         effect::Entered, effect::Refused>>;

class Process final : private mutex::Context {
public:
    struct Own {
        LockRequest request;
        bool holding{};
    };

    Process(const Setup& setup, Incarnation id);  // a newcomer, which knows nobody
    Process(const Process&) = delete;
    Process& operator=(const Process&) = delete;
    ~Process() override = default;
    static std::unique_ptr<Process> founder(const Setup& setup, Member member);

    Effects request(LockRequest unstamped);
    std::optional<Effects> reenter(LockRequest unstamped);  // nothing without a retained permission
    Effects release(Stamp stamp);
    Effects receive(Incarnation from, const Message& message);
    Effects meet(Incarnation peer);
    Effects join();
    Effects evict(Incarnation peer);
    void tick();  // for an event that the algorithm has no part in
    void set_clock(LamportTime time) { clock_ = LamportClock{now_ = time}; }

    [[nodiscard]] Incarnation id() const { return id_; }
    [[nodiscard]] LamportTime clock() const { return clock_.time(); }
    [[nodiscard]] LamportTime now() const { return now_; }  // the time of the latest event
    [[nodiscard]] LamportTime next_time(LamportTime clock) const {
        return setup_.tick == Tick::before ? next(clock) : clock;
    }
    [[nodiscard]] std::optional<LamportTime> last_stamp() const { return last_stamp_; }
    // The other members that have sent no REPLY for that request.
    [[nodiscard]] std::vector<Member> unheard(Stamp stamp) const;
    [[nodiscard]] bool joined() const { return joined_; }
    [[nodiscard]] std::vector<Incarnation> peers() const;
    [[nodiscard]] bool has_met(Incarnation peer) const { return met_.contains(peer); }
    [[nodiscard]] const std::vector<Own>& open() const { return open_; }  // oldest first
    // Lamport's names a node twice if it owes a REPLY and is also ahead in the queue.
    [[nodiscard]] std::multiset<Incarnation> awaited(const LockRequest& request) const;
    [[nodiscard]] std::vector<LockRequest> votes() const { return remembered(true); }
    [[nodiscard]] std::vector<LockRequest> queue() const { return remembered(false); }

private:
    [[nodiscard]] Incarnation self() const override { return inward(id_); }
    [[nodiscard]] const std::vector<Incarnation>& view() const override { return view_; }
    void send(Incarnation to, Verb verb, const LockRequest& about) override;
    void permitted(const LockRequest& request) override;
    void refused(const LockRequest& request) override { refused_.push_back(outward(request).stamp); }
    void answers(const LockRequest& request, std::string_view why) override { decide(request, false, why); }
    void defers(const LockRequest& request, std::string_view why) override { decide(request, true, why); }

    // Without the tie-break there is no agreed order: each process numbers the members from itself on, and so
    // wins every tie in its own eyes. The algorithm sees only these inward numbers.
    [[nodiscard]] Incarnation inward(Incarnation who) const { return rotated(who, size() - rotation_); }
    [[nodiscard]] Incarnation outward(Incarnation who) const { return rotated(who, rotation_); }
    [[nodiscard]] LockRequest inward(LockRequest request) const;
    [[nodiscard]] LockRequest outward(LockRequest request) const;
    [[nodiscard]] Incarnation rotated(Incarnation who, std::size_t by) const;
    [[nodiscard]] std::size_t size() const { return setup_.nodes.size(); }

    void add_peer(Incarnation peer);
    void greet(Incarnation peer);
    void hand_over(Incarnation from, const LockMessage& message);
    void decide(const LockRequest& request, bool deferred, std::string_view why);
    std::vector<Own>::iterator find(Stamp stamp);
    void end(std::vector<Own>::iterator own);
    Effects finish();
    [[nodiscard]] std::vector<LockRequest> remembered(bool voted) const;
    [[nodiscard]] bool is_formality(const LockRequest& voted_for) const;

    const Setup& setup_;
    Incarnation id_;
    std::size_t rotation_;
    std::unique_ptr<mutex::MutexAlgorithm> algorithm_;
    LamportClock clock_;
    LamportTime now_{};
    std::optional<LamportTime> last_stamp_;
    bool joined_ = false;
    std::vector<Incarnation> view_;
    std::set<Incarnation> met_;
    std::vector<Own> open_;
    std::set<Stamp> voted_;
    std::set<std::pair<Stamp, Member>> replies_;
    std::deque<LockMessage> to_itself_;
    std::deque<Stamp> refused_;
    Effects effects_;
};

}  // namespace raa::lab
