#include "common/net/secret.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <sodium.h>
#include <unistd.h>
#include <zmq.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <span>

#include "common/error.hpp"
#include "common/net/descriptor.hpp"
#include "common/net/key_file.hpp"
#include "common/net/private_directory.hpp"
#include "common/text/text.hpp"

namespace raa::net {
namespace {

constexpr std::size_t key_characters = 40;
constexpr std::size_t longest_file = 4096;
using KeyText = std::array<char, key_characters + 1>;

std::string fingerprint_of(const std::string& text) {
    constexpr std::size_t bytes_shown = 4;
    std::array<unsigned char, crypto_generichash_BYTES> hash{};
    crypto_generichash(hash.data(), hash.size(), reinterpret_cast<const unsigned char*>(text.data()),
                       text.size(), nullptr, 0);
    return fmt::format("{:02x}", fmt::join(std::span{hash}.first(bytes_shown), ""));
}

std::string in_z85(const CurveKey& key) {
    KeyText text{};
    return zmq_z85_encode(text.data(), key.data(), key.size());
}

CurveKey from_z85(const std::string& text) {
    CurveKey key{};
    zmq_z85_decode(key.data(), text.c_str());
    return key;
}

// Nothing if that is no key.
std::optional<Secret> pair_for(const std::string& secret_key) {
    // libzmq's decoder reads past its table for bytes outside this range.
    const bool ascii = std::ranges::all_of(secret_key, [](char it) { return it > ' ' && it <= '~'; });
    KeyText public_key{};
    if (secret_key.size() != key_characters || !ascii ||
        zmq_curve_public(public_key.data(), secret_key.c_str()) != 0)
        return std::nullopt;
    return Secret{secret_key, public_key.data(), public_key.data(), fingerprint_of(public_key.data())};
}

Secret new_pair() {
    KeyText public_key{};
    KeyText secret_key{};
    if (zmq_curve_keypair(public_key.data(), secret_key.data()) != 0) {
        throw Failure{ExitCode::unavailable, "this libzmq has no CURVE; install one built with libsodium"};
    }
    return {secret_key.data(), public_key.data()};
}

Secret read_secret(const std::string& path) {
    const KeyFile file =
        read_key_file(path, "secret file",
                      "give this user a copy of the group's secret, or make a new one with `raa keygen FILE`",
                      longest_file, Readers::trusted);
    std::optional<Secret> secret = pair_for(std::string{trim(file.text)});
    if (file.too_long || !secret) {
        throw Failure{ExitCode::damaged,
                      fmt::format("{} holds no secret, which is one line of {} characters; copy the group's "
                                  "file again, or make a new one with `raa keygen FILE`",
                                  quote(path), key_characters)};
    }
    secret->file = path;
    return *secret;
}

std::filesystem::path user_secret_path() {
    return user_state_directory() / "secret";
}

// Nodes that start together must all get the same one, so it takes its name only when it is whole, and only
// the first to get that far succeeds.
void make_user_secret(const std::filesystem::path& path) {
    const auto failure = [&](const std::string& why) {
        return Failure{
            ExitCode::denied,
            fmt::format("cannot make this user's secret {}: {}; set XDG_STATE_HOME to a directory that "
                        "it can write to, or give --secret-file",
                        quote(path.string()), why)};
    };
    if (const std::error_code error = create_private_directory(path.parent_path()))
        throw failure(error.message());
    const std::string draft = fmt::format("{}.{:08x}", path.string(), arc4random());
    write_new_secret(draft);
    const int error = link(draft.c_str(), path.c_str()) == 0 ? 0 : errno;
    unlink(draft.c_str());
    if (error != 0 && error != EEXIST) throw failure(error_text(error));
    sync_directory(path.parent_path());
}

}  // namespace

Secret user_secret() {
    if (!has_user_secret()) make_user_secret(user_secret_path());
    return read_secret(user_secret_path());
}

bool has_user_secret() {
    return access(user_secret_path().c_str(), F_OK) == 0;
}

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

Secrets secrets_of(const ClientKey& key) {
    Secrets secrets;
    for (const CurveKey& group : key.groups) {
        secrets.push_back(pair_for(in_z85(key.secret)).value());
        secrets.back().listener_key = in_z85(group);
    }
    return secrets;
}

CurveKey public_key_of(const Secret& secret) {
    return from_z85(secret.public_key);
}

void write_new_secret(const std::string& path) {
    write_key_file(path, new_pair().secret_key + '\n');
}

std::string write_new_client_key(const std::string& path, const Admitted& client, const Secrets& group) {
    const Secret pair = new_pair();
    ClientKey key{client.name, from_z85(pair.secret_key)};
    std::ranges::transform(group, std::back_inserter(key.groups), public_key_of);
    write_key_file(path, key_file_text(key));
    return list_line(client, listing_of_key(public_key_of(pair)));
}

std::string listing_of_token(std::string_view token) {
    CurveKey hash{};
    crypto_hash_sha256(hash.data(), reinterpret_cast<const unsigned char*>(token.data()), token.size());
    return listing_of_hash(hash);
}

std::string fingerprint_of_list(const ClientList& list) {
    std::string text;
    for (const auto& [key, client] : list) text += list_line(client, key) + '\n';
    return fingerprint_of(text);
}

std::string write_new_token(const std::string& path, const Admitted& client) {
    CurveKey random{};
    arc4random_buf(random.data(), random.size());
    const std::string token = std::string{token_prefix} + in_hex(random);
    write_key_file(path, token + '\n');
    return list_line(client, listing_of_token(token));
}

}  // namespace raa::net
