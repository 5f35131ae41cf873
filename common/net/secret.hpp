// The group's one secret: a CURVE key that both ends of every connection use.
#pragma once

#include <optional>
#include <string>

namespace raa::net {

struct Secret {
    std::string secret_key;  // both in Z85
    std::string public_key;
    std::optional<std::string> warning;  // about the file, for the caller to print
};

// The option's file if there is one, else that of RAA_SECRET_FILE, else none. Throws Failure: usage for a
// missing file, denied for an unreadable one, damaged for one that holds no secret.
std::optional<Secret> load_secret(const std::optional<std::string>& option);

// Never overwrites. Throws Failure.
void write_new_secret(const std::string& path);

}  // namespace raa::net
