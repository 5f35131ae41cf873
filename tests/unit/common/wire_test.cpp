#include <nlohmann/json.hpp>

#include "common/text/text.hpp"
#include "tests/unit/common/arbitrary.hpp"

using namespace raa;
using namespace raa::test;
using Json = nlohmann::json;  // another reader and writer of msgpack than the one under test

namespace {

std::string packed(const Json& value) {
    std::string bytes;
    Json::to_msgpack(value, bytes);
    return bytes;
}

std::string framed(const std::string& body) {
    std::string bytes;
    for (const unsigned shift : {24U, 16U, 8U, 0U}) bytes += static_cast<char>(body.size() >> shift);
    return bytes + body;
}

// Each kind of message behind one interface: a random one, as bytes and spelt out, and its decoder.
struct Sample {
    std::string bytes;
    std::string spelling;
};
struct Codec {
    std::string_view name;
    std::function<Sample(Dice&)> sample;
    std::function<std::string(const std::string&)> decode;
};

template <class Message>
Sample sample_of(Dice& dice) {
    auto message = Fill{dice}.make<Message>();
    if constexpr (requires { message.agreement; }) {
        const Agreement agreement{{.size = 2}, {{"a", 1}, {"b", 1}}};
        if constexpr (std::same_as<Message, LocalState>) message.by.member = Member{1};
        message.agreement = agreement;
        MemberList list = MemberList::of(agreement);
        list.epoch = Epoch{1};
        if (message.list) message.list = list;
        if constexpr (std::same_as<Message, StoredState>) {
            if (message.promise && message.promise->vote) message.promise->vote->list = list;
        }
    }
    if constexpr (requires(std::string stream) { codec::append(stream, message); }) {
        std::string stream;
        codec::append(stream, message);
        return {stream.substr(4), spelt(message)};
    } else {
        return {codec::encode(message), spelt(message)};
    }
}

template <class Message, class Decoded>
Codec codec(std::string_view name, Decoded (*decode)(std::string_view)) {
    return {name, sample_of<Message>, [decode](const std::string& bytes) { return spelt(decode(bytes)); }};
}

template <class Message>
Codec codec(std::string_view name, std::optional<Message> (*take)(std::string_view&)) {
    return {name, sample_of<Message>, [take](const std::string& body) {
                const std::string bytes = framed(body);
                std::string_view stream = bytes;
                return spelt(take(stream).value());
            }};
}

template <class Message>
Codec inbound_codec(std::string_view name) {
    return {name, sample_of<Message>, [](const std::string& bytes) {
                const codec::Inbound inbound = codec::decode_inbound(bytes).at(0);
                const auto* message = std::get_if<Message>(&inbound);
                return message == nullptr ? "of another kind" : spelt(*message);
            }};
}

std::vector<Codec> network_codecs() {
    return {inbound_codec<PeerMessage>("peer"), inbound_codec<Query>("query"),
            codec<Answer>("answer", codec::decode_answer),
            codec<Publication>("bulletin", codec::decode_publication)};
}

std::vector<Codec> file_codecs() {
    return {codec<StoredState>("state", codec::decode_state),
            codec<LocalState>("checkpoint", codec::decode_checkpoint)};
}

std::vector<Codec> all_codecs() {
    std::vector<Codec> all{codec("request", codec::take_request), codec("reply", codec::take_reply)};
    for (const auto& more : {network_codecs(), file_codecs()})
        all.insert(all.end(), more.begin(), more.end());
    return all;
}

void for_each_sample(const std::vector<Codec>& codecs, int rounds,
                     const std::function<void(Dice&, const Codec&, const Sample&)>& property) {
    for (const Codec& codec : codecs) {
        CAPTURE(codec.name);
        for_all(rounds, [&](Dice& dice) { property(dice, codec, codec.sample(dice)); });
    }
}

std::string complaint(const Codec& codec, const std::string& bytes) {
    return refusal<codec::Malformed>([&] { codec.decode(bytes); });
}

std::string complaint(const std::string& inbound) {
    return complaint(network_codecs().front(), inbound);
}

void add_unknown_fields(Json& value) {
    if (!value.is_structured()) return;
    for (const auto& field : value.items()) {
        if (field.key() != "messages") add_unknown_fields(field.value());  // its keys are data
    }
    if (value.is_object()) value["from a later release"] = {1, 2.5, "three", nullptr, Json::object()};
}

Json fetch() {
    return {{"v", 1}, {"type", "FETCH"}, {"incarnation", {2, 7}}, {"from", 5}};
}

std::string fetch_with(const std::string& key, const Json& value) {
    Json message = fetch();
    message[key] = value;
    return packed(message);
}

}  // namespace

