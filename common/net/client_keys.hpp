// Remote clients' keys as text: a client's key file, and the nodes' list of those whom they admit. It needs
// no ZeroMQ, which the commands do not link.
#pragma once

#include <array>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "common/protocol/prefixes.hpp"
#include "common/types.hpp"

namespace raa::net {

using CurveKey = std::array<std::uint8_t, 32>;
std::string in_hex(const CurveKey& key);

struct ClientKey {
    std::string name;  // it informs the file's owner; nodes go by their own list
    CurveKey secret{};
    std::vector<CurveKey>
        groups;  // the public key of the group's secret, or of two while that is being changed

    bool operator==(const ClientKey&) const = default;
};

// A key that follows its file, which may be replaced while a program runs.
class ClientKeyFile {
public:
    explicit ClientKeyFile(const std::string& path);  // throws as read_key_file and parse_client_key do
    ClientKeyFile(std::string absolute_path, ClientKey as_read)
        : key_{std::move(as_read)}, path_{std::move(absolute_path)} {}

    // Whether the key has changed. While the file is missing, damaged or unreadable, the last good key stays.
    bool read_again();
    [[nodiscard]] const ClientKey& key() const { return key_; }
    [[nodiscard]] const std::string& path() const { return path_; }

private:
    ClientKey key_;
    std::string path_;  // absolute, as the program may change its directory
};

// A token for --http is this and 64 hexadecimal digits. The prefix lets a scanner find one that has leaked.
inline constexpr std::string_view token_prefix = "raa_";

struct Admitted {
    std::string name;
    KeyRole role{};
    Prefixes prefixes;

    bool operator==(const Admitted&) const = default;
};
// A key is listed as the digits of its public half, and a token as listing_of_hash gives it.
using ClientList = std::map<std::string, Admitted, std::less<>>;

// These throw Failure{usage}.
void check_key_name(std::string_view name);
KeyRole parse_role(std::string_view text);
void add_prefix(Prefixes& prefixes, std::string_view prefix);

std::string key_file_text(const ClientKey& key);
std::string list_line(const Admitted& client, std::string_view listing);  // which is one of the next two
std::string listing_of_key(const CurveKey& public_key);
std::string listing_of_hash(const CurveKey& sha256);  // of a token for --http

// These throw Failure{damaged}, which names `path` and the line.
ClientKey parse_client_key(std::string_view text, const std::string& path);
ClientList parse_client_list(std::string_view text, const std::string& path);

std::string read_client_list(const std::string& path);  // throws as read_key_file does

std::optional<std::string> key_file_from_environment();  // RAA_KEY_FILE, unless it is empty

}  // namespace raa::net
