// Runs a Node in the real world: one thread takes input from every socket, steps the node, and carries out
// its outbox.
#pragma once

#include "common/net/resolver.hpp"
#include "common/net/secret.hpp"
#include "node/core/base/config.hpp"
#include "node/server/delay_line.hpp"
#include "node/server/demo_loop.hpp"
#include "node/server/http/options.hpp"
#include "node/server/log.hpp"

namespace raa::server {

struct Options {
    // Under --join, the settings that were not given are the group's.
    struct Given {
        bool group{}, algorithm{}, lease{};
    };

    NodeConfig node;  // run() adds what it finds out: boot, seed, ticket_key, events_port and stored
    Given given;
    std::optional<LoopTimes> loop;
    Delay delay;
    net::Endpoint listen;
    std::uint16_t events_port{};  // 0 for any
    net::Secrets secrets;
    std::optional<std::string> clients_file;
    net::ClientList clients;  // as first read
    std::optional<std::string> socket_path;
    std::optional<std::string> socket_group;
    std::optional<std::string> state_dir;  // none if the group is ephemeral
    Verbosity verbosity = Verbosity::membership;
    LogFormat log_format = LogFormat::dated;
    std::uint64_t history_bytes = limits::mib;
    std::optional<net::Endpoint> metrics;
    std::optional<HttpOptions> http;
};

// Returns after a clean stop. Throws Failure if the node cannot start, or its group refuses it.
// `signals` comes from prepare_process().
void run(const Options& options, const Descriptor& signals);

}  // namespace raa::server
