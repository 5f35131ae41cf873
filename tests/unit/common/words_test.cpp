// Addresses, durations and names, as people type them.
#include <fmt/format.h>

#include <map>

#include "common/protocol/address.hpp"
#include "common/text/duration.hpp"
#include "common/text/text.hpp"
#include "tests/unit/common/property.hpp"

using namespace raa;
using namespace raa::test;
using namespace std::chrono_literals;

namespace {

Address any_address(Dice& dice) {
    const std::array<std::string, 4> hosts{"localhost", "h" + dice.from({"a", "7", "-", ".", "_"}, 30),
                                           fmt::format("10.0.0.{}", dice.below(256)),
                                           fmt::format("fe80::{:x}", 1 + dice.below(0xffff))};
    return {hosts[dice.below(hosts.size())], static_cast<std::uint16_t>(1 + dice.up_to(65534))};
}

bool safe_on_a_terminal(std::string_view text) {
    return is_utf8(text) && !mentions(text, "\u009b") &&
           std::ranges::none_of(text, [](unsigned char byte) { return byte < ' ' || byte == 0x7f; });
}

}  // namespace

TEST_CASE("an address reads back in any letter case, with blanks around it and tcp:// in front") {
    for_all(1'000, [](Dice& dice) {
        const Address address = any_address(dice);
        const std::string typed = dice.retyped(dice.from({"tcp://"}, 1) + address.text());
        CAPTURE(typed);
        REQUIRE(parse_address(typed) == address);
    });
}

TEST_CASE("a list of addresses is the same with any separators and repeats") {
    for_all(300, [](Dice& dice) {
        std::vector<Address> addresses;
        std::vector<std::string> lists{""};
        for (std::uint16_t port = 1; port <= 5; ++port) {
            addresses.push_back({any_address(dice).host, port});
            for (const Address& address : {addresses.back(), addresses[dice.below(port)]}) {
                const std::string gap = dice.from({",", ";", " ", "\t", "\r\n"}, 2);
                gap.empty() ? lists.push_back(address.text()) : void(lists.back() += gap + address.text());
            }
        }
        REQUIRE(parse_addresses(lists) == addresses);
    });
}

TEST_CASE("one member has one spelling") {
    CHECK(parse_address("1234").text() == "localhost:1234");
    CHECK(parse_address("127.0.0.1:1234").text() == "localhost:1234");
    CHECK(parse_address("[0:0:0:0:0:0:0:1]:1").text() == "[::1]:1");
    CHECK(parse_address("*:1").text() == "0.0.0.0:1");
}

TEST_CASE("a wrong address is refused with its fault") {
    const std::map<std::string, std::string> faults{{"", "1 to 65535"},
                                                    {"host", "port is missing"},
                                                    {"[::1]", "port is missing"},
                                                    {":1", "host is missing"},
                                                    {"host:0", "1 to 65535"},
                                                    {"host:65536", "1 to 65535"},
                                                    {"::1:80", "needs brackets"},
                                                    {"[host]:1", "no IPv6"},
                                                    {"1.2.3.256:1", "four numbers"},
                                                    {"a/b:1", "only letters"},
                                                    {"ipc://a:1", "only tcp://"},
                                                    {std::string(254, 'a') + ":1", "longer than 253"}};
    for (const auto& fault : faults) {
        CAPTURE(fault.first);
        CHECK(mentions(refusal([&] { parse_address(fault.first); }), fault.second));
    }
}

TEST_CASE("a duration reads back from its exact form") {
    for_all(1'000, [](Dice& dice) {
        Duration duration{dice.up_to(longest_duration.count())};
        if (dice.coin()) duration = std::chrono::floor<std::chrono::milliseconds>(duration);
        REQUIRE(parse_duration(dice.retyped(exactly(duration))) == duration);
        REQUIRE(parse_signed_duration(exactly(-duration)) == -duration);
    });
}

