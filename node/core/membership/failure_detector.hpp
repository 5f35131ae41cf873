// Who seems to be up. It may be wrong either way: it decides how long we wait and what we say, never who
// holds a lock.
#pragma once

#include "node/core/membership/view.hpp"
#include "node/core/transport/transport.hpp"

namespace raa {

class FailureDetector {
public:
    FailureDetector(const Io& io, Timing timing, const Mailer& mailer, const View& view,
                    const Transport& transport)
        : io_{io}, timing_{timing}, mailer_{mailer}, view_{view}, transport_{transport} {}

    void answered(Member witness, const Pong& pong, Duration round_trip);
    void left(Member witness);
    void members_changed();

    [[nodiscard]] Instant majority_until() const { return majority_until_; }
    [[nodiscard]] bool has_majority() const { return io_.now.steady < majority_until_; }
    [[nodiscard]] Instant last_answer(Member member) const { return of(member).answered; }
    [[nodiscard]] bool in_touch(Member member) const;  // it answers our PINGs
    [[nodiscard]] bool up(Member member) const;        // it answers somebody's
    [[nodiscard]] Duration round_trip(Member member) const { return of(member).round_trip; }

    [[nodiscard]] bool silent(const View::Entry& entry) const;
    [[nodiscard]] bool suspects(Incarnation peer) const;      // it is silent, or seems to have been restarted
    [[nodiscard]] bool unresponsive(Incarnation peer) const;  // that, or it is slow to acknowledge

    [[nodiscard]] const std::optional<std::string>& disk_fault(Member member) const {
        return of(member).disk_fault;
    }
    [[nodiscard]] bool majority_can_store() const;
    [[nodiscard]] bool majority_has_stored(Token ceiling) const;
    [[nodiscard]] bool majority_without_us() const;

private:
    struct Contact {
        Instant answered = Instant::min();
        Duration round_trip{};
        std::optional<Token> stored;  // none in an ephemeral group, where any ceiling counts as stored
        std::optional<std::string> disk_fault;
    };

    [[nodiscard]] const Contact& of(Member member) const { return contacts_.at(raw(member)); }
    void count_majority();

    const Io& io_;
    Timing timing_;
    const Mailer& mailer_;
    const View& view_;
    const Transport& transport_;
    std::array<Contact, limits::members> contacts_;
    Instant majority_until_ = Instant::min();
};

}  // namespace raa
