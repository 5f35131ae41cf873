// How each error reaches the user: as a command's exit code, a result of the C interface, or a C++ exception.
#pragma once

#include "common/error.hpp"
#include "node/client/include/raa/client.h"
#include "node/client/notice.hpp"

namespace raa {

// The exceptions of <raa/client.hpp>, which the commands do not include.
enum class Thrown : std::uint8_t { unavailable, denied, value_lost, invalid_argument };

struct ErrorForms {
    ExitCode exit_code;
    raa_result result;
    Thrown thrown;
};

constexpr ErrorForms forms_of(call::Error error) {
    switch (error) {
    case call::Error::busy:
        return {ExitCode::unavailable, RAA_BUSY, Thrown::unavailable};
    case call::Error::invalid:
        return {ExitCode::usage, RAA_INVALID, Thrown::invalid_argument};
    case call::Error::denied:
        return {ExitCode::denied, RAA_DENIED, Thrown::denied};
    case call::Error::value_lost:
        return {ExitCode::damaged, RAA_UNAVAILABLE, Thrown::value_lost};
    case call::Error::broken:
        return {ExitCode::lock_lost, RAA_LOST, Thrown::unavailable};
    case call::Error::unavailable:
    case call::Error::limit:
        break;
    }
    return {ExitCode::unavailable, RAA_UNAVAILABLE, Thrown::unavailable};
}

inline Failure failure_of(const call::Failed& failed) {
    return {forms_of(failed.error).exit_code, failed.text};
}

// Returns the answer of a call, or throws the Failure that came in its place.
template <class Answer>
Answer expect(Notice notice) {
    if (const auto* failed = std::get_if<call::Failed>(&notice.what)) throw failure_of(*failed);
    return std::get<Answer>(std::move(notice.what));
}

// The client's own failures, such as a missing node or a damaged key file, are reported like a node's.
inline call::Failed failed_of(const Failure& failure) {
    const ExitCode code = failure.code();
    if (code == ExitCode::usage || code == ExitCode::damaged)
        return {0, call::Error::invalid, failure.what()};
    return {0, code == ExitCode::denied ? call::Error::denied : call::Error::unavailable, failure.what()};
}

}  // namespace raa
