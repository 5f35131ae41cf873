// Messages on ZeroMQ sockets. Each is a map with the version `v` of its protocol, so that any release can
// name the version of any other. A node's message is under `peer`. A monitor's has a `type`, and that type's
// fields.
#include "common/codec/peer_codec.hpp"
#include "common/codec/schema.hpp"

namespace raa::codec {
namespace {

// {"v": 2, "peer": in msgpack. It is written and matched as bytes, which saves a fifth of a PING's decoding.
constexpr std::string_view node_header = "\x82\xa1v\x02\xa4peer";
static_assert(node_header[3] == node_protocol_version);

std::string packed(const auto& write) {
    constexpr std::size_t usual_size = 512;
    std::string bytes;
    bytes.reserve(usual_size);
    Packer out{bytes};
    write(out);
    return bytes;
}

std::string encode_versioned(const auto& message) {
    const auto list_fields = [&](auto& field) {
        field("v", monitor_protocol_version);
        field("type", message);
    };
    return packed([&](Packer& out) { pack_map(out, list_fields); });
}

void expect_version(FieldReader& field, std::uint64_t ours) {
    std::uint64_t theirs = 0;
    field("v", theirs);
    if (theirs != ours) throw OtherVersion{theirs, ours};
}

template <class Message>
Message read_versioned(Value root) {
    FieldReader field{root};
    expect_version(field, monitor_protocol_version);
    Message message;
    field("type", message);
    return message;
}

template <class Message>
Message decode_versioned(std::string_view bytes, Bulk bulk = Bulk::bounded) {
    Message message;
    unpack(
        bytes, [&](Value root) { message = read_versioned<Message>(root); }, bulk);
    return message;
}

// Nodes of version 1 sent bare lists, and maps that only their `type` tells from a monitor's.
bool is_of_first_version(Value root) {
    if (root.is_list()) return true;
    std::size_t first = 0;
    const std::optional<Value> type = root.find("type", first);
    return type && (type->text() == "FRAME" || type->text() == "INTRODUCE");
}

// What lacks `node_header` is a monitor's query, or is refused.
Query read_query(Value root) {
    if (is_of_first_version(root)) throw OtherVersion{1, node_protocol_version};
    if (std::size_t first = 0; root.find("peer", first)) {
        FieldReader field{root};
        expect_version(field, node_protocol_version);
        throw Malformed{"a node's message must start with 'v' and 'peer', in their shortest form"};
    }
    return read_versioned<Query>(root);
}

}  // namespace

std::string encode(const PeerMessage& message) {
    return packed([&](Packer& out) {
        out.write(node_header.data(), node_header.size());
        pack_peer_message(out, message);
    });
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

bool bundle(std::string& frame, std::string_view message) {
    if (frame.size() + message.size() > limits::bundle_bytes) return false;
    frame += message.substr(node_header.size());
    return true;
}

std::vector<Inbound> decode_inbound(std::string_view bytes) {
    std::vector<Inbound> messages;
    if (bytes.starts_with(node_header)) {
        unpack(
            bytes.substr(node_header.size()),
            [&](Value body) { read_peer_message(body, messages.emplace_back()); }, Bulk::bundle);
    } else {
        unpack(bytes, [&](Value root) { messages.emplace_back(read_query(root)); });
    }
    return messages;
}

Answer decode_answer(std::string_view bytes) {
    return decode_versioned<Answer>(bytes, Bulk::by_size);
}

Publication decode_publication(std::string_view bytes) {
    return decode_versioned<Publication>(bytes);
}

}  // namespace raa::codec
