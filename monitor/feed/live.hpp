// Feeds a checker from a running group: finds the members, subscribes, and fetches what PUB dropped.
#pragma once

#include <list>
#include <set>
#include <variant>

#include "common/error.hpp"
#include "monitor/feed/contact.hpp"
#include "monitor/model/checker.hpp"

namespace raa::monitor {

class LiveFeed {
public:
    struct Config {
        std::vector<Address> seeds;
        std::variant<net::Secrets, net::ClientKeyFile> secrets;
        bool trace{};
        std::function<void(const std::string&)> notify;  // a printable line for the user
    };

    LiveFeed(Config config, Checker& checker);

    // Waits up to `longest` for a node or for `also`, a descriptor or -1.
    void wait(Duration longest, int also) const;
    // Handles what has come. Throws Failure{denied} for a wrong secret.
    void turn();
    // Waits for events that are on their way, until none has come for a second. The rest count as missing.
    void stop();

    [[nodiscard]] bool reached() const { return reached_; }
    [[nodiscard]] Failure why_unreached() const;

private:
    static constexpr Duration unheard_after = 4 * heartbeat_interval;

    struct Node {
        Contact contact;
        bool seed{};
        std::optional<Address> identity;      // a seed may be dialled under another name
        std::optional<Heartbeat> heartbeat;   // its latest, once it has described itself as of our group
        std::optional<Snapshot> partial;      // the pages so far of its first snapshot
        std::optional<Incarnation> left;      // the last that said BYE
        std::optional<Incarnation> given_up;  // the last whose events the monitor stopped waiting for
        std::vector<EventPtr> undescribed;    // of an incarnation that may belong to another group
        std::uint64_t streamed{};             // the latest event that its publications brought
        Epoch epoch{};                        // the latest that it has described
        Instant heartbeat_at{};
        bool answered{};     // its whole description has come
        bool from_start{};   // it was seen forming, or was added while the monitor ran
        bool found_late{};   // it first answered long after the first member did
        bool behind{};       // more of its publications are queued
        bool written_off{};  // it runs, but the monitor has stopped waiting for it
        bool locked_out{};   // it refuses the monitor's secret or key
        std::string trouble;

        [[nodiscard]] bool said_bye() const { return heartbeat && left == heartbeat->by; }
        [[nodiscard]] bool went_back() const {
            return heartbeat && heartbeat->epoch.value_or(Epoch{}) < epoch;
        }
        // Where the next page of its snapshot starts. A node that is followed from its first event needs
        // none.
        [[nodiscard]] std::uint64_t next_page() const;
    };
    // The first run of events that is missing from an incarnation, and our asking for it.
    struct Want {
        Missing hole;
        Instant since{};
        std::optional<Instant> asked;
    };
    // When a member of a formed group first answered.
    struct Outset {
        Instant at{};
        WallTime time;                 // by that member's clock
        std::set<Incarnation> listed;  // by the members that answered soon after
    };
    // The voters' incarnations when most of them fell silent.
    struct Blackout {
        std::set<Incarnation> unheard;  // those that have not been heard since
        std::size_t needed{};           // how many of those must be heard, to make one of every majority
    };

    void advance_clock();
    void dial(Node& node);
    void receive(Node& node);
    void complain(Node& node, const std::string& trouble);
    void take(Node& node, const Batch& batch);
    void take(Node& node, const Heartbeat& heartbeat);
    void take(Node& node, const Description& description);
    void take(Node& node, const Fetched& fetched);
    void take(Node& node, const Refusal& refusal);
    void note_refusal(Node& node, const std::string& reason, bool locked_out);
    void see(const EventPtr& event);
    void meet(Node& node, const Heartbeat& first);
    bool add_page(Node& node, const Snapshot& page);
    void begin(Node& node, const Snapshot& snapshot);

    bool adopt(const Node& node, const Description& description);
    void start_afresh();
    void show_forming(Group group);
    [[nodiscard]] bool added_since_start(Member member) const;
    [[nodiscard]] bool list_in_doubt(const Node& node) const;
    void match_members();

    void fill_holes();
    bool pursue(Want& want);
    [[nodiscard]] Cause cause_after_death(const Missing& hole) const;
    [[nodiscard]] bool ran_on_unseen(const Missing& hole) const;
    void look_for_blind_spots(bool ending);
    void begin_blackout(const std::vector<Member>& voters);
    void hear_again(Incarnation who);
    [[nodiscard]] Node* node_of(Member member);
    [[nodiscard]] bool sends_heartbeats(const Node& node) const;
    [[nodiscard]] std::optional<Incarnation> vouched_for(Member member) const;
    [[nodiscard]] Duration longest_silence() const;

    Config config_;
    Checker* checker_;
    net::Network network_;
    net::Resolver resolver_;
    std::list<Node> nodes_;
    std::map<Incarnation, Want> wants_;
    std::optional<MemberList> list_;    // the latest, once the members have changed
    std::optional<Epoch> first_epoch_;  // at which the monitor began
    std::optional<Outset> outset_;
    std::optional<Blackout> blackout_;
    Instant host_time_;
    Instant now_{};  // counts from 0, and stands still while the monitor does
    Instant holes_due_{};
    Instant in_contact_at_{};
    bool reached_{};
    bool formed_{};
    bool seen_forming_{};
    bool hurry_{};  // the next turn is due at once
    bool busy_{};   // the last turn brought publications
    bool said_waiting_{};
};

}  // namespace raa::monitor
