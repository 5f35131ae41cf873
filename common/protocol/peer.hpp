// What nodes send each other. Any of it may be lost, repeated or late. Add fields and kinds only at the ends
// of their lists: docs/design/formats.md says why.
#pragma once

#include "common/protocol/surveys.hpp"

namespace raa {

// What a group leaves to the one that replaces it under --new-group (rule F7).
struct Legacy {
    Duration old_lease{};                    // how long a lease of the old group may still run
    Token ceiling{};                         // the new group's tokens begin above it
    std::optional<std::uint64_t> abandoned;  // the old group's lineage, if its members had changed

    void merge(const Legacy& other) {
        old_lease = std::max(old_lease, other.old_lease);
        ceiling = std::max(ceiling, other.ceiling);
        if (!abandoned) abandoned = other.abandoned;
    }
    RAA_FIELDS_IN_ORDER(old_lease, ceiling, abandoned);
};

// How far a process has come in finding its group. docs/design/forming.md has the picture.
enum class Standing : std::uint8_t { searching, committed, applying, formed };
constexpr auto names(Standing /*unused*/) {
    return name_list("searching", "committed", "applying", "formed");
}

// Rule 0: how nodes find each other, and how one that is behind learns the list of members.
struct Introduce {
    static constexpr std::string_view tag = "INTRODUCE";
    Standing standing{};
    // While it is searching, the `members` are the nodes that it hears; while it is applying, there are none.
    Agreement agreement;
    std::optional<MemberList> list;  // once it has formed
    Legacy legacy;

    Address address;
    Address dialled;               // what the sender called the receiver
    std::vector<Address> aliases;  // what others have called the sender
    std::uint64_t process{};       // random; tells a node's own introduction from a namesake's
    std::string name;
    std::string version;
    Fingerprints fingerprints;
    bool wants_answer{};
    std::optional<std::uint64_t> answers;  // the `process` that asked for this one

    [[nodiscard]] bool committed() const { return standing == Standing::committed || list; }
    [[nodiscard]] bool has_changed_list() const { return list && list->changed(); }

    RAA_FIELDS_IN_ORDER(address, dialled, aliases, process, name, version, fingerprints.secret,
                        fingerprints.also_secret, wants_answer, answers, standing, agreement, list, legacy);
};

// Rule 1: asks a witness to renew the lease, and to confirm a ceiling.
struct Ping {
    static constexpr std::string_view tag = "PING";
    Incarnation from;
    std::uint64_t round{};
    bool leased{};  // the sender has a lease already
    Token ceiling{};
    Address address;                // lets a restarted member that was given no peers find its group
    bool light{};                   // the PONG need have no sightings
    std::optional<Token> foreseen;  // a higher ceiling that the sender may soon have to jump to

    RAA_FIELDS_IN_ORDER(from, round, leased, ceiling, address, light, foreseen);
};

// What a witness knows of one incarnation.
struct Sighting {
    Incarnation of;
    bool leased{};
    Duration silence{};
    std::optional<Token> bye;  // if it has said BYE, the token counter in that
    LamportTime bye_timestamp{};

    RAA_FIELDS_IN_ORDER(of, leased, silence, bye, bye_timestamp);
};

// Rule 2: a witness's answer to a PING.
struct Pong {
    static constexpr std::string_view tag = "PONG";
    Incarnation asker;
    std::uint64_t round{};
    std::vector<Sighting> sightings;
    Duration horizon{};                     // how far back the sightings are complete
    Token ceiling{};                        // the highest that the witness has seen
    bool dropped{};                         // the witness's process has proved the asker's lease over
    std::optional<Token> stored;            // the ceiling in its state directory, if it has one
    std::optional<std::string> disk_fault;  // why it cannot write there
    bool promised{};                        // rule 26: it has made a promise in this epoch
    bool forgetful{};                       // it may have lost a promise with its member's disk
    std::optional<ChangeCount> registers;   // none if it has none
    std::optional<ClientListState> clients;

    RAA_FIELDS_IN_ORDER(asker, round, sightings, horizon, ceiling, dropped, stored, disk_fault, promised,
                        forgetful, registers, clients);
};

// Rule 5: an incarnation's last message, when it stops cleanly.
struct Bye {
    static constexpr std::string_view tag = "BYE";
    Incarnation from;
    Token counter{};
    LamportTime timestamp{};

    RAA_FIELDS_IN_ORDER(from, counter, timestamp);
};

// Rule 6: consecutive messages of one link, and an acknowledgement for the other direction.
struct Segment {
    static constexpr std::string_view tag = "SEGMENT";
    Incarnation from;
    Incarnation to;
    std::uint64_t ack{};    // every message up to this one has arrived
    std::uint64_t first{};  // the number of messages[0]; a link counts from 1
    std::vector<std::shared_ptr<const Message>> messages;
    // Its bytes as they arrived, if they had something of a later release. The codec writes these in place of
    // the fields, so a relay passes on what it cannot read.
    std::string verbatim;

    RAA_FIELDS_IN_ORDER(from, to, ack, first, messages);
};

// Everything between members of a formed group.
struct Frame {
    static constexpr std::string_view tag = "FRAME";
    using Body = std::variant<Segment, Ping, Pong, Bye, SurveyQuestion, SurveyAnswer, Subscription,
                              HolderReport, DeadlockPrompt>;
    // Names the group: the lineage of the sender's list, or until a first change the Agreement's digest.
    std::uint64_t lineage{};
    Member sender{};  // the last hop, where a segment is relayed
    WallTime time;    // the sender's physical clock
    Body body;
    Epoch epoch{};  // of the sender's list

    RAA_FIELDS_IN_ORDER(lineage, sender, time, body, epoch);
};

using PeerMessage = std::variant<Frame, Introduce>;

}  // namespace raa
