// Sends INTRODUCE, and remembers what other nodes have said in theirs. It decides nothing about the group.
#pragma once

#include <map>
#include <set>

#include "node/core/base/config.hpp"
#include "node/core/base/io.hpp"

namespace raa {

class Introductions {
public:
    static constexpr std::size_t most_contacts = 2 * limits::members;

    Introductions(Io& io, const NodeConfig& config) : io_{io}, config_{config}, due_{io.now.steady} {}

    // `ours` needs only what it says of the group. This adds who we are.
    void ask(const Address& to, Introduce ours);
    void tell(const Address& to, Introduce ours);
    // When the next batch of them is due.
    [[nodiscard]] Instant due() const { return due_; }
    void postpone(Instant until) { due_ = until; }
    void hurry();
    [[nodiscard]] Duration paced(Duration span) const;

    // False if it is malformed, or has our own address.
    [[nodiscard]] bool admit(const Introduce& theirs);
    bool remember(const Introduce& theirs);  // true if its address is new
    void hear_of(const Address& address);
    void forget_the_silent();
    void forget_all_but(const std::function<bool(const Address&)>& kept);
    // Logs the problem, once for each process that causes one.
    void complain(const Introduce& about, const std::string& text);

    [[nodiscard]] const Introduce* said_by(const Address& address) const;
    [[nodiscard]] bool heard_anybody() const { return !heard_.empty(); }
    [[nodiscard]] std::set<Address> contacts() const;       // whom to ask, until the group has formed
    [[nodiscard]] std::vector<Address> unanswered() const;  // of those
    [[nodiscard]] std::vector<Address> candidates() const;  // for founding a group with us, and we; sorted
    [[nodiscard]] MemberView view_of(const Address& address) const;

private:
    struct Heard {
        Introduce said;
        Instant when;
    };

    Io& io_;
    const NodeConfig& config_;
    Instant due_;
    std::map<Address, Heard> heard_;
    std::map<Address, Instant> mentioned_;   // by others, and when last
    std::vector<Address> aliases_;           // what others have called us
    std::set<std::uint64_t> complained_of_;  // processes
};

inline bool contains(const std::vector<Address>& addresses, const Address& address) {
    return std::ranges::find(addresses, address) != addresses.end();
}

}  // namespace raa
