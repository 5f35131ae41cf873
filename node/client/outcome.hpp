// What a call of <raa/client.h> comes to.
#pragma once

#include <raa/client.h>

#include <string>

#include "common/protocol/client.hpp"

namespace raa {

struct Outcome {
    raa_result result = RAA_OK;
    std::string text;  // for raa_last_error
};

Outcome outcome_of(const call::Failed& failed);
Outcome outcome_of_exception();  // the one that is being handled
Outcome outcome_in_child();      // of fork()

}  // namespace raa