TEST_CASE("every unit scales its number, and a bare number is seconds") {
    const std::map<std::string, Duration> units{{"ms", 1ms}, {"", 1s},      {"s", 1s}, {"sec", 1s},
                                                {"m", 1min}, {"min", 1min}, {"h", 1h}, {"d", 24h}};
    for_all(200, [&](Dice& dice) {
        const auto tenths = static_cast<std::int64_t>(dice.below(30'000));
        for (const auto& [unit, size] : units) {
            const std::string typed =
                fmt::format("{}.{}{}{}", tenths / 10, tenths % 10, dice.from({" "}, 1), unit);
            CAPTURE(typed);
            REQUIRE(parse_duration(typed) == size * tenths / 10);
        }
    });
}

TEST_CASE("a duration is the sum of its parts, and a sign is for the whole") {
    CHECK(parse_duration("1m30s") == 90s);
    CHECK(parse_duration("1d 2H 3 min 4.5 seconds") == 24h + 2h + 3min + 4500ms);
    CHECK(parse_duration(approximately(65min)) == 65min);
    CHECK(parse_signed_duration("-1m30s") == -90s);
    for (const char* text : {"1m30", "30s1m", "1m1m", "1m-30s", "1 30s", "1..5s", "--1s"}) {
        CAPTURE(text);
        CHECK(mentions(refusal([&] { parse_duration(text); }), "not a duration"));
    }
}

TEST_CASE("a wrong duration is refused with its fault") {
    for (const char* text : {"", "s", "soon", "1x", "1e3", "1,5s", "1s2", "inf", "nan", "0x10"}) {
        CAPTURE(text);
        CHECK(mentions(refusal([&] { parse_duration(text); }), "not a duration"));
    }
    CHECK(mentions(refusal([] { parse_duration("-1ms"); }), "negative"));
    CHECK(mentions(refusal([] { parse_duration("3654d"); }), "ten years"));
}

TEST_CASE("a duration is rounded to what a reader wants") {
    CHECK(approximately(340us) == "0.3 ms");
    CHECK(approximately(250ms) == "250 ms");
    CHECK(approximately(-2s) == "-2.0 s");
    CHECK(approximately(65s) == "1 min 05 s");
    CHECK(approximately(65min) == "1 h 05 min");
}

TEST_CASE("any junk is parsed, or refused in one printable line") {
    for_all(2'000, [](Dice& dice) {
        const std::string junk =
            dice.from({"[", "]", ":", ".", "1", "99999", "-", "s", "tcp://", "\n", "\xc3"}, 8);
        REQUIRE(safe_on_a_terminal(refusal([&] { parse_address(junk); })));
        REQUIRE(safe_on_a_terminal(refusal([&] { parse_duration(junk); })));
    });
}

TEST_CASE("any bytes are shown as text that cannot steer a terminal") {
    for_all(2'000, [](Dice& dice) {
        const std::string bytes = dice.coin() ? dice.text() : dice.bytes(400);
        REQUIRE(safe_on_a_terminal(printable(bytes)));
        REQUIRE(safe_on_a_terminal(quote(bytes)));
    });
    CHECK(printable("é \"鍵\" </b>") == "é \"鍵\" </b>");
    CHECK(printable("a\n\x1b[2J\\") == "a\\n\\x1b[2J\\\\");
    CHECK(quote(std::string(301, 'a')) == "'" + std::string(300, 'a') + "...'");
}

TEST_CASE("different names are never shown alike") {
    std::map<std::string, std::string> shown;
    for_all(5'000, [&](Dice& dice) {
        const std::string name = dice.from({"\\", "n", "\n", "\"", "x1b", "\x1b"}, 4);
        REQUIRE(shown.emplace(printable(name), name).first->second == name);
    });
}

TEST_CASE("clipping keeps the longest start that is whole characters") {
    for_all(2'000, [](Dice& dice) {
        const std::string text = dice.text();
        const std::size_t room = dice.below(30);
        std::string expected = text.substr(0, room);
        while (!is_utf8(expected)) expected.pop_back();
        REQUIRE(clip(text, room) == expected);
    });
}

TEST_CASE("a name is 1 to 255 bytes of UTF-8") {
    const auto fault = [](const std::string& name) { return refusal([&] { check_name(name, "a name"); }); };
    CHECK(fault(std::string(255, 'a')).empty());
    CHECK(fault("../\n").empty());
    CHECK(mentions(fault(""), "has 0 bytes"));
    CHECK(mentions(fault(std::string(254, 'a') + "é"), "has 256 bytes"));
    for (const char* broken : {"\xc3", "\xc0\xaf", "\xed\xa0\x80"})
        CHECK(mentions(fault(broken), "not UTF-8"));
}
