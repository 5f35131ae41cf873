#pragma once

#include <fcntl.h>
#include <sys/resource.h>
#include <unistd.h>

#include <cerrno>
#include <string>
#include <system_error>
#include <utility>

namespace raa {

// Owns a file descriptor.
class Descriptor {
public:
    Descriptor() = default;
    explicit Descriptor(int number) : number_{number} {}
    Descriptor(Descriptor&& other) noexcept : number_{std::exchange(other.number_, -1)} {}
    Descriptor& operator=(Descriptor&& other) noexcept {
        std::swap(number_, other.number_);
        return *this;
    }
    ~Descriptor() {
        if (number_ >= 0) ::close(number_);
    }

    [[nodiscard]] int get() const { return number_; }
    [[nodiscard]] int release() { return std::exchange(number_, -1); }
    explicit operator bool() const { return number_ >= 0; }

private:
    int number_ = -1;
};

// A new descriptor takes the place of a closed standard stream. It would then get whatever the program
// prints, and be closed when the program reopens the stream.
inline Descriptor above_standard_streams(Descriptor made) {
    if (!made || made.get() > STDERR_FILENO) return made;
    return Descriptor{fcntl(made.get(), F_DUPFD_CLOEXEC, STDERR_FILENO + 1)};
}

inline std::size_t descriptor_limit() {
    rlimit files{};
    getrlimit(RLIMIT_NOFILE, &files);
    return files.rlim_cur;
}

inline std::string error_text(int error = errno) {
    return std::generic_category().message(error);
}

}  // namespace raa