TEST_CASE("every message and file reads back as it was written") {
    for_each_sample(all_codecs(), 400, [](Dice&, const Codec& codec, const Sample& sample) {
        REQUIRE(codec.decode(sample.bytes) == sample.spelling);
    });
}

TEST_CASE("unknown fields, and the order of fields, change nothing") {
    std::vector<Codec> by_name = all_codecs();
    std::erase_if(by_name,
                  [](const Codec& codec) { return codec.name == "peer"; });  // see peer_codec_test.cpp
    for_each_sample(by_name, 100, [](Dice&, const Codec& codec, const Sample& sample) {
        Json message = Json::from_msgpack(sample.bytes);  // which sorts the keys
        add_unknown_fields(message);
        REQUIRE(codec.decode(packed(message)) == sample.spelling);
    });
}

TEST_CASE("a message that is cut short or runs on is refused") {
    for_each_sample(all_codecs(), 100, [](Dice& dice, const Codec& codec, const Sample& sample) {
        REQUIRE(!complaint(codec, sample.bytes.substr(0, dice.below(sample.bytes.size()))).empty());
        // To a node, what follows is another message.
        REQUIRE(
            mentions(complaint(codec, sample.bytes + '\0'), codec.name == "peer" ? "list" : "bytes follow"));
    });
}

TEST_CASE("damage raises nothing but Malformed, with a printable text") {
    for_each_sample(all_codecs(), 300, [](Dice& dice, const Codec& codec, const Sample& sample) {
        std::string bytes = sample.bytes;
        const std::string noise = dice.bytes(2);
        bytes.replace(dice.below(bytes.size()), noise.size(), noise);
        const std::string text = complaint(codec, bytes);
        REQUIRE(is_utf8(text));
        REQUIRE(std::ranges::none_of(text, [](unsigned char byte) { return byte < ' '; }));
    });
}

TEST_CASE("a file with one changed bit is refused") {
    for_each_sample(file_codecs(), 500, [](Dice& dice, const Codec& codec, const Sample& sample) {
        std::string bytes = sample.bytes;
        char& byte = bytes[dice.below(bytes.size())];
        byte = static_cast<char>(byte ^ (1 << dice.below(8)));
        // One bit tells msgpack's signed integers from its unsigned ones, and leaves the value as it was.
        if (complaint(codec, bytes).empty()) REQUIRE(codec.decode(bytes) == sample.spelling);
    });
}

TEST_CASE("another version is refused by its number") {
    const auto refuses = [](const char* key) {
        return [key](Dice&, const Codec& codec, const Sample& sample) {
            Json message = Json::from_msgpack(sample.bytes);
            message[key] = 99;
            REQUIRE(
                mentions(refusal<codec::OtherVersion>([&] { codec.decode(packed(message)); }), "version 99"));
        };
    };
    for_each_sample(network_codecs(), 5, refuses("v"));
    for_each_sample(file_codecs(), 5, refuses("version"));
}

TEST_CASE("a file of the other kind, or with an impossible group, is refused") {
    const std::string state = codec::encode(StoredState{.address = {"a", 1}});
    CHECK(mentions(complaint(file_codecs()[1], state), "no raa-checkpoint file"));
    const Agreement unsorted{{.size = 2}, {{"b", 1}, {"a", 1}}};
    CHECK(
        mentions(complaint(file_codecs()[0], codec::encode(StoredState{{"a", 1}, unsorted})), "member list"));
    const LocalState stranger{.agreement = {{.size = 1}, {{"a", 1}}}, .by = {Member{1}}};
    CHECK(mentions(complaint(file_codecs()[1], codec::encode(stranger)), "no member"));
}

TEST_CASE("a wrong field is named") {
    CHECK(complaint(packed(fetch())).empty());
    CHECK(complaint(fetch_with("from", nullptr)) == "the field 'from' is missing");
    CHECK(complaint(fetch_with("from", "5")) == "in 'from', expected a whole number");
    CHECK(complaint(fetch_with("from", -1)) == "in 'from', expected a whole number");
    CHECK(complaint(fetch_with("incarnation", {64, 7})) == "in 'incarnation', 64 is above 63");
    CHECK(complaint(fetch_with("type", "\x1b")) == "'\\x1b' is not a word of the protocol");
    CHECK(complaint(fetch_with("type", "\xff")) == "the text is not UTF-8");
}

