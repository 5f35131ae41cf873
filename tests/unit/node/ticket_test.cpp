#include "node/core/mutex/ticket.hpp"

#include <set>

#include "tests/unit/catch.hpp"

namespace raa::mutex {
namespace {

TEST_CASE("a ticket's code depends on every digit of the key") {
    const std::string zeros(32, '0');
    std::set<std::uint64_t> codes{TicketKey{zeros}.mac_of({}, {})};
    for (std::size_t digit = 0; digit < zeros.size(); ++digit) {
        CAPTURE(digit);
        CHECK(codes.insert(TicketKey{std::string{zeros}.replace(digit, 1, "f")}.mac_of({}, {})).second);
    }
}

TEST_CASE("a ticket's code depends on each of its fields, the lock and the mode") {
    const TicketKey key{"000102030405060708090a0b0c0d0e0f"};
    std::set<std::uint64_t> codes{key.mac_of({}, {})};
    for (const Stamp stamp :
         {Stamp{.time = LamportTime{1}}, Stamp{.by = {Member{1}, 0}}, Stamp{.by = {Member{0}, 1}}}) {
        CHECK(codes.insert(key.mac_of({.hold = stamp}, {})).second);
        CHECK(codes.insert(key.mac_of({.claim = stamp}, {})).second);
    }
    CHECK(codes.insert(key.mac_of({.token = Token{1}}, {})).second);
    CHECK(codes.insert(key.mac_of({}, {.lock = "x"})).second);
    CHECK(codes.insert(key.mac_of({}, {.mode = Mode::shared})).second);
}

}  // namespace
}  // namespace raa::mutex
