#pragma once

namespace raa::cli {

// `raa -l ...`, `raa serve`, `raa keygen`, and whatever is no command at all, such as `raa --help`.
// It prints errors, and returns the exit code.
int node_main(int argc, char** argv);

}  // namespace raa::cli
