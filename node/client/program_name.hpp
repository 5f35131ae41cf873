// What others get to see of a command. Its arguments may hold passwords, and whatever a node is told goes
// into status, events, history and checkpoints.
#pragma once

#include <string>
#include <string_view>

namespace raa {

// "tool" for `KEY=x /usr/bin/tool --password=y`. Empty if that cannot be told without parsing the line as a
// shell would, since a wrong guess could show a part of a secret.
std::string program_name(std::string_view line);

}  // namespace raa
