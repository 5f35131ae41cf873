#include "common/net/client_keys.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cstdlib>
#include <filesystem>
#include <utility>

#include "common/error.hpp"
#include "common/limits.hpp"
#include "common/net/key_file.hpp"
#include "common/text/values.hpp"

namespace raa::net {
namespace {

// Each carries its format's version.
constexpr std::string_view key_file_head = "raa-client-key";
constexpr std::string_view key_file_version = "1";
constexpr std::string_view listed_key_prefix = "raa1:";
constexpr std::string_view listed_token_prefix = "raa-http1:";

constexpr std::string_view separators = " \t,;=\"";

constexpr std::size_t longest_key_name = 64;
constexpr std::size_t longest_key_file = 4 * limits::kib;
constexpr std::size_t longest_list = limits::mib;

struct Line {
    std::size_t number{};
    std::vector<std::string_view> words;
};

// Without comments and blank lines.
std::vector<Line> lines_of(std::string_view text) {
    std::vector<Line> lines;
    for (std::size_t number = 1; !text.empty(); ++number) {
        const std::size_t end = std::min(text.find_first_of("\r\n"), text.size());
        const std::string_view rest = text.substr(0, std::min(end, text.find('#')));
        text.remove_prefix(std::min(end + (text.substr(end).starts_with("\r\n") ? 2 : 1), text.size()));
        Line line{number};
        for (std::size_t start = rest.find_first_not_of(separators); start != std::string_view::npos;) {
            const std::size_t stop = rest.find_first_of(separators, start);
            line.words.push_back(rest.substr(start, stop - start));
            start = rest.find_first_not_of(separators, stop);
        }
        if (!line.words.empty()) lines.push_back(std::move(line));
    }
    return lines;
}

std::optional<CurveKey> from_hex(std::string_view text) {
    CurveKey key{};
    if (text.size() != 2 * key.size()) return std::nullopt;
    for (std::size_t byte = 0; byte < key.size(); ++byte) {
        const char* digits = text.data() + 2 * byte;
        if (std::from_chars(digits, digits + 2, key.at(byte), 16).ptr != digits + 2) return std::nullopt;
    }
    return key;
}

// The prefixes come before the key, so a line that is cut short or half commented out admits nobody.
std::pair<std::string, Admitted> parse_list_line(const std::vector<std::string_view>& words) {
    const auto fault = [](const char* text) { return Failure{ExitCode::damaged, text}; };
    // A word is not shown, in case somebody has pasted a secret here.
    if (lower_case(words.front()) == key_file_head)
        throw fault("this is a client's key file; list only the line that `raa keygen --client` printed");
    const std::string key = lower_case(words.back());
    if (words.size() < 3 || !key.starts_with("raa") || key.starts_with(token_prefix))
        throw fault(
            "it is not NAME ROLE KEY, with any prefix=TEXT before the KEY; paste the line that `raa keygen "
            "--client` printed");
    const bool of_token = key.starts_with(listed_token_prefix);
    if (!of_token && !key.starts_with(listed_key_prefix)) {
        throw fault(
            "the key does not start with raa1: or raa-http1: and may be of a later release; upgrade this "
            "node");
    }
    const std::string digits = key.substr(key.find(':') + 1);
    if (!from_hex(digits))
        throw fault("the key does not have its 64 hexadecimal digits; paste the line again");
    check_key_name(words[0]);
    Admitted client{std::string{words[0]}, parse_role(words[1])};
    for (std::size_t word = 2; word + 1 < words.size(); word += 2) {
        if (lower_case(words[word]) != "prefix" || word + 2 == words.size())
            throw fault(
                "only prefix=TEXT may come between ROLE and KEY; give each its own, with a TEXT that has no "
                "spaces");
        add_prefix(client.prefixes, words[word + 1]);
    }
    return {of_token ? key : digits, std::move(client)};
}

ClientKey load_client_key(const std::string& path) {
    const KeyFile file = read_key_file(
        path, "key file", "get one from whoever runs the group, who makes it with `raa keygen --client`",
        longest_key_file, Readers::trusted);
    return parse_client_key(file.too_long ? "" : file.text, path);
}

}  // namespace

std::string in_hex(const CurveKey& key) {
    return fmt::format("{:02x}", fmt::join(key, ""));
}

void check_key_name(std::string_view name) {
    constexpr std::string_view allowed = "abcdefghijklmnopqrstuvwxyz0123456789._-";
    if (!name.empty() && name.size() <= longest_key_name &&
        lower_case(name).find_first_not_of(allowed) == std::string::npos)
        return;
    throw Failure{
        ExitCode::usage,
        fmt::format("{} is not a key's name; give 1 to {} letters, digits, dots, hyphens or underscores",
                    quote(name), longest_key_name)};
}

KeyRole parse_role(std::string_view text) {
    return parse_named<KeyRole>(text, "a role");
}

void add_prefix(Prefixes& prefixes, std::string_view prefix) {
    if (!is_name(prefix) || printable(prefix) != prefix ||
        prefix.find_first_of(std::string{separators} + '#') != std::string_view::npos) {
        throw Failure{
            ExitCode::usage,
            fmt::format(
                R"({} is not a prefix; give 1 to {} bytes of text, with no spaces, control characters or any of ,;="#\)",
                quote(prefix), limits::name_bytes)};
    }
    if (!prefixes) prefixes.emplace();
    if (covers(prefixes, prefix)) return;
    std::erase_if(*prefixes, [&](const std::string& longer) { return longer.starts_with(prefix); });
    prefixes->emplace(std::ranges::lower_bound(*prefixes, prefix), prefix);
    if (prefixes->size() > limits::key_prefixes) {
        throw Failure{ExitCode::usage,
                      fmt::format("a key has at most {} prefixes; give a shorter one that covers several",
                                  limits::key_prefixes)};
    }
}

std::string key_file_text(const ClientKey& key) {
    std::string text = fmt::format("{} {}\nname {}\nsecret {}\n", key_file_head, key_file_version, key.name,
                                   in_hex(key.secret));
    for (const CurveKey& group : key.groups) text += fmt::format("group {}\n", in_hex(group));
    return text;
}

std::string list_line(const Admitted& client, std::string_view listing) {
    std::string line = fmt::format("{} {} ", client.name, name_of(client.role));
    for (const std::string& prefix : client.prefixes.value_or(std::vector<std::string>{}))
        line += fmt::format("prefix={} ", prefix);
    return line.append(listing);
}

std::string listing_of_key(const CurveKey& public_key) {
    return std::string{listed_key_prefix} + in_hex(public_key);
}

std::string listing_of_hash(const CurveKey& sha256) {
    return std::string{listed_token_prefix} + in_hex(sha256);
}

ClientKey parse_client_key(std::string_view text, const std::string& path) {
    const auto damaged = [&](std::string_view why) {
        return Failure{
            ExitCode::damaged,
            fmt::format("{} is not a client's key file: {}; copy it again, or make one with `raa keygen "
                        "--client NAME --secret-file SECRET FILE`",
                        quote(path), why)};
    };
    if (text.starts_with(token_prefix)) throw damaged("it has a token, which only the HTTP API takes");
    const std::vector<Line> lines = lines_of(text);
    if (lines.empty() || lower_case(lines.front().words.front()) != key_file_head)
        throw damaged(fmt::format("it does not start with {}", key_file_head));
    if (lines.front().words.back() != key_file_version) {
        throw Failure{ExitCode::damaged,
                      fmt::format("the key file {} has version {}, and this raa reads {}; upgrade it",
                                  quote(path), quote(lines.front().words.back()), key_file_version)};
    }
    ClientKey key;
    std::size_t secrets = 0;
    for (auto line = lines.begin() + 1; line != lines.end(); ++line) {
        const std::string field = lower_case(line->words.front());
        const std::optional<CurveKey> value = from_hex(line->words.back());
        if (line->words.size() != 2 ||
            (field != "name" && !(value && (field == "secret" || field == "group"))))
            throw damaged(fmt::format("line {} is damaged", line->number));
        if (field == "name") key.name = line->words.back();
        if (field == "group") key.groups.push_back(*value);
        if (field == "secret" && ++secrets == 1) key.secret = *value;
    }
    if (secrets != 1 || key.groups.empty() || key.groups.size() > 2)
        throw damaged("it needs one line `secret`, and one or two lines `group`");
    return key;
}

ClientList parse_client_list(std::string_view text, const std::string& path) {
    ClientList list;
    for (const Line& line : lines_of(text)) {
        try {
            const auto [key, client] = parse_list_line(line.words);
            if (list.try_emplace(key, client).first->second != client)
                throw Failure{ExitCode::damaged,
                              "an earlier line gives this key another name, role or prefix; take one out"};
            if (list.size() > limits::client_keys) {
                throw Failure{
                    ExitCode::damaged,
                    fmt::format("{} keys are the limit; let some clients share one", limits::client_keys)};
            }
        } catch (const Failure& failure) {
            throw Failure{ExitCode::damaged,
                          fmt::format("{}, line {}: {}", quote(path), line.number, failure.what())};
        }
    }
    return list;
}

ClientKeyFile::ClientKeyFile(const std::string& path)
    : key_{load_client_key(path)}, path_{std::filesystem::absolute(path)} {}

bool ClientKeyFile::read_again() try {
    // A pipe has been read to its end, and opening it again could block.
    if (!std::filesystem::is_regular_file(path_)) return false;
    const ClientKey before = std::exchange(key_, load_client_key(path_));
    return before != key_;
} catch (const std::runtime_error&) {
    return false;
}

std::string read_client_list(const std::string& path) {
    KeyFile file =
        read_key_file(path, "list of clients",
                      "give the node's user a file of lines from `raa keygen --client`, which may be empty",
                      longest_list, Readers::anybody);
    if (!file.too_long) return std::move(file.text);
    throw Failure{
        ExitCode::damaged,
        fmt::format("{} has more than {} bytes, which is the limit for a list of clients; shorten it",
                    quote(path), longest_list)};
}

std::optional<std::string> key_file_from_environment() {
    const char* path = std::getenv("RAA_KEY_FILE");
    if (path == nullptr || *path == '\0') return std::nullopt;
    return path;
}

}  // namespace raa::net
