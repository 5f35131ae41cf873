// The group's secret: a CURVE key that both ends of every connection use.
#pragma once

#include <optional>
#include <string>
#include <vector>

namespace raa::net {

struct Secret {
    std::string secret_key;  // both in Z85
    std::string public_key;
    std::string fingerprint;             // may be shown, unlike the public key, which admits a client
    std::optional<std::string> warning;  // about the file, for the caller to print
};

// None, one, or two while the group's is being changed. A listener has the first.
using Secrets = std::vector<Secret>;

// That of the option's file if there is one, else that of RAA_SECRET_FILE, else none. Throws Failure: usage
// for a missing file, denied for an unreadable one, damaged for one that holds no secret.
Secrets load_secret(const std::optional<std::string>& option);

// For --also-secret-file. Throws likewise, and usage if there is no first secret.
void add_second_secret(Secrets& secrets, const std::string& path);

// Never overwrites. Throws Failure.
void write_new_secret(const std::string& path);

}  // namespace raa::net
