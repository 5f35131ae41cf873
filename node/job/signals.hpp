// Signals to a client command while no job runs, and helpers for the processes that run one.
#pragma once

#include <csignal>
#include <initializer_list>

#include "node/client/channel.hpp"

namespace raa::cli {

sigset_t set_of(std::initializer_list<int> signals);

// Discards the blocked signal if it is pending, and returns whether it was.
bool take_pending(int signal);

// Makes the signals that end a program end this one even as PID 1 of a container, where the kernel drops any
// that has no handler. Those that the caller ignores stay ignored.
void catch_fatal_signals();
// Undoes that, in a child that is about to run another program.
void uncatch_fatal_signals();

// From now on such a signal takes effect only in the two functions below. Dying with a grant on its way would
// leave the node to think that the command had run.
void defer_fatal_signals();
// If one has come, releases the call as unused and dies of it.
void withdraw_if_signalled(Channel& channel, CallId call);
// As Channel::next_notice, with that check while it waits.
Notice next_notice_or_withdraw(Channel& channel, CallId call);

// PID 1 cannot die of its own signal, and exits with the code that a shell would show.
[[noreturn]] void die_of(int signal);

}  // namespace raa::cli
