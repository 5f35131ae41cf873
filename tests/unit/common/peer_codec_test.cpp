// What nodes of different releases make of each other's bytes.
#include <fstream>
#include <iostream>
#include <nlohmann/json.hpp>
#include <set>
#include <sstream>
#include <typeindex>

#include "tests/unit/common/arbitrary.hpp"

using namespace raa;
using namespace raa::test;
using OrderedJson = nlohmann::ordered_json;  // another reader and writer of msgpack than the one under test

namespace {

const Incarnation sender{Member{0}, 841};
const Stamp its_stamp{LamportTime{17}, sender};

OrderedJson incarnation(std::uint8_t member, std::uint16_t number) {
    return OrderedJson::binary({member, 0, 0, 0, 0, 0, 0, static_cast<std::uint8_t>(number >> 8U),
                                static_cast<std::uint8_t>(number)});
}

// A stamp of `sender`, or its entry in a vector clock.
OrderedJson at(std::uint8_t time) {
    return OrderedJson::binary({0, 0, 0, 0, 0, 0, 0, 3, 0x49, 0, 0, 0, 0, 0, 0, 0, time});
}

OrderedJson frame(const OrderedJson& body) {
    return {{"v", 2}, {"peer", {0, 52, 1, 9, body, 3}}};
}

OrderedJson segment(const std::vector<OrderedJson>& payloads, const OrderedJson& clock = at(12)) {
    OrderedJson messages = OrderedJson::array();
    for (const OrderedJson& payload : payloads) messages.push_back({18, 6, clock, payload});
    return frame({0, incarnation(0, 841), incarnation(1, 377), 4, 5, messages});
}

OrderedJson request() {
    return {1, 0, {"x", at(17), 0}};
}

OrderedJson written(const Frame& message) {
    return OrderedJson::from_msgpack(codec::encode(message));
}

OrderedJson written(Frame::Body body) {
    return written(Frame{52, Member{1}, WallTime{Duration{9}}, std::move(body), Epoch{3}});
}

codec::Inbound decoded(const OrderedJson& message) {
    std::string bytes;
    OrderedJson::to_msgpack(message, bytes);
    return codec::decode_inbound(bytes).at(0);
}

Frame frame_in(const OrderedJson& message) {
    return std::get<Frame>(std::get<PeerMessage>(decoded(message)));
}

std::string complaint(const OrderedJson& message) {
    return refusal<codec::Malformed>([&] { decoded(message); });
}

std::vector<std::string_view> kinds_in(const OrderedJson& message) {
    const auto read = frame_in(message);
    std::vector<std::string_view> kinds;
    for (const auto& it : std::get<Segment>(read.body).messages)
        kinds.push_back(std::visit([](const auto& kind) { return kind.tag; }, it->payload));
    return kinds;
}

std::string contents(const std::string& path) {
    std::ostringstream bytes;
    bytes << std::ifstream{path}.rdbuf();
    return bytes.str();
}

// Lists each struct's fields, each variant's kinds and each enum's values, in the order that numbers them.
struct Layout {
    std::vector<std::string> lines;
    std::set<std::type_index> seen;

    template <class T>
    void add(const std::string& name, const T& value) {
        if constexpr (Pointer<T>) {
            add(name, typename T::element_type{});
        } else if constexpr (Optional<T> || std::ranges::range<T>) {
            add(name, typename T::value_type{});
        } else if constexpr (NamedEnum<T>) {
            const auto words = names(value);
            if (!seen.insert(typeid(T)).second) return;
            lines.push_back(name + " is one of:");
            for (const std::string_view word : words) lines.back().append(" ").append(word);
        } else if constexpr (Variant<T>) {
            add_kinds(name, value);
        } else if constexpr (HasFields<T>) {
            if (seen.insert(typeid(T)).second) add_fields(name, value);
        }
    }

    template <class... Kinds>
    void add_kinds(const std::string& name, const std::variant<Kinds...>& /*any*/) {
        lines.push_back(name + " is one of:");
        (lines.back().append(" ").append(Kinds::tag), ...);
        (add(std::string{Kinds::tag}, Kinds{}), ...);
    }

    template <class T>
    void add_fields(const std::string& name, const T& value) {
        const std::size_t line = lines.size();
        lines.push_back(name + " has:");
        const auto add_field = [&]<class Field>(std::string_view key, const Field& field) {
            lines[line].append(" ").append(key).append(Optional<Field> || std::same_as<Field, bool> ? "?"
                                                                                                    : "");
            add(name + '.' + std::string{key}, field);
        };
        for_each_field(value, add_field);
    }
};

}  // namespace

// If this fails, compare what it prints with docs/design/node-messages.txt. Where lines have only been added,
// or have grown at their ends, update that file. Nodes of the last release would misread any other change, so
// that needs a new node_protocol_version too.
TEST_CASE("messages to one node share a frame, up to its limit") {
    const auto numbered = [](std::uint64_t number) {
        return codec::encode(Frame{.lineage = number, .body = Bye{}});
    };
    std::string bytes = numbered(0);
    std::uint64_t count = 1;
    while (codec::bundle(bytes, numbered(count))) ++count;
    const std::vector<codec::Inbound> messages = codec::decode_inbound(bytes);
    REQUIRE((count > 100 && messages.size() == count));
    for (std::uint64_t number = 0; number < count; ++number)
        CHECK(std::get<Frame>(std::get<PeerMessage>(messages[number])).lineage == number);
    CHECK_THROWS_AS(codec::decode_inbound(bytes + std::string(limits::bundle_bytes, '\x90')),
                    codec::Malformed);
}

