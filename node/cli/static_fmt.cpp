// Puts fmt's compiled part into `raa` and its helpers. Debian has it only as a shared library, which would
// load libstdc++, and the header-only mode takes seconds in every file. With no inlining, this keeps all that
// these calls reach.
#include <fmt/format.h>

namespace raa::cli {

void instantiate_fmt() {
    fmt::print("{}", fmt::format("{}", 0));
    fmt::print(stderr, "{}", 0);
}

}  // namespace raa::cli
