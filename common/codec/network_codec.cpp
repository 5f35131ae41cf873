// Messages on ZeroMQ sockets: a map with the protocol's version `v`, a `type`, and that type's fields.
#include "common/codec/compact.hpp"
#include "common/codec/schema.hpp"

namespace raa::codec {
namespace {

template <class Message>
struct Versioned {
    const Message* message;

    static void fields(const Versioned& self, auto& field) {
        field("v", protocol_version);
        field("type", *self.message);
    }
};

std::string packed(const auto& write) {
    constexpr std::size_t usual_size = 512;
    std::string bytes;
    bytes.reserve(usual_size);
    Packer out{bytes};
    write(out);
    return bytes;
}

template <class Message>
std::string encode_versioned(const Message& message) {
    return packed([&](Packer& out) { pack(out, Versioned<Message>{&message}); });
}

template <class Message>
Message decode_versioned(std::string_view bytes, Bulk bulk = Bulk::bounded) {
    Message message;
    const auto read_root = [&](Value root) {
        if constexpr (std::same_as<Message, Inbound>) {
            if (root.is_list()) return read_compact(root, message.template emplace<Frame>());
        }
        FieldReader field{root};
        std::uint64_t version = 0;
        field("v", version);
        if (version != protocol_version) throw OtherVersion{version, protocol_version};
        field("type", message);
    };
    unpack(bytes, read_root, bulk);
    return message;
}

}  // namespace

std::string encode(const PeerMessage& message) {
    return encode_versioned(message);
}

std::string encode_compact(const PeerMessage& message) {
    const auto* frame = std::get_if<Frame>(&message);
    if (frame == nullptr || !has_compact_form(*frame)) return encode(message);
    return packed([&](Packer& out) { pack_compact(out, *frame); });
}

std::string encode(const Query& query) {
    return encode_versioned(query);
}

std::string encode(const Answer& answer) {
    return encode_versioned(answer);
}

std::string encode(const Publication& publication) {
    return encode_versioned(publication);
}

Inbound decode_inbound(std::string_view bytes) {
    return decode_versioned<Inbound>(bytes);
}

Answer decode_answer(std::string_view bytes) {
    return decode_versioned<Answer>(bytes, Bulk::by_size);
}

Publication decode_publication(std::string_view bytes) {
    return decode_versioned<Publication>(bytes);
}

}  // namespace raa::codec
