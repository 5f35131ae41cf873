// Links fmt's compiled part statically. Debian has it only as a shared library, which would make `raa` load
// libstdc++, and the header-only mode takes seconds in every file.
//
// This file is compiled with no inlining, so that it keeps all that the calls below reach. That makes its
// copies of the standard library's functions slow, and the linker takes the first copy that it meets. So the
// file belongs in raa_common, which is linked last.
#undef FMT_SHARED
#define FMT_HEADER_ONLY
#include <fmt/format.h>

namespace raa {

void instantiate_fmt() {
    fmt::print("{}", fmt::format("{}", 0));
    fmt::print(stderr, "{}", 0);
}

}  // namespace raa
