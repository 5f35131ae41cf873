#include "common/net/secret.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <sodium.h>
#include <sys/stat.h>
#include <zmq.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <span>

#include "common/error.hpp"
#include "common/net/descriptor.hpp"
#include "common/text/text.hpp"

namespace raa::net {
namespace {

constexpr std::size_t key_characters = 40;
constexpr std::size_t longest_file = 4096;
using KeyText = std::array<char, key_characters + 1>;

ExitCode code_for(int error) {
    return error == EACCES || error == EPERM ? ExitCode::denied : ExitCode::usage;
}

std::string fingerprint_of(const std::string& public_key) {
    constexpr std::size_t bytes_shown = 4;
    std::array<unsigned char, crypto_generichash_BYTES> hash{};
    crypto_generichash(hash.data(), hash.size(), reinterpret_cast<const unsigned char*>(public_key.data()),
                       public_key.size(), nullptr, 0);
    return fmt::format("{:02x}", fmt::join(std::span{hash}.first(bytes_shown), ""));
}

Secret read_secret(const std::string& path) {
    const auto unreadable = [&](int error) {
        return Failure{code_for(error),
                       fmt::format("cannot read the secret file {}: {}; give this user a copy of the "
                                   "group's secret, or make a new one with `raa keygen FILE`",
                                   quote(path), error_text(error))};
    };
    const Descriptor file{open(path.c_str(), O_RDONLY | O_CLOEXEC)};
    struct stat status {};
    if (!file || fstat(file.get(), &status) != 0) throw unreadable(errno);
    std::string contents(longest_file + 1, '\0');
    std::size_t size = 0;
    while (size < contents.size()) {
        const ssize_t count = read(file.get(), &contents[size], contents.size() - size);
        if (count < 0) throw unreadable(errno);
        if (count == 0) break;
        size += static_cast<std::size_t>(count);
    }

    std::string_view text{contents.data(), size};
    if (constexpr std::string_view mark = "\xEF\xBB\xBF"; text.starts_with(mark)) {
        text.remove_prefix(mark.size());
    }
    Secret secret{.secret_key = std::string{trim(text)}};
    // libzmq's decoder reads past its table for bytes outside this range.
    const bool ascii = std::ranges::all_of(secret.secret_key, [](char it) { return it > ' ' && it <= '~'; });
    KeyText public_key{};
    if (size > longest_file || secret.secret_key.size() != key_characters || !ascii ||
        zmq_curve_public(public_key.data(), secret.secret_key.c_str()) != 0) {
        throw Failure{ExitCode::damaged,
                      fmt::format("{} holds no secret, which is one line of {} characters; copy the group's "
                                  "file again, or make a new one with `raa keygen FILE`",
                                  quote(path), key_characters)};
    }
    secret.public_key = public_key.data();
    secret.fingerprint = fingerprint_of(secret.public_key);
    if (S_ISREG(status.st_mode) && (status.st_mode & (S_IROTH | S_IWOTH)) != 0) {
        secret.warning =
            fmt::format("every user of this host can {} the secret file {}; run `chmod o-rw` on it",
                        (status.st_mode & S_IROTH) != 0 ? "read" : "replace", quote(path));
    }
    return secret;
}

}  // namespace

Secrets load_secret(const std::optional<std::string>& option) {
    if (option) return {read_secret(*option)};
    const char* path = std::getenv("RAA_SECRET_FILE");
    if (path == nullptr || *path == '\0') return {};
    return {read_secret(path)};
}

void add_second_secret(Secrets& secrets, const std::string& path) {
    if (secrets.empty()) {
        throw Failure{ExitCode::usage,
                      "--also-secret-file is a second secret, and there is no first; give --secret-file too"};
    }
    secrets.push_back(read_secret(path));
}

void write_new_secret(const std::string& path) {
    KeyText public_key{};
    KeyText line{};
    if (zmq_curve_keypair(public_key.data(), line.data()) != 0) {
        throw Failure{ExitCode::unavailable, "this libzmq has no CURVE; install one built with libsodium"};
    }
    line.back() = '\n';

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
        write(file.get(), line.data(), line.size()) != std::ssize(line) || fsync(file.get()) != 0) {
        const std::string why = error_text();
        unlink(path.c_str());
        throw Failure{ExitCode::io,
                      fmt::format("cannot write {}: {}; free some space and try again", quote(path), why)};
    }
}

}  // namespace raa::net