TEST_CASE("the messages between nodes keep their layout") {
    Layout layout;
    layout.add("peer", PeerMessage{});
    std::string text;
    for (const std::string& line : layout.lines) text += line + '\n';
    const bool as_documented = text == contents(RAA_SAMPLES "/../../docs/design/node-messages.txt");
    if (!as_documented) std::cout << text;  // Catch2 would wrap its lines
    CHECK(as_documented);
}

TEST_CASE("a node's message is its fields in order, without the absent and false ones at the end") {
    const OrderedJson who = incarnation(0, 841);
    CHECK(written(Ping{sender, 4, true, Token{5}, {"h", 6}}) == frame({1, who, 4, true, 5, "h:6"}));
    const Sighting sighting{sender, true, Duration{6}, Token{7}, LamportTime{8}};
    CHECK(
        written(Pong{sender, 4, {sighting}, Duration{10}, Token{11}, false, std::nullopt, "full", true}) ==
        frame({2, who, 4, OrderedJson::array({{who, true, 6, 7, 8}}), 10, 11, false, nullptr, "full", true}));

    VectorClock vector;
    vector.set(sender, 12);
    const auto carrying = [&](LockMessage message) {
        const auto only =
            std::make_shared<const Message>(Message{LamportTime{18}, Token{6}, vector, message});
        return written(Segment{sender, {Member{1}, 377}, 4, 5, {only}});
    };
    CHECK(carrying({Verb::request, {"x", its_stamp}}) == segment({request()}));
    CHECK(carrying({Verb::reclaim,
                    {"x", its_stamp, Mode::shared, true, its_stamp},
                    std::vector{its_stamp},
                    true,
                    Ticket{its_stamp, {LamportTime{19}, sender}, Token{7}, 8}}) ==
          segment({{1, 10, {"x", at(17), 1, true, at(17)}, at(17), true, {at(17), at(19), 7, 8}}}));
}

TEST_CASE("fields that a later release adds at the end of any list are ignored") {
    const OrderedJson longer{1,       0,     {"x", at(17), 0, false, nullptr, nullptr, nullptr, "later"},
                             nullptr, false, nullptr,
                             false,   false, {1, 2.5}};
    OrderedJson message = segment({longer});
    message["peer"][4].push_back("later");
    message["peer"].push_back("later");
    CHECK(spelt(frame_in(message)) == spelt(frame_in(segment({request()}))));
}

TEST_CASE("an unknown kind or verb costs a segment only that message") {
    const OrderedJson unknown_kind{99, "later"};
    const OrderedJson unknown_verb{1, 99, {"x", at(17), 0}};
    const OrderedJson unknown_mode{1, 0, {"x", at(17), 99}};
    CHECK(kinds_in(segment({unknown_kind, request(), unknown_verb, unknown_mode, request()})) ==
          std::vector<std::string_view>{"UNKNOWN", "LOCK", "UNKNOWN", "UNKNOWN", "LOCK"});
}

TEST_CASE("a frame of an unknown kind is no junk") {
    CHECK(std::holds_alternative<UnknownMessage>(decoded(frame({99, "later"}))));
    CHECK(std::holds_alternative<UnknownMessage>(decoded({{"v", 2}, {"peer", {99, "later"}}})));
}

TEST_CASE("a segment is written again with all that was unknown in it") {
    const OrderedJson message =
        segment({request(),
                 GENERATE(OrderedJson{99, "later"}, OrderedJson{1, 99, {"x", at(17), 0}},
                          OrderedJson{1, 0, {"x", at(17), 0, false, nullptr, nullptr, nullptr, "later"}})});
    CHECK(written(frame_in(message)) == message);
}

TEST_CASE("a node's message with a missing or wrong field is junk") {
    const auto bytes = [](std::size_t count, std::uint8_t each) {
        return OrderedJson::binary(std::vector(count, each));
    };
    constexpr std::size_t too_many = std::size_t{17} * 1'025;
    CHECK(complaint(segment({{1, 0, {"x", at(17)}}})) == "the list is too short");
    CHECK(complaint(segment({{1, "REQUEST", {"x", at(17), 0}}})) == "expected a whole number");
    CHECK(mentions(complaint({{"peer", segment({})["peer"]}, {"v", 2}}), "must start with 'v'"));
    CHECK(mentions(complaint(frame({3, bytes(8, 1), 5, 6})), "cut short"));
    CHECK(mentions(complaint(frame({3, incarnation(64, 1), 5, 6})), "out of range"));
    CHECK(complaint(segment({request()}, bytes(17, 1))).empty());
    CHECK(mentions(complaint(segment({request()}, bytes(16, 1))), "cut short"));
    CHECK(mentions(complaint(segment({request()}, bytes(too_many, 1))), "too long"));
    CHECK(mentions(complaint(segment({request()}, bytes(17, 64))), "out of range"));

    const auto reply = [&](const OrderedJson& about, const OrderedJson& noted) {
        return complaint(segment({{1, 1, {"x", about, 0}, noted}}));
    };
    CHECK(reply(at(17), bytes(34, 1)).empty());
    CHECK(mentions(reply(bytes(0, 1), at(17)), "cut short"));
    CHECK(mentions(reply(bytes(34, 1), at(17)), "too long"));
    CHECK(mentions(reply(bytes(17, 64), at(17)), "out of range"));
    CHECK(mentions(reply(at(17), bytes(33, 1)), "cut short"));
    CHECK(mentions(reply(at(17), bytes(too_many, 1)), "too long"));
}

TEST_CASE("what a node of version 1 sent is refused by its version") {
    const std::string name = GENERATE("introduce", "frame-as-map", "frame-as-list");
    const std::string bytes = contents(RAA_SAMPLES "/node-messages-1/" + name);
    CHECK(refusal<codec::OtherVersion>([&] { codec::decode_inbound(bytes); }) ==
          "it is of version 1, and this raa reads version 2");
}
