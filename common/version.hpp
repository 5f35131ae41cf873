#pragma once

#include <string>

namespace raa {

std::string release_version();

}  // namespace raa
