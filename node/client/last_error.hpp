// The text of raa_last_error().
//
// A C program asks on the thread whose call has failed. Go and Node.js may ask on any other, which has no
// failure of its own, or only one that has been read. Such a thread gets the program's latest unread one.
#pragma once

#include <string_view>

namespace raa {

void note_error(std::string_view text) noexcept;
const char* last_error() noexcept;

}  // namespace raa
