// Messages and files to bytes and back.
#pragma once

#include <stdexcept>
#include <string>
#include <string_view>

#include "common/protocol/client.hpp"
#include "common/protocol/monitoring.hpp"
#include "common/protocol/peer.hpp"
#include "common/protocol/stored.hpp"

namespace raa::codec {

// Nodes refuse each other unless they have the same version, so a new one means that all must stop at once.
// An addition that older nodes can safely ignore needs none.
inline constexpr std::uint32_t node_protocol_version = 2;
inline constexpr std::uint32_t monitor_protocol_version = 1;

// The only exception that decoding throws. Its text is printable, and reads after "...: ".
class Malformed : public std::runtime_error {
public:
    using std::runtime_error::runtime_error;
};

class OtherVersion : public Malformed {
public:
    OtherVersion(std::uint64_t theirs, std::uint64_t ours);
    [[nodiscard]] std::uint64_t theirs() const { return theirs_; }
    [[nodiscard]] std::uint64_t ours() const { return ours_; }

private:
    std::uint64_t theirs_;
    std::uint64_t ours_;
};

// What arrives at a node's ROUTER.
using Inbound = std::variant<UnknownMessage, PeerMessage, Query>;

std::string encode(const PeerMessage& message);
std::string encode(const Query& query);
std::string encode(const Answer& answer);
std::string encode(const Publication& publication);  // without the topic
// Adds a node's message, as encode() gave it, to earlier ones in `frame`. It returns false if that is full.
bool bundle(std::string& frame, std::string_view message);
std::vector<Inbound> decode_inbound(std::string_view bytes);  // at least one
Answer decode_answer(std::string_view bytes);
Publication decode_publication(std::string_view bytes);

// Adds the message, behind its length, to what is to be written to a client socket.
void append(std::string& stream, const call::Request& request);
void append(std::string& stream, const call::Reply& reply);

// Takes one message off the front of `stream`, if it has arrived whole. A length past the limit throws at
// once.
std::optional<call::Request> take_request(std::string_view& stream);
std::optional<call::Reply> take_reply(std::string_view& stream);

// CRC-32. `before` is that of the bytes which come before these.
std::uint32_t checksum(std::string_view bytes, std::uint32_t before = 0);

// The body of a row in the state's database: a Register, StoredEventcount, Receipt or StoredTotals.
template <class Row>
std::string encode_row(const Row& row);
template <class Row>
void decode_row(std::string_view bytes, Row& row);

// With format, version and checksum. A state is one row of the database, and was a file in earlier releases.
std::string encode(const StoredState& state);
std::string encode(const LocalState& state);
StoredState decode_state(std::string_view bytes);
LocalState decode_checkpoint(std::string_view bytes);

}  // namespace raa::codec