TEST_CASE("nesting and lists are read up to their limits, and no further") {
    Json nest = Json::array({0});
    for (std::size_t depth = 2; depth < limits::nesting; ++depth) nest = Json::array({nest});
    CHECK(complaint(fetch_with("extra", nest)).empty());
    CHECK(mentions(complaint(fetch_with("extra", Json::array({nest}))), "nested more than 16 deep"));

    CHECK(complaint(fetch_with("extra", std::vector<int>(limits::list_items))).empty());
    CHECK(mentions(complaint(fetch_with("extra", std::vector<int>(limits::list_items + 1))), "limits"));
    for (const char header : {'\xdd', '\xdf', '\xdb', '\xc6', '\xc9'}) {
        CHECK(mentions(complaint(header + std::string(5, '\xff')), "limits"));
    }
}

TEST_CASE("many short lists cannot add up to more values than the limit") {
    const auto lists_of_nils = [](std::size_t lists) {
        std::string bytes = fetch_with("z", 0);
        bytes.back() = static_cast<char>(0x90 + lists);
        for (std::size_t i = 0; i < lists; ++i) bytes += "\xdc\xff\xff" + std::string(0xffff, '\xc0');
        return bytes;
    };
    CHECK(complaint(lists_of_nils(7)).empty());
    for (const Codec& codec : network_codecs())
        CHECK(mentions(complaint(codec, lists_of_nils(9)), "more than 524288 values"));
}

TEST_CASE("the longest HELLO is within the limits on values and bytes") {
    const Stamp stamp{LamportTime{limits::checkpoint_time}, {Member{}, UINT64_MAX}};
    const std::string name(limits::name_bytes, 'x');
    PeerHello hello{std::vector<LockRequest>(limits::requests_per_node, {name, stamp, {}, false, stamp}),
                    std::vector<Ownership>(limits::eventcounts_at_worst, {name, Member{}})};
    hello.holds.insert(hello.holds.end(), limits::retained_locks, {name, stamp});
    Segment segment;
    segment.messages.push_back(std::make_shared<const Message>(Message{.payload = std::move(hello)}));
    const std::string bytes = codec::encode(PeerMessage{Frame{.body = std::move(segment)}});
    CHECK(bytes.size() < limits::message_bytes);
    CHECK(complaint(bytes).empty());
}

TEST_CASE("the longest state file can be read again") {
    const std::string name(limits::name_bytes, 'x');
    const Address address{std::string(253, 'h'), 65'535};
    const std::vector<Receipt> receipts(
        limits::eventcount_callers,
        {{UINT64_MAX, UINT64_MAX, WallTime{Duration{std::int64_t{1} << 58U}}}, INT64_MAX});
    StoredState state{.address = address, .receipts = receipts};
    state.eventcounts.assign(limits::eventcounts_at_worst, {name, address, INT64_MAX});
    state.bequest = {.values = {limits::eventcounts_at_worst, {name, INT64_MAX}}, .receipts = receipts};
    state.records.emplace(4'096, Record{name, name, Token{std::int64_t{1} << 58U}, Run{}});
    const std::string bytes = codec::encode(state);
    CHECK(bytes.size() < limits::message_bytes);
    CHECK(codec::decode_state(bytes).eventcounts.size() == limits::eventcounts_at_worst);
}

TEST_CASE("a client's stream gives the same requests however it is cut into reads") {
    for_all(100, [](Dice& dice) {
        const auto requests = Fill{dice}.make<std::vector<call::Request>>();
        std::string unread;
        for (const call::Request& request : requests) codec::append(unread, request);

        std::vector<call::Request> taken;
        std::string buffer;
        while (!unread.empty()) {
            const std::size_t count = 1 + dice.up_to(100);
            buffer += unread.substr(0, count);
            unread.erase(0, count);
            std::string_view stream = buffer;
            while (const auto request = codec::take_request(stream)) taken.push_back(*request);
            buffer = std::string{stream};
        }
        REQUIRE(buffer.empty());
        REQUIRE(spelt(taken) == spelt(requests));
    });
}

TEST_CASE("a request that is too long is refused from its length alone") {
    const auto take_header_of = [](std::size_t size) {
        const std::string header = framed(std::string(size, 'x')).substr(0, 4);
        std::string_view stream = header;
        return codec::take_request(stream);
    };
    CHECK_FALSE(take_header_of(limits::request_bytes).has_value());
    CHECK_THROWS_AS(take_header_of(limits::request_bytes + 1), codec::Malformed);
}
