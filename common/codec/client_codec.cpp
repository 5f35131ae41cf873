// Messages on a client socket: a length, then a map with a `type` and that type's fields.
#include <endian.h>
#include <fmt/format.h>

#include <cstring>

#include "common/codec/schema.hpp"

namespace raa::codec {
namespace {

using Length = std::uint32_t;

template <class Message>
void append_framed(std::string& stream, const Message& message) {
    const std::size_t start = stream.size();
    stream.append(sizeof(Length), '\0');
    Packer out{stream};
    pack_map(out, [&](auto& field) { field("type", message); });
    const Length length = htobe32(static_cast<Length>(stream.size() - start - sizeof(Length)));
    std::memcpy(&stream[start], &length, sizeof length);
}

template <class Message>
std::optional<Message> take_framed(std::string_view& stream, std::size_t limit) {
    Length length = 0;
    if (stream.size() < sizeof length) return std::nullopt;
    std::memcpy(&length, stream.data(), sizeof length);
    length = be32toh(length);
    if (length > limit) {
        throw Malformed{fmt::format("it claims {} bytes, and the limit is {}", length, limit)};
    }
    if (stream.size() - sizeof length < length) return std::nullopt;

    Message message;
    unpack(stream.substr(sizeof length, length), [&](Value root) { FieldReader{root}("type", message); });
    stream.remove_prefix(sizeof length + length);
    return message;
}

}  // namespace

void append(std::string& stream, const call::Request& request) {
    append_framed(stream, request);
}

void append(std::string& stream, const call::Reply& reply) {
    append_framed(stream, reply);
}

std::optional<call::Request> take_request(std::string_view& stream) {
    return take_framed<call::Request>(stream, limits::request_bytes);
}

std::optional<call::Reply> take_reply(std::string_view& stream) {
    return take_framed<call::Reply>(stream, limits::message_bytes);
}

}  // namespace raa::codec
