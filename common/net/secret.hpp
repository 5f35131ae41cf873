// The group's secret: a CURVE key that both ends of a connection between members use. A client has a key of
// its own, and only the public half of the group's.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "common/net/client_keys.hpp"

namespace raa::net {

struct Secret {
    std::string secret_key;  // all three in Z85
    std::string public_key;
    std::string listener_key;  // the public key of whoever is dialled with it
    std::string fingerprint;   // for people
    std::string file;          // that it was read from
};

// None, one, or two while the group's is being changed. A listener has the first.
using Secrets = std::vector<Secret>;

// That of the option's file if there is one, else that of RAA_SECRET_FILE, else none. Throws Failure: usage
// for a missing file, denied for an unreadable one, damaged for one that holds no secret.
Secrets load_secret(const std::optional<std::string>& option);

// The secret of this user's groups on loopback, for when none is given. The first caller makes it. Throws
// likewise.
Secret user_secret();
bool has_user_secret();

// For --also-secret-file. Throws likewise, and usage if there is no first secret.
void add_second_secret(Secrets& secrets, const std::string& path);

Secrets secrets_of(const ClientKey& key);  // to dial with
CurveKey public_key_of(const Secret& secret);

std::string listing_of_token(std::string_view token);  // its key in a ClientList
// It is the same for all files that admit the same clients in the same way.
std::string fingerprint_of_list(const ClientList& list);

// These never overwrite, and throw Failure. The last two return the line for the nodes' list of clients.
void write_new_secret(const std::string& path);
std::string write_new_client_key(const std::string& path, const Admitted& client, const Secrets& group);
std::string write_new_token(const std::string& path, const Admitted& client);

}  // namespace raa::net
