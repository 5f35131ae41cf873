// The files of a state directory, and what their readers and writers share.
#pragma once

#include <fmt/format.h>

#include <string_view>

#include "common/codec/codec.hpp"
#include "common/error.hpp"
#include "common/net/descriptor.hpp"
#include "common/text/text.hpp"

namespace raa::server {

inline constexpr const char* state_name = "state";
inline constexpr const char* saves_name = "saves";
inline constexpr const char* draft_name = "draft";
inline constexpr const char* history_name = "history";
inline constexpr const char* history_draft_name = "history.draft";
inline constexpr const char* old_history_name = "history.old";
inline constexpr std::string_view checkpoint_prefix = "checkpoint-";
// SQLite keeps these beside a database, and gives them its mode.
inline constexpr const char* log_suffix = "-wal";
inline constexpr const char* index_suffix = "-shm";
inline constexpr mode_t file_mode = 0600;

inline Failure cannot(std::string_view verb, const std::string& path, const std::string& why = error_text()) {
    return {ExitCode::io, fmt::format("cannot {} {}: {}", verb, quote(path), why)};
}

// `way_out` is what the operator can do about damage.
inline Failure unreadable(const std::string& path, const codec::Malformed& fault, std::string_view way_out) {
    if (const auto* other = dynamic_cast<const codec::OtherVersion*>(&fault)) {
        return {
            ExitCode::damaged,
            fmt::format("{} has format version {}, and this raa reads up to version {}; run the newer raa "
                        "that wrote it",
                        quote(path), other->theirs(), other->ours())};
    }
    return {ExitCode::damaged, fmt::format("{} is damaged: {}; {}", quote(path), fault.what(), way_out)};
}

// The first `most` bytes of a file, or none if there is no such file. Throws Failure.
std::optional<std::string> read_start(const std::string& path, std::size_t most);

}  // namespace raa::server
