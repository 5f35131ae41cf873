// Where a remote client may find a node: the addresses that it was given, the members that nodes have named,
// and the IP addresses ("numbers") that each stood for when it was last looked up.
#pragma once

#include "node/client/orders.hpp"

namespace raa {

// A name may stand for several numbers, and a load balancer's number for several nodes.
struct Target {
    Address address;
    Address numbers;
};

class AddressBook {
public:
    // `seed` spreads clients over the members that they were not given.
    AddressBook(const std::vector<Address>& given, std::uint64_t seed);

    void learn(const call::Directory& directory);
    void learn(const report::Found& found);

    // The addresses that were given, and then a few members, each kind with the least recently used first.
    // There are only a few members because all of them may be out of reach, and must not delay the next
    // round.
    [[nodiscard]] std::vector<Address> for_a_round() const;
    [[nodiscard]] std::vector<Address> all() const;
    // New numbers come first, and then the least recently used.
    [[nodiscard]] std::vector<Address> numbers_of(const Address& address) const;

    // Whether it is a member's own address. Any other may be a load balancer, which leads to various nodes.
    [[nodiscard]] bool is_one_member(const Target& target) const;

    // Whether it was last looked up before `since`. If so, it counts as looked up `now`.
    bool take_look_up(const Address& address, Instant since, Instant now);

    void use(Instant now, const Target& target);
    void blame(const Address& address, const call::Failed& why);
    void suspect(const Address& address);  // blames it for silence, unless it is blamed already
    void forgive_all();

    [[nodiscard]] std::string complaints() const;  // one for each address that has been blamed
    [[nodiscard]] std::size_t refusals() const;    // how many of those have refused the client's key
    [[nodiscard]] std::size_t size() const { return entries_.size(); }
    [[nodiscard]] bool was_given_one() const { return given_ == 1; }

private:
    struct Entry {
        Address address;
        std::vector<Address> numbers;
        Instant looked_up_at = Instant::min();
        Instant used_at = Instant::min();
        std::optional<call::Failed> blame;
    };

    Entry* find(const Address& address);  // null if that member has been removed

    std::vector<Entry> entries_;  // those given come first
    std::vector<Address> members_;
    std::size_t given_;
    std::uint64_t seed_;
};

}  // namespace raa
