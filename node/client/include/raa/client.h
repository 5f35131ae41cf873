/* Locks across hosts, for C99 and for binding other languages. Build with `pkg-config --cflags --libs raa`.
 *
 *     raa_client* client;
 *     raa_hold* hold;
 *     if (raa_open("1234", NULL, &client) != RAA_OK) die(raa_last_error());
 *     if (raa_lock(client, "orders", 5000, NULL, &hold) != RAA_OK) die(raa_last_error());
 *     while (raa_check(hold) == RAA_OK && more()) write_row(raa_token(hold));
 *     raa_unlock(hold);
 *     raa_close(client);
 *
 * Any thread may use any handle, several at once, until it is freed. A hold belongs to no thread.
 */
#ifndef RAA_CLIENT_H
#define RAA_CLIENT_H

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define RAA_EXPORT __attribute__((visibility("default")))

/* One connection, and a thread that keeps its holds renewed. */
typedef struct raa_client raa_client;

/* One request for a lock, from the asking to the release. */
typedef struct raa_hold raa_hold;

/* The numbers never change. Take one that is not listed for a failure. */
/* NOLINTNEXTLINE(performance-enum-size) */
typedef enum raa_result {
    RAA_OK = 0,
    RAA_PENDING = 1,     /* the request still waits, or a watch has no news */
    RAA_BUSY = 2,        /* the time ran out while somebody else held or awaited the lock */
    RAA_LOST = 3,        /* the hold can no longer be trusted: stop working, and unlock or release */
    RAA_CANCELLED = 4,   /* raa_cancel, raa_watch_cancel or the `cancel` of raa_acquire has ended it */
    RAA_UNAVAILABLE = 5, /* there is no node, its group gave no answer in time, or a limit is reached */
    RAA_DENIED = 6,      /* this user or key may not do that */
    RAA_INVALID = 7,     /* a wrong argument */
    RAA_FORKED = 8,      /* the handle is the parent's; a child of fork() opens a client of its own */
    RAA_SYSTEM = 9       /* out of memory, threads or descriptors */
} raa_result;

/* A timeout. Like any negative one, it waits through a lost majority and a restart of the node too. */
#define RAA_FOREVER (-1)

/* A flag: other shared holders are let in. */
#define RAA_SHARED 1U

/* All zero, or a null pointer, means an exclusive hold with no label. */
typedef struct raa_options {
    unsigned flags;
    int limit;         /* from 1 to 128: a semaphore with so many slots */
    const char* label; /* shown by `raa status`; UTF-8 of at most 128 bytes */
} raa_options;

/* Such as "1.1.0". */
RAA_EXPORT const char* raa_version(void);

/* In one line, why this thread's latest result other than RAA_OK and RAA_PENDING came about. The next such
 * result overwrites it. Some runtimes move a program between threads, so a thread that has no unread failure
 * of its own gets the program's latest, if nobody has read that or the thread has never failed. */
RAA_EXPORT const char* raa_last_error(void);

/* `node` is a port, a socket's path, or "HOST:PORT,..." for remote nodes, which need a key file. Null
 * pointers stand for $RAA_NODE, or else port 1234, and for $RAA_KEY_FILE. After a failure `*client` is null.
 */
RAA_EXPORT raa_result raa_open(const char* node, const char* key_file, raa_client** client);

/* As raa_open, with a shorter lease than the group's: the locks of a dead client move on sooner, and a
 * shorter pause loses them. It is at least 200 ms. A longer one than the group's, such as RAA_FOREVER, stands
 * for the group's. */
RAA_EXPORT raa_result raa_open_with_lease(const char* node, const char* key_file, int64_t lease_ms,
                                          raa_client** client);

/* Frees the handle, which may be null. The connection stays until its last hold or watch is freed too. */
RAA_EXPORT void raa_close(raa_client* client);

/* Waits for the lock; a timeout of 0 is a try. No signal ends the wait. After a failure `*hold` is null. */
RAA_EXPORT raa_result raa_lock(raa_client* client, const char* name, int64_t timeout_ms,
                               const raa_options* options, raa_hold** hold);

/* As raa_lock, but does not wait: RAA_OK only says that the request is made. raa_check has the answer. */
RAA_EXPORT raa_result raa_request(raa_client* client, const char* name, int64_t timeout_ms,
                                  const raa_options* options, raa_hold** hold);

/* RAA_OK while the lock is held, and RAA_PENDING before. Any other result means that it is not, for good. */
RAA_EXPORT raa_result raa_check(raa_hold* hold);

/* A descriptor that is readable while raa_check has an answer that it has not yet given, and for good once
 * the request has failed or the hold is lost or cancelled. Poll it, and neither read nor close it. The first
 * call makes it. */
RAA_EXPORT raa_result raa_fd(raa_hold* hold, int* fd);

/* Closes that descriptor ahead of raa_unlock, for a program that has more holds than descriptors. */
RAA_EXPORT void raa_close_fd(raa_hold* hold);

/* The fencing token, and a semaphore's slot from 1 to its limit. They are 0 until raa_lock or raa_check has
 * said RAA_OK, and never change afterwards. */
RAA_EXPORT int64_t raa_token(const raa_hold* hold);
RAA_EXPORT int raa_slot(const raa_hold* hold);

/* Withdraws the request or releases the lock, and waits for no answer. The handle stays valid, so other
 * threads may be using it. RAA_LOST if this ends a hold that was lost. */
