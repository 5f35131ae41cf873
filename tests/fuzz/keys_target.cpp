// A client's key file, and the nodes' list of clients.
#include "common/error.hpp"
#include "common/net/client_keys.hpp"
#include "tests/fuzz/targets.hpp"

namespace raa::fuzz {
namespace {

// False if `read` refused the file in the proper way.
bool accepts(const auto& read) {
    try {
        read();
        return true;
    } catch (const Failure& failure) {
        expect(failure.code() == ExitCode::damaged, "a wrong file is damaged");
        expect_printable(failure.what());
        return false;
    }
}

bool run_keys(std::string_view input) {
    const bool is_key = accepts([&] {
        const net::ClientKey key = net::parse_client_key(input, "key");
        expect(!key.groups.empty(), "a key names its group");
    });
    const bool is_list = accepts([&] {
        for (const auto& [key, client] : net::parse_client_list(input, "list")) {
            expect_printable(net::list_line(client, key));
            expect(key.size() == 64 && key.find_first_not_of("0123456789abcdef") == std::string::npos,
                   "a listed key is spelt as the gatekeeper spells it");
        }
    });
    expect(!(is_key && is_list), "a key file is no list");
    return is_key || is_list;
}

std::vector<std::string> keys_seeds() {
    return {net::key_file_text({"web", {1}, {{2}, {3}}}),
            net::list_line({"web", KeyRole::lock}, net::listing_of_key({4})) + "\r\n# ops\n\n" +
                net::list_line({"ops", KeyRole::admin, std::vector<std::string>{"a/", "b/"}},
                               net::listing_of_key({5})),
            "# nobody yet\n\n"};
}

}  // namespace

const Target keys{"keys", Syntax::text, run_keys, keys_seeds};

}  // namespace raa::fuzz
