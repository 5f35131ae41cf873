#include "node/client/outcome.hpp"

#include <raa/client.hpp>

#include "common/error.hpp"

namespace raa {

Outcome outcome_of(const call::Failed& failed) {
    if (failed.error == call::Error::busy) return {RAA_BUSY, failed.text};
    if (failed.error == call::Error::invalid) return {RAA_INVALID, failed.text};
    if (failed.error == call::Error::denied) return {RAA_DENIED, failed.text};
    return {RAA_UNAVAILABLE, failed.text};
}

Outcome outcome_of_exception() {
    try {
        throw;
    } catch (const Failure& failure) {
        if (failure.code() == ExitCode::usage) return {RAA_INVALID, failure.what()};
        return {failure.code() == ExitCode::denied ? RAA_DENIED : RAA_UNAVAILABLE, failure.what()};
    } catch (const Denied& error) {
        return {RAA_DENIED, error.what()};
    } catch (const Unavailable& error) {
        return {RAA_UNAVAILABLE, error.what()};
    } catch (const std::invalid_argument& error) {
        return {RAA_INVALID, error.what()};
    } catch (const std::bad_alloc&) {
        return {RAA_SYSTEM, "out of memory"};  // short enough to need none
    } catch (const std::exception& error) {
        return {RAA_SYSTEM, error.what()};
    }
}

Outcome outcome_in_child() {
    return {RAA_FORKED, "a client and its holds do not survive fork(); open a new one in the child"};
}

}  // namespace raa
