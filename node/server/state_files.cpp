#include "node/server/state_files.hpp"

#include <sys/stat.h>

namespace raa::server {

// A link is refused, since SQLite would keep the log beside its target.
std::optional<std::string> read_start(const std::string& path, std::size_t most) {
    const Descriptor file{open(path.c_str(), O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC)};
    if (!file && errno == ENOENT) return std::nullopt;
    struct stat found {};
    if (!file || fstat(file.get(), &found) != 0) throw cannot("read", path);
    std::string bytes(std::min(most, static_cast<std::size_t>(found.st_size)), '\0');
    const ssize_t count = read(file.get(), bytes.data(), bytes.size());
    if (count < 0) throw cannot("read", path);
    bytes.resize(static_cast<std::size_t>(count));
    return bytes;
}

}  // namespace raa::server
