// Every bound on input and memory that more than one part of raa must agree on.
#pragma once

#include <cstddef>
#include <cstdint>

namespace raa::limits {

inline constexpr std::size_t kib = 1024;
inline constexpr std::size_t mib = 1024 * kib;

inline constexpr std::size_t members = 64;
inline constexpr std::size_t incarnations = 512;  // that a witness remembers at once
inline constexpr std::size_t name_bytes = 255;    // locks, eventcounts, nodes, groups, users and commands

inline constexpr std::size_t label_bytes = 128;
inline constexpr std::size_t slots = 128;          // of a semaphore
inline constexpr std::size_t enclosing_holds = 8;  // that a request names
inline constexpr std::size_t locks_together = 16;

inline constexpr std::size_t message_bytes = 8 * mib;   // between nodes, and from a node
inline constexpr std::size_t request_bytes = 16 * kib;  // from a client
inline constexpr std::size_t nesting = 16;
inline constexpr std::size_t list_items = 65'536;
inline constexpr std::size_t bundle_bytes = 8 * kib;  // of several messages to a node that share a frame
inline constexpr std::size_t values = 524'288;        // in one message: twice those of the longest HELLO

inline constexpr std::size_t clients = 4'096;
inline constexpr std::size_t requests_per_client = 12'288;
inline constexpr std::size_t requests_per_node = 16'384;  // so that a HELLO listing them fits a message
inline constexpr std::size_t status_claims = 8'192;       // so that a status fits a message
inline constexpr std::size_t watched_locks = 256;         // through one node
inline constexpr std::size_t watched_holders = status_claims / members;  // of one lock on one node
inline constexpr std::size_t remembered_breaks = 256;
inline constexpr std::size_t shortest_secret = 16;  // bytes, with which a client withdraws its requests
inline constexpr std::size_t remembered_withdrawals = 4'096;
inline constexpr std::size_t retained_locks = 4'096;  // which a HELLO lists too
inline constexpr std::size_t eventcounts = 1'024;
// Owners that create eventcounts at the same moment can pass that limit. This many still fit a HELLO.
inline constexpr std::size_t eventcounts_at_worst = 5 * eventcounts;
inline constexpr std::size_t eventcount_callers = 4'096;  // whose last advance an owner can recognise
inline constexpr std::size_t recorded_keys = 1'000'000;   // of `raa once`; and as many names of jobs
inline constexpr std::size_t runs_per_job = 10;
inline constexpr std::size_t periods_per_schedule = 32;
inline constexpr std::size_t schedules_per_job = 8;
inline constexpr std::size_t durable_locks = 65'536;  // that have a durable hold
inline constexpr std::size_t durable_holds_per_lock = 1'024;
inline constexpr std::size_t empty_registers = 1'000'000;  // that wait for a member that is down
inline constexpr std::size_t status_records = 32;
inline constexpr std::size_t link_backlog = 65'536;    // unacknowledged messages to one peer
inline constexpr std::size_t history_events = 16'384;  // kept for a monitor that fell behind

// Remote clients, on one node. A key's shares leave room for other keys, and all keys' for local clients.
inline constexpr std::size_t client_keys = 4'096;
inline constexpr std::size_t key_prefixes = 16;
inline constexpr std::size_t remote_clients = 8'192;  // and half of that for one key
inline constexpr std::size_t remote_requests = requests_per_node / 4 * 3;
inline constexpr std::size_t requests_per_key = requests_per_node / 4;

inline constexpr std::size_t unwritten_holds = 16'384;  // records that wait for a slow or faulty disk
inline constexpr std::size_t labelled_locks = 32;       // in a node's metrics
inline constexpr std::size_t labelled_jobs = 1'024;

inline constexpr std::int64_t token = std::int64_t{1} << 62U;

// Exact in a JSON reader's double, and far from overflow.
inline constexpr std::uint64_t checkpoint_time = std::uint64_t{1} << 52U;

}  // namespace raa::limits
