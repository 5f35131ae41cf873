// The one symbol that `raa` looks up in the node's module.
#include "node/cli/node_command.hpp"

extern "C" __attribute__((visibility("default"))) int raa_node_main(int argc, char** argv) {
    return raa::cli::node_main(argc, argv);
}
