// History as a sequence of frames, each with a checksum. A reader finds the next frame after any damage.
// A row of the database has only records. A file of version 1 or 2 has a header, marks and a seal too.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <variant>

#include "common/protocol/history.hpp"

namespace raa::codec {

// In a file, this says where the records from before `time` are: some are lost, or else all are in the older
// file.
struct HistoryMark {
    WallTime time;
    bool lost{};

    static void fields(auto& self, auto& field) {
        field("before_us", self.time);
        field("lost", self.lost);
    }
};

// The frame of {"sealed": true}. It ends the newer file of a node that stopped with everything written.
inline constexpr std::string_view history_seal{"\xC1\0\0\0\x09\xE6\xFE\x98\xD2\x81\xA6sealed\xC3", 18};

struct HistoryDamage {};  // bytes that are no frame
using HistoryEntry = std::variant<HoldRecord, HistoryMark, HistoryDamage>;

// Starts every frame. It is never in UTF-8, so no user's text can spell one.
inline constexpr char frame_mark = '\xC1';

void append(std::string& frames, const HoldRecord& record);
// Takes the next entry off the front, or returns none at the end.
std::optional<HistoryEntry> take_entry(std::string_view& frames);

}  // namespace raa::codec
