// Files in a state directory: a map of `format`, `version`, `crc32` and `body`. One changed bit in a token
// ceiling would still parse, hence the checksum.
#include <fmt/format.h>
#include <zlib.h>

#include "common/codec/schema.hpp"

namespace raa::codec {
namespace {

std::uint64_t checksum(std::string_view body) {
    return crc32_z(0, reinterpret_cast<const Bytef*>(body.data()), body.size());
}

template <class Contents>
std::string encode_file(const Contents& contents) {
    std::string body;
    Packer inner{body};
    pack(inner, contents);

    std::string bytes;
    Packer out{bytes};
    out.map(4);
    out.text("format");
    out.text(Contents::format);
    out.text("version");
    out.natural(Contents::version);
    out.text("crc32");
    out.natural(checksum(body));
    out.text("body");
    out.binary(body);
    return bytes;
}

template <class Contents>
Contents decode_file(std::string_view bytes) {
    Contents contents;
    unpack(bytes, [&](Value root) {
        FieldReader field{root};
        std::string format;
        field("format", format);
        if (format != Contents::format) throw Malformed{fmt::format("it is no {} file", Contents::format)};
        std::uint64_t version = 0;
        field("version", version);
        if (version != Contents::version) throw OtherVersion{version, Contents::version};

        std::uint64_t expected = 0;
        field("crc32", expected);
        std::size_t next = 0;
        const std::optional<Value> body = root.find("body", next);
        if (!body) refuse_missing("body");
        if (checksum(body->binary()) != expected) throw Malformed{"its checksum does not match"};
        unpack(
            body->binary(), [&](Value inner) { read(inner, contents); }, Bulk::by_size);
    });
    return contents;
}

void check(const Agreement& agreement) {
    if (!agreement.well_formed()) throw Malformed{"its member list does not fit its settings"};
}

}  // namespace

std::string encode(const StoredState& state) {
    return encode_file(state);
}

std::string encode(const LocalState& state) {
    return encode_file(state);
}

StoredState decode_state(std::string_view bytes) {
    auto state = decode_file<StoredState>(bytes);
    if (state.agreement) check(*state.agreement);
    return state;
}

LocalState decode_checkpoint(std::string_view bytes) {
    auto state = decode_file<LocalState>(bytes);
    check(state.agreement);
    if (raw(state.by.member) >= state.agreement.members.size()) throw Malformed{"its writer is no member"};
    return state;
}

}  // namespace raa::codec
