#include "common/version.hpp"

namespace raa {

std::string release_version() {
    return RAA_VERSION;
}

}  // namespace raa
