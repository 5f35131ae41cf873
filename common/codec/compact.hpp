// The compact form of the frames that every entry and every round sends. Only the codec includes this.
//
// A struct is a list of its `fields` in their order, so that order is part of the protocol, as is that of an
// enum's values and of a variant's alternatives. Add only to the end of each, and so nothing to LockRequest,
// whose fields stand in the middle of a LockMessage.
#pragma once

#include "common/codec/msgpack.hpp"
#include "common/protocol/peer.hpp"

namespace raa::codec {

// A PING, a PONG, or a segment with only messages about locks.
bool has_compact_form(const Frame& frame);

void pack_compact(Packer& out, const Frame& frame);
void read_compact(Value in, Frame& frame);

}  // namespace raa::codec
