// What is in a state directory. A state or a checkpoint is a map of `format`, `version`, `crc32` and `body`.
// One changed bit in a token ceiling would still parse, hence the checksum.
#include <fmt/format.h>
#include <zlib.h>

#include "common/codec/schema.hpp"
#include "common/protocol/registers.hpp"

namespace raa::codec {
namespace {

template <class Contents>
std::string encode_file(const Contents& contents) {
    const std::string body = encode_row(contents);
    std::string bytes;
    Packer out{bytes};
    out.map(4);
    out.text("format");
    out.text(Contents::format);
    out.text("version");
    out.natural(contents.version());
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
        if (version == 0 || version > Contents::latest_version)
            throw OtherVersion{version, Contents::latest_version};

        std::uint64_t expected = 0;
        field("crc32", expected);
        std::size_t next = 0;
        const std::optional<Value> body = root.find("body", next);
        if (!body) refuse_missing("body");
        if (checksum(body->binary()) != expected) throw Malformed{"its checksum does not match"};
        decode_row(body->binary(), contents);
    });
    return contents;
}

void check(const Agreement& agreement, const std::optional<MemberList>& list) {
    if (!agreement.well_formed() || (list && !(list->well_formed() && list->founders == agreement.members)))
        throw Malformed{"its member list does not fit its settings"};
}

}  // namespace

std::uint32_t checksum(std::string_view bytes, std::uint32_t before) {
    return static_cast<std::uint32_t>(
        crc32_z(before, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size()));
}

template <class Row>
std::string encode_row(const Row& row) {
    std::string bytes;
    Packer out{bytes};
    pack(out, row);
    return bytes;
}

template <class Row>
void decode_row(std::string_view bytes, Row& row) {
    unpack(
        bytes, [&](Value root) { read(root, row); }, Bulk::by_size);
}

template std::string encode_row(const Register&);
template void decode_row(std::string_view, Register&);
template std::string encode_row(const StoredEventcount&);
template void decode_row(std::string_view, StoredEventcount&);
template std::string encode_row(const Receipt&);
template void decode_row(std::string_view, Receipt&);
template std::string encode_row(const StoredTotals&);
template void decode_row(std::string_view, StoredTotals&);

std::string encode(const StoredState& state) {
    return encode_file(state);
}

std::string encode(const LocalState& state) {
    return encode_file(state);
}

StoredState decode_state(std::string_view bytes) {
    auto state = decode_file<StoredState>(bytes);
    if (state.agreement || state.list) check(state.agreement.value_or(Agreement{}), state.list);
    if (state.promise && state.promise->vote && !state.promise->vote->list.well_formed())
        throw Malformed{"it has a vote for an impossible list of members"};
    return state;
}

LocalState decode_checkpoint(std::string_view bytes) {
    auto state = decode_file<LocalState>(bytes);
    check(state.agreement, state.list);
    if (!state.members().contains(state.by.member)) throw Malformed{"its writer is no member"};
    return state;
}

}  // namespace raa::codec
