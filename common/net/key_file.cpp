#include "common/net/key_file.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>

#include <array>

#include "common/error.hpp"
#include "common/net/descriptor.hpp"
#include "common/text/text.hpp"

namespace raa::net {
namespace {

ExitCode code_for(int error) {
    return error == EACCES || error == EPERM ? ExitCode::denied : ExitCode::usage;
}

}  // namespace

KeyFile read_key_file(const std::string& path, std::string_view what, std::string_view advice,
                      std::size_t longest, Readers readers) {
    const auto unreadable = [&](int error) {
        return Failure{code_for(error), fmt::format("cannot read the {} {}: {}; {}", what, quote(path),
                                                    error_text(error), advice)};
    };
    const Descriptor file{open(path.c_str(), O_RDONLY | O_CLOEXEC)};
    struct stat status {};
    if (!file || fstat(file.get(), &status) != 0) throw unreadable(errno);
    const mode_t too_open = status.st_mode & (readers == Readers::trusted ? S_IROTH | S_IWOTH : S_IWOTH);
    if (S_ISREG(status.st_mode) && too_open != 0) {
        throw Failure{
            ExitCode::denied,
            fmt::format(
                "every user of this host can {} the {} {}; run `chmod {}` on it, or mount it with mode 0440",
                (too_open & S_IROTH) != 0 ? "read" : "change", what, quote(path),
                readers == Readers::trusted ? "o-rw" : "o-w")};
    }
    KeyFile found;
    std::array<char, 4096> bytes{};
    while (!found.too_long) {
        const ssize_t count = read(file.get(), bytes.data(), bytes.size());
        if (count < 0) throw unreadable(errno);
        if (count == 0) break;
        found.text.append(bytes.data(), static_cast<std::size_t>(count));
        found.too_long = found.text.size() > longest;
    }
    found.text = std::string{without_byte_order_mark(found.text)};
    return found;
}

void write_key_file(const std::string& path, std::string_view text) {
    constexpr mode_t owner_only = 0600;
    const Descriptor file{open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, owner_only)};
    if (!file) {
        const int error = errno;
        throw Failure{
            code_for(error),
            error == EEXIST
                ? fmt::format("{} exists, and a secret is never overwritten; name a new file", quote(path))
                : fmt::format("cannot create {}: {}; name a file in a directory that you can write to",
                              quote(path), error_text(error))};
    }
    if (fchmod(file.get(), owner_only) != 0 ||
        write(file.get(), text.data(), text.size()) != std::ssize(text) || fsync(file.get()) != 0) {
        const std::string why = error_text();
        unlink(path.c_str());
        throw Failure{ExitCode::io,
                      fmt::format("cannot write {}: {}; free some space and try again", quote(path), why)};
    }
}

}  // namespace raa::net
