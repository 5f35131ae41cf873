// A history file is a header and then records, each in a frame of its own. A reader finds the next frame
// after any damage, so a torn write loses only itself.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "common/protocol/history.hpp"

namespace raa::codec {

inline constexpr std::uint32_t history_version = 1;
inline constexpr std::size_t longest_history_frame = 32 * limits::kib;

std::string history_header();
// Throws OtherVersion if a file that starts so is of a later release.
void check_history_header(std::string_view start);

void append(std::string& file, const HoldRecord& record);
// Takes the next sound record off the front, with whatever lies before it. With none, it leaves only what
// more bytes could complete, and nothing if these are the file's `last`.
std::optional<HoldRecord> take_record(std::string_view& bytes, bool last);

}  // namespace raa::codec
