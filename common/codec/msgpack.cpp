#include "common/codec/msgpack.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <msgpack/null_visitor.hpp>
#include <msgpack/object.hpp>
#include <msgpack/pack.hpp>
#include <msgpack/unpack.hpp>
#include <span>

#include "common/codec/codec.hpp"
#include "common/limits.hpp"
#include "common/text/text.hpp"

namespace raa::codec {
namespace {

using Type = msgpack::type::object_type;

const msgpack::object& as_object(const void* object) {
    return *static_cast<const msgpack::object*>(object);
}

// Refusals are apart, so that the checks are small enough to be inlined.
[[noreturn, gnu::noinline]] void refuse(const char* why, const char* what = "") {
    throw Malformed{fmt::format("{}{}", why, what)};
}

[[noreturn, gnu::noinline]] void refuse_above(std::uint64_t value, std::uint64_t most) {
    throw Malformed{fmt::format("{} is above {}", value, most)};
}

inline const auto& expect(const void* object, Type type, const char* what) {
    if (as_object(object).type != type) refuse("expected ", what);
    return as_object(object).via;
}

std::span<const msgpack::object_kv> pairs_of(const void* object) {
    const auto& map = expect(object, Type::MAP, "a map").map;
    return {map.ptr, map.size};
}

std::uint32_t length(std::size_t size) {
    return static_cast<std::uint32_t>(size);
}

// Adds up what lists and maps claim to hold, and stores nothing.
struct ValueCounter : msgpack::null_visitor {
    bool start_array(std::size_t items) { return (count += items) <= most; }
    bool start_map(std::size_t pairs) { return start_array(2 * pairs); }

    std::size_t most{};
    std::size_t count{};
};

void check_bulk(std::string_view bytes, Bulk bulk) {
    ValueCounter counter;
    counter.most = std::max(limits::values, bulk == Bulk::by_size ? bytes.size() / 3 : 0);
    if (bytes.size() <= counter.most) return;
    msgpack::parse(bytes.data(), bytes.size(), counter);
    if (counter.count > counter.most) throw Malformed{fmt::format("more than {} values", counter.most)};
}

}  // namespace

void Packer::nil() {
    msgpack::packer{*this}.pack_nil();
}

void Packer::boolean(bool value) {
    msgpack::packer packer{*this};
    value ? packer.pack_true() : packer.pack_false();
}

void Packer::natural(std::uint64_t value) {
    msgpack::packer{*this}.pack_uint64(value);
}

void Packer::integer(std::int64_t value) {
    msgpack::packer{*this}.pack_int64(value);
}

void Packer::text(std::string_view value) {
    msgpack::packer{*this}.pack_str(length(value.size()));
    write(value.data(), value.size());
}

void Packer::binary(std::string_view value) {
    binary_header(value.size());
    write(value.data(), value.size());
}

void Packer::binary_header(std::size_t bytes) {
    msgpack::packer{*this}.pack_bin(length(bytes));
}

void Packer::array(std::size_t items) {
    msgpack::packer{*this}.pack_array(length(items));
}

void Packer::map(std::size_t pairs) {
    msgpack::packer{*this}.pack_map(length(pairs));
}

bool Value::is_nil() const {
    return as_object(object_).is_nil();
}

bool Value::is_list() const {
    return as_object(object_).type == Type::ARRAY;
}

bool Value::boolean() const {
    return expect(object_, Type::BOOLEAN, "true or false").boolean;
}

std::uint64_t Value::natural(std::uint64_t most) const {
    const std::uint64_t value = expect(object_, Type::POSITIVE_INTEGER, "a whole number").u64;
    if (value > most) refuse_above(value, most);
    return value;
}

std::int64_t Value::integer(std::int64_t least, std::int64_t most) const {
    if (as_object(object_).type != Type::NEGATIVE_INTEGER) {
        return static_cast<std::int64_t>(natural(static_cast<std::uint64_t>(most)));
    }
    const std::int64_t value = as_object(object_).via.i64;
    if (value < least) throw Malformed{fmt::format("{} is below {}", value, least)};
    return value;
}

std::string_view Value::text() const {
    const auto& str = expect(object_, Type::STR, "text").str;
    const std::string_view value{str.ptr, str.size};
    const bool ascii = std::ranges::all_of(value, [](unsigned char byte) { return byte < 0x80; });
    if (!ascii && !is_utf8(value)) refuse("the text is not UTF-8");
    return value;
}

std::string_view Value::binary() const {
    const auto& bin = expect(object_, Type::BIN, "bytes").bin;
    return {bin.ptr, bin.size};
}

List Value::list() const {
    const auto& array = expect(object_, Type::ARRAY, "a list").array;
    return {array.ptr, array.size, sizeof(msgpack::object)};
}

void List::refuse_index() {
    refuse("the list is too short");
}

std::size_t Value::pairs() const {
    return pairs_of(object_).size();
}

std::pair<Value, Value> Value::pair(std::size_t index) const {
    const msgpack::object_kv& pair = pairs_of(object_)[index];
    return {Value{&pair.key}, Value{&pair.val}};
}

std::optional<Value> Value::find(std::string_view key, std::size_t& next) const {
    const auto all = pairs_of(object_);
    for (std::size_t index = next; index < all.size(); ++index) {
        const auto& [name, value] = all[index];
        if (name.type != Type::STR || std::string_view{name.via.str.ptr, name.via.str.size} != key) continue;
        if (index == next) ++next;
        return value.is_nil() ? std::nullopt : std::optional{Value{&value}};
    }
    return std::nullopt;
}

std::string Value::packed() const {
    std::string bytes;
    Packer out{bytes};
    msgpack::pack(out, as_object(object_));
    return bytes;
}

void unpack(std::string_view bytes, const std::function<void(Value)>& use, Bulk bulk) {
    // msgpack allocates what a header claims, so five bytes could otherwise ask for 103 GB.
    const std::size_t items = std::min(bytes.size(), limits::list_items);
    const msgpack::unpack_limit limit{items,        items,        bytes.size(),
                                      bytes.size(), bytes.size(), limits::nesting};
    const auto in_place = [](Type, std::size_t, void*) { return true; };

    msgpack::zone zone;
    const bool several = bulk == Bulk::bundle && bytes.size() <= limits::bundle_bytes;
    std::size_t offset = 0;
    do {
        msgpack::object root;
        try {
            check_bulk(bytes, bulk);
            // Its first parser is a fifth faster than the later ones.
            root = msgpack::v1::unpack(zone, bytes.data(), bytes.size(), offset, in_place, nullptr, limit);
        } catch (const msgpack::depth_size_overflow&) {
            throw Malformed{fmt::format("it is nested more than {} deep", limits::nesting)};
        } catch (const std::exception& error) {
            throw Malformed{fmt::format("it is not msgpack within the limits ({})", error.what())};
        }
        if (offset != bytes.size() && !several) throw Malformed{"bytes follow the end of the message"};
        use(Value{&root});
        zone.clear();
    } while (offset < bytes.size());
}

}  // namespace raa::codec
