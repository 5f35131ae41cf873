// The symbols that `raa` looks up in its module.
#include "node/cli/node_command.hpp"
#include "node/client/bridge.hpp"

extern "C" __attribute__((visibility("default"))) int raa_node_main(int argc, char** argv) {
    return raa::cli::node_main(argc, argv);
}

extern "C" __attribute__((visibility("default"))) void raa_bridge_main(int line,
                                                                       const raa::net::ClientKeyFile* key) {
    raa::run_bridge(raa::Descriptor{line}, *key);
}
