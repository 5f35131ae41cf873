#include "node/cli/keygen_command.hpp"

#include <fmt/format.h>

#include <cstdio>

#include "common/net/descriptor.hpp"
#include "common/net/secret.hpp"

namespace raa::cli {
namespace {

constexpr const char* keygen_help =
    R"(Write a new secret for a group, or a key or token for a client. Only its owner can read the
file, and it never overwrites.

Usage: raa keygen FILE
       raa keygen --client NAME [--role ROLE] [--prefix TEXT]... --secret-file SECRET FILE
       raa keygen --client NAME [--role ROLE] [--prefix TEXT]... --http FILE

Give a copy of the secret to every node, as --secret-file. A client gets only its key, as
--key-file, or its token; add the line that this prints to every node's --clients file.

{options}

Examples:
  raa keygen secret && scp -p secret beta: && scp -p secret gamma:
  raa keygen --client web --secret-file secret web.key >>clients
  raa keygen --client shop --prefix shop/ --http shop.token >>clients
)";

}  // namespace

void keygen_command(Words words) {
    CommandLine line{"raa keygen", keygen_help};
    std::optional<std::string> name;
    std::optional<KeyRole> role;
    std::optional<std::string> secret_file;
    std::optional<std::string> also_secret_file;
    Prefixes prefixes;
    bool http = false;
    line.option("--client", "NAME", "what status and history call the client", name);
    line.option("--role", one_of<KeyRole>(),
                "watch sees status, history and events; lock (the default) also takes locks and counts; "
                "admin also breaks others' holds",
                role, net::parse_role);
    line.option(
        "--prefix", "TEXT", "it may use and see only names that start with this; may be repeated",
        [&](const std::string& prefix) {
            if (prefix.ends_with('*'))
                throw line.misuse(quote(prefix) +
                                  " would match only a real *; a prefix is no pattern, so leave the * out");
            net::add_prefix(prefixes, prefix);
        });
    line.flag("--http", "write a bearer token for the HTTP API, in place of a key", http);
    line.option("--secret-file", "SECRET", "the group's secret (default: $RAA_SECRET_FILE)", secret_file);
    line.option("--also-secret-file", "FILE",
                "a second one that the key works with, while it is being changed", also_secret_file);
    const std::vector<std::string> operands = line.parse(words);
    if (operands.size() != 1)
        throw line.misuse(fmt::format("name one FILE to write the {} to", http   ? "token"
                                                                          : name ? "key"
                                                                                 : "secret"));
    const std::string& path = operands.front();
    if (!name && (role || prefixes || http || secret_file || also_secret_file))
        throw line.misuse("those options are for a client's key; add --client NAME");
    if (!name) return net::write_new_secret(path);

    net::check_key_name(*name);
    const net::Admitted client{*name, role.value_or(KeyRole::lock), prefixes};
    const auto write_key = [&] {
        net::Secrets secrets = net::load_secret(secret_file);
        if (secrets.empty())
            throw line.misuse("a key is made for one group; give its secret with --secret-file");
        if (also_secret_file) net::add_second_secret(secrets, *also_secret_file);
        return net::write_new_client_key(path, client, secrets);
    };
    const std::string listing = http ? net::write_new_token(path, client) : write_key();
    if (std::puts(listing.c_str()) >= 0 && std::fflush(stdout) == 0) return;
    const std::string why = error_text();
    unlink(path.c_str());  // without its line, the key is of no use
    throw Failure{ExitCode::io, fmt::format("cannot print the key's line: {}; try again", why)};
}

}  // namespace raa::cli
