// A history file is a header and then records and marks, each in a frame of its own. A reader finds the next
// frame after any damage, so a torn write loses only itself.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <variant>

#include "common/protocol/history.hpp"

namespace raa::codec {

inline constexpr std::uint32_t history_version = 2;
inline constexpr std::size_t longest_history_frame = 32 * limits::kib;

std::string history_header();
// Throws OtherVersion if a file that starts so is of a later release.
void check_history_header(std::string_view start);

// Ends the newer file of a node that has stopped with everything written.
std::string history_seal();

// Says where the records from before `time` are: some are lost, or else all are in the older file.
struct HistoryMark {
    WallTime time;
    bool lost{};

    static void fields(auto& self, auto& field) {
        field("before_us", self.time);
        field("lost", self.lost);
    }
};
struct HistoryDamage {};  // bytes that are no frame
using HistoryEntry = std::variant<HoldRecord, HistoryMark, HistoryDamage>;

void append(std::string& file, const HoldRecord& record);
void append(std::string& file, const HistoryMark& mark);
// Takes the next entry off the front. With none, it leaves only what more bytes could complete, and nothing
// if these are the file's `last`.
std::optional<HistoryEntry> take_entry(std::string_view& bytes, bool last);

}  // namespace raa::codec
