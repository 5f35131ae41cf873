// Where a remote client may find a node: the addresses that it was given, the members that nodes have named,
// and the numbers that each stood for when it was last looked up.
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

    // Those that were given, and then a few members. Of either kind, the one that was used longest ago is
    // first. The members' own addresses may all be out of reach, and must not keep a given one waiting.
    [[nodiscard]] std::vector<Address> for_a_round() const;
    [[nodiscard]] std::vector<Address> all() const;
    // A new one first, and then the one that was used longest ago.
    [[nodiscard]] std::vector<Address> numbers_of(const Address& address) const;

    // If not, it may be a load balancer's, and lead to another node each time.
    [[nodiscard]] bool is_one_member(const Target& target) const;

    // Whether it was last looked up before `since`. If so, it counts as looked up `now`.
    bool take_look_up(const Address& address, Instant since, Instant now);

    void use(Instant now, const Target& target);
    void blame(const Address& address, const call::Failed& why);
    void suspect(const Address& address);  // of silence, unless it has been blamed for something else
    void forgive_all();

    [[nodiscard]] std::string complaints() const;  // one for each address that has been blamed
    [[nodiscard]] std::size_t refusals() const;    // of the client's key, among those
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
