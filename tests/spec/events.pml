/* All that can happen to a request, a link and an incarnation. A process here is a list of events, and has no state. */

byte reentries;

/* Rule 16: a lease and a quorum read are enough to ask. */
#define MAY_BEGIN (HAS(alive & has_read, n) && !HAS(made, r))
/* A Lamport clock gives any stamp that is later than those that its node has seen. */
#define MAY_STAMP (MAY_BEGIN && !IS_RECLAIM(r) && (made_by[n] | notes[n] | finished[n]) >> r == 0)
#define OURS(set) (HAS(made_by[n] & claims[h] & (set), r))
#define HELD OURS(outstanding & ~waiting & ~retained)
#define LONG_JOB HAS(LONG_JOBS, owner[h])

/* Request r of incarnation n, which claims hold h. */
proctype Request(byte n, r, h) {
    do
    :: atomic {
        if
        :: MAY_STAMP || MAY_BEGIN && IS_RECLAIM(r) && HAS(granted, h) && LONG_JOB ->
            if
            :: IS_RECLAIM(r) -> include(shared, HAS(shared, h) << r); include(counter[n], token[h])
            :: !IS_RECLAIM(r) && SHARED -> insert(shared, r)
            :: !IS_RECLAIM(r)
            fi;
            d_step { ask(n, r, h) }
        :: d_step {  /* a grant, or a re-entry (rule 8) */
            OURS(allowed) && !IS_RECLAIM(r) || OURS(retained) && reentries < REENTRIES ->
            stop_waiting(r);
            promise(n, r);
            when(WANTED(r), insert(granted, h); be_inside(r, SPAN(n)); issue_token(n, h));
            when(HAS(retained, r), reentries++; erase(retained, r))
        }
        :: d_step {  /* the node answers a reclaim or a renewal */
            OURS(allowed) && IS_RECLAIM(r) ||
            HELD && USED(r) && LONG_JOB && SPAN(n) > deadline[h] && SPAN(n) > answer[r] ->
            stop_waiting(r);
            promise(n, r);
            when(WANTED(r), answer[r] = SPAN(n))
        }
        :: d_step { OURS(made) && MAY_ACCEPT(r) -> accept_answer(r) }
        :: d_step {  /* a release */
            HELD && USED(r) && RELEASES ->
            leave(h); via[h] = NOWHERE; forget_promise(r);
            finish(n, ONLY(r))
        }
        :: d_step {  /* a release that retains the permission (rule 8) */
            HELD && USED(r) && REENTRIES && !IS_RECLAIM(r) && !HAS(shared, r) && !deferred[n] && OWN(n) == ONLY(r) ->
            leave(h); via[h] = NOWHERE; forget_promise(r);
            insert(retained, r);
            when(MUTANT(retained_counts_as_finished), each(p, view[n], send(n, p, FINISHED, r, 0)))
        }
        :: d_step { OURS(retained) || OURS(WAITERS) && TIME_OUTS -> finish(n, ONLY(r)) }
        :: d_step {  /* a claim expires, or a reclaim is given up */
            HELD && MAY_EXPIRE(r) && (RELEASES || RECLAIMS || TIMED) || OURS(waiting) && IS_RECLAIM(r) ->
            before_expiry(r);
            abandon(n, r)
        }
        fi;
        d_step { react(n) }
    }
    od
}

proctype Peer(byte n, from) {
    do
    :: d_step {
        len(LINK(from, n)) > 0 && !CUT(ONLY(n) | ONLY(from)) -> receive(n, from); react(n)
    }
    :: d_step { HAS(view[n], from) && MAY_DROP(from) -> before_drop(from); drop(n, from); react(n) }
    od
}

proctype Incarnation(byte n) {
    do
    :: d_step {
        !HAS(started, n) && (n < MEMBERS || HAS(started & ~alive, n - MEMBERS)) ->
        printf("%c%d starts\n", NAME(n));
        insert(started, n); insert(alive, n);
        start(n)
    }
    :: d_step { HAS(alive & MORTAL, n) -> crash(n) }
    od
}

init {
    byte n, i, h;
    atomic {
        /* The group has formed, and all but the LATE have joined. */
        started = BELOW(MEMBERS) & ~LATE;
        alive = started; has_read = started; joined = started; ever_in_a_view = started;
        each(n, started, view[n] = started & ~ONLY(n); greeted[n] = view[n]);
        set_up();
        each(n, BELOW(INCARNATIONS),
            when(HAS(MORTAL | ~started, n), run Incarnation(n));
            each(i, BELOW(INCARNATIONS) & ~ONLY(n), run Peer(n, i));
            each(i, BELOW(REQUESTS) & ~BELOW(RECLAIMS), when(HAS(ASKERS(i - RECLAIMS), n), run Request(n, i, i)));
            when(WITHDRAWERS, each(i, BELOW(REQUESTS), run Withdrawal(n, i)));
            each(i, BELOW(RECLAIMS), when(HAS(RECLAIMERS(i), n),
                each(h, BELOW(REQUESTS) & ~BELOW(RECLAIMS), run Request(n, i, h)))))
    }
}
