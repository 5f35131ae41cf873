// The files of a state directory, which StateDirectory and HistoryStore write.
#pragma once

#include <string_view>

#include "common/net/descriptor.hpp"

namespace raa::server {

inline constexpr const char* state_name = "state";
inline constexpr const char* draft_name = "draft";
inline constexpr const char* history_name = "history";
inline constexpr const char* old_history_name = "history.old";
inline constexpr std::string_view checkpoint_prefix = "checkpoint-";
inline constexpr mode_t file_mode = 0600;

inline bool write_all(const Descriptor& file, std::string_view bytes) {
    while (!bytes.empty()) {
        const ssize_t count = write(file.get(), bytes.data(), bytes.size());
        if (count < 0) return false;
        bytes.remove_prefix(static_cast<std::size_t>(count));
    }
    return true;
}

}  // namespace raa::server
