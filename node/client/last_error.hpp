// The text of raa_last_error().
//
// A C program asks on the thread whose call has failed. Go and Node.js move a program between threads, so
// they may ask on another. A thread that has no unread error of its own gets the program's latest unread one.
#pragma once

#include <string_view>

namespace raa {

void note_error(std::string_view text) noexcept;
const char* last_error() noexcept;

}  // namespace raa
