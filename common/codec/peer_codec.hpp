// The encoding of everything that nodes send each other. Only the codec includes this.
//
// A struct is a list of its fields in their order, an enum is its value's number, and a variant is a list
// of its alternative's number and fields. So all those orders are part of the protocol: add only to the end
// of each. docs/design/formats.md says what a node does with additions that it does not know.
#pragma once

#include "common/codec/codec.hpp"
#include "common/codec/msgpack.hpp"

namespace raa::codec {

void pack_peer_message(Packer& out, const PeerMessage& message);
void read_peer_message(Value in, Inbound& message);

}  // namespace raa::codec
