// Tells whether a path still names the file that it did, as a cleaner or an operator may remove any.
#pragma once

#include <sys/stat.h>

#include <optional>
#include <string>

#include "common/net/descriptor.hpp"

namespace raa::server {

struct FileId {
    dev_t device{};
    ino_t inode{};
    bool operator==(const FileId&) const = default;
};

inline std::optional<FileId> id_of(const std::string& path) {
    struct stat found {};
    if (stat(path.c_str(), &found) != 0) return std::nullopt;
    return FileId{found.st_dev, found.st_ino};
}

inline FileId id_of(const Descriptor& file) {
    struct stat found {};
    fstat(file.get(), &found);
    return {found.st_dev, found.st_ino};
}

}  // namespace raa::server
