#include "common/codec/schema.hpp"

#include <fmt/format.h>

#include "common/text/text.hpp"

namespace raa::codec {

OtherVersion::OtherVersion(std::uint64_t theirs, std::uint64_t ours)
    : Malformed{fmt::format("it is of version {}, and this raa reads version {}", theirs, ours)},
      theirs_{theirs},
      ours_{ours} {}

void refuse_missing(std::string_view key) {
    throw Malformed{fmt::format("the field '{}' is missing", key)};
}

void refuse_unknown(Value word) {
    throw Malformed{fmt::format("{} is not a word of the protocol", quote(word.text()))};
}

void refuse_field(std::string_view key, const Malformed& fault) {
    throw Malformed{fmt::format("in '{}', {}", key, fault.what())};
}

Address read_address(std::string_view text) {
    try {
        return parse_address(text);
    } catch (const Failure&) {
        throw Malformed{fmt::format("{} is not an address", quote(text))};
    }
}

Incarnation read_incarnation(Value in) {
    Incarnation who;
    const List list = in.list();
    read(list[0], who.member);
    read(list[1], who.number);
    return who;
}

VectorClock read_vector(Value in) {
    const List list = in.list();
    if (list.size() > longest_vector) throw Malformed{"the vector clock is too long"};
    VectorClock vector;
    vector.reserve(list.size());
    for (std::size_t i = 0; i < list.size(); ++i) {
        const Value entry = list[i];
        vector.set(read_incarnation(entry), entry.list()[2].natural(largest_counter));
    }
    return vector;
}

}  // namespace raa::codec