RAA_EXPORT raa_result raa_cancel(raa_hold* hold);

/* raa_cancel, and frees the handle whatever the result. It may be null. */
RAA_EXPORT raa_result raa_unlock(raa_hold* hold);

/* Asks the group whether anybody holds the lock. The answer may be out of date when it comes. If it finds
 * no holder and cannot be sure of that, the result is RAA_UNAVAILABLE. */
RAA_EXPORT raa_result raa_is_locked(raa_client* client, const char* name, int* locked);

/* Whether `hold` is held in the group of `client`, so that a request through that client could wait for it.
 * It asks the group unless the hold is that client's own, and says no if the group cannot answer. */
RAA_EXPORT raa_result raa_same_group(raa_client* client, raa_hold* hold, int* same);

/* A durable hold has no handle. It outlives this process, until it is released or its TTL has passed. */
typedef struct raa_durable {
    int64_t token;
    int64_t valid_for_ms; /* rely on it for this long from the call's return; RAA_FOREVER with no TTL */
    int slot;             /* of a semaphore */
} raa_durable;

/* As `raa acquire`. `ttl_ms` may be RAA_FOREVER. If this user's `owner` has the hold already, it is renewed;
 * a null owner is shared with no other call. Unless `cancel` is null, the wait ends with RAA_CANCELLED soon
 * after a signal handler or another thread has set it to something other than 0. */
RAA_EXPORT raa_result raa_acquire(raa_client* client, const char* name, const char* owner, int64_t ttl_ms,
                                  int64_t timeout_ms, const raa_options* options, const volatile int* cancel,
                                  raa_durable* hold);

/* These name the hold by its token, or by 0 and its owner. RAA_LOST if it is gone, and for a renewal also if
 * it is broken. They wait up to 30 seconds for the group. */
RAA_EXPORT raa_result raa_renew(raa_client* client, const char* name, int64_t token, const char* owner,
                                raa_durable* hold);
RAA_EXPORT raa_result raa_release(raa_client* client, const char* name, int64_t token, const char* owner);

/* `raa once --key` is raa_lock, raa_once_begin, the job unless `*done`, raa_once_end, and raa_unlock. The
 * hold must be exclusive, and its lock's name is the job's. Each call waits for the group for 30 seconds,
 * or three leases if that is longer. After any result but RAA_OK, do not run the job; after RAA_LOST, unlock
 * and start again. */
RAA_EXPORT raa_result raa_once_begin(raa_hold* hold, const char* key, int* done);

/* An `exit_code` of 0 records the key as done. One from 1 to 255 is only shown by `raa jobs`, and the next
 * caller runs the job again. So it does after RAA_LOST, since the job may have stopped early. */
RAA_EXPORT raa_result raa_once_end(raa_hold* hold, int exit_code);

/* A holder of a lock, or a waiter. Only the library makes this struct and the next, and they may grow. */
typedef struct raa_claim {
    const struct raa_claim* next;
    int64_t token;     /* 0 for a waiter */
    int64_t age_ms;    /* since the grant, or since a waiter asked */
    const char* label; /* null if it has none */
    const char* owner; /* null unless it is durable */
    const char* host;  /* of a remote client, the address that it came from */
    const char* user;  /* of a remote client, the name of its key */
    int pid;           /* 0 over HTTP */
    int shared;        /* true for a semaphore too */
    int slot;          /* of a semaphore's holder, or else 0 */
} raa_claim;

typedef struct raa_status {
    const raa_claim* holders;
    const raa_claim* waiters; /* in their order; a watch does not list them */
    int64_t omitted;          /* how many more there are; a watch lists up to 128 holders from each member */
    int complete;             /* false if some are omitted, or may be missing because a member is silent */
    int skipped;              /* a watch has left changes out before this one */
} raa_status;

/* Asks the group who holds the lock and who waits for it. If it finds no holder and cannot be sure of that,
 * the result is RAA_UNAVAILABLE. Free `*status`, which is null after a failure, with raa_free_status. */
RAA_EXPORT raa_result raa_inspect(raa_client* client, const char* name, const raa_status** status);
RAA_EXPORT void raa_free_status(const raa_status* status);

/* The holders of one lock, now and after each change of them or of `complete`. It goes on through a restart
 * of its node or a move to another. While it has no node, its status is empty and not `complete`. */
typedef struct raa_watch raa_watch;

RAA_EXPORT raa_result raa_watch_open(raa_client* client, const char* name, raa_watch** watch);

/* Waits for the next status, which you free as above. RAA_PENDING if the time runs out; any other result but
 * RAA_OK is final. A reader that falls 64 behind is given the latest, with `skipped`. */
RAA_EXPORT raa_result raa_watch_next(raa_watch* watch, int64_t timeout_ms, const raa_status** status);

/* For an event loop: while this is readable, call raa_watch_next with a timeout of 0. Neither read nor close
 * it. */
RAA_EXPORT raa_result raa_watch_fd(raa_watch* watch, int* fd);

/* Ends the watch and every wait for it. The handle stays valid, so other threads may be using it. */
RAA_EXPORT void raa_watch_cancel(raa_watch* watch);

/* raa_watch_cancel, and frees the handle. Both take a null pointer. */
RAA_EXPORT void raa_watch_close(raa_watch* watch);

#undef RAA_EXPORT

#ifdef __cplusplus
}
#endif

#endif
