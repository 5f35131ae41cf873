#include "node/client/last_error.hpp"

#include <pthread.h>

#include <array>
#include <bitset>
#include <cstdint>
#include <mutex>

#include "common/limits.hpp"

namespace raa {
namespace {

struct NotedError {
    std::uint64_t number{};  // from 1
    std::array<char, limits::kib> text{};
};

// None of these has a destructor, so a call that is made while the thread or the program exits has them.
thread_local NotedError error_of_thread;
NotedError error_of_program;
std::bitset<65'536> unread_errors;  // a flag for each of the latest errors, by its number
std::mutex errors_mutex;

[[maybe_unused]] const int unlocked_after_fork =
    pthread_atfork([] { errors_mutex.lock(); }, [] { errors_mutex.unlock(); }, [] { errors_mutex.unlock(); });

auto unread_flag(const NotedError& error) {
    return unread_errors[error.number % unread_errors.size()];
}

bool is_unread(const NotedError& error) {
    return error.number != 0 && error_of_program.number - error.number < unread_errors.size() &&
           unread_flag(error);
}

}  // namespace

void note_error(std::string_view text) noexcept {
    NotedError& own = error_of_thread;
    own.text[text.copy(own.text.data(), own.text.size() - 1)] = '\0';
    const std::lock_guard guard{errors_mutex};
    own.number = error_of_program.number + 1;
    error_of_program = own;
    unread_flag(own) = true;
}

const char* last_error() noexcept {
    NotedError& own = error_of_thread;
    const std::lock_guard guard{errors_mutex};
    if (own.number == 0 || (!is_unread(own) && is_unread(error_of_program))) own = error_of_program;
    if (is_unread(own)) unread_flag(own) = false;
    return own.text.data();
}

}  // namespace raa
