/* Leases and views with no clock: the three lemmas that leases.pml checks, taken on trust. Without timers there are
 * far fewer states, which leaves room for more requests, restarts and members. */

/* read_finds_all. The counter jumps to a ceiling above every token so far. */
inline start(n) {
    insert(has_read, n);
    counter[n] = BELOW(tokens);
    each(peer, started, add_to_view(n, peer))
}

/* expired_is_unused: by the time that a node gives a claim up, its client has stopped counting on it. */
#define MAY_EXPIRE(r) true
inline before_expiry(r) {
    answer[r] = 0;
    when(USED(r), leave(hold[r]))
}

/* dropped_is_over: only the dead are dropped, and by then their clients have stopped counting on them. */
#define MAY_DROP(n) (DROPS && !HAS(alive, n))
inline before_drop(n) { each(q, made_by[n], before_expiry(q)) }

inline crash(n) { die(n) }
#define SPAN(n) 1
inline promise(n, r) { skip }
inline forget_promise(r) { skip }

/* When nothing more can happen, no client is left waiting while a majority is alive. A node does not answer again on
 * FINISHED, so a request may rightly wait for a drop if a list names a request whose end only the sender has seen. */
proctype Progress() {
    d_step {
        timeout ->
        list = waiting & ~withdrawn;
        when(!DROPS, each(q, waiting, each(p, alive, when(LAST_LIST(q, p) & finished[p], erase(list, q)))));
        check(no_deadlock, !list || !MAJORITY(SIZE(alive)) || !RELEASES)
    }
}

inline set_up() { run Progress() }
