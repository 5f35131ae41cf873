#include "node/core/membership/wording.hpp"

#include <fmt/format.h>

#include "common/text/duration.hpp"
#include "common/text/text.hpp"

namespace raa {

std::string differing_options(const Settings& one, const Settings& other) {
    std::string options;
    if (one.group != other.group) options += fmt::format(" --group {}", quote(one.group));
    if (one.size != other.size) options += fmt::format(" -n {}", one.size);
    if (one.algorithm != other.algorithm) options += fmt::format(" -a {}", name_of(one.algorithm));
    if (one.lease != other.lease) options += fmt::format(" --lease {}", exactly(one.lease));
    return std::string{trim(options)};
}

std::string listed(const std::vector<std::string>& names) {
    std::string text;
    for (std::size_t i = 0; i < names.size(); ++i) {
        if (i > 0) text += i + 1 == names.size() ? " and " : ", ";
        text += names[i];
    }
    return text;
}

std::string listed(const std::vector<Address>& addresses) {
    std::vector<std::string> names;
    names.reserve(addresses.size());
    for (const Address& address : addresses) names.push_back(address.text());
    return listed(names);
}

}  // namespace raa
