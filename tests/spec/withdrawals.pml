/* Rules 39 to 42: a client withdraws a request, and each node hears of that at any later moment.
 *
 * Each request is withdrawn by itself, with only its own token. That covers the code, where the requests of a
 * connection go together with the highest of their tokens. All the holds under one retained request count as one. */

/* Rule 39. A client that is inside through r first releases its hold, although the node may never read that. So a
 * hold that awaits its reclaim keeps its old claim, and so does a later hold under the same retained request. */
inline withdraw(r) {
    when(USED(r) && !MUTANT(withdrawn_before_reclaim), leave(hold[r]); via[hold[r]] = NOWHERE);
    printf("the client of request %d withdraws it\n", r);
    insert(withdrawn, r);
    answer[r] = 0
}

/* Rule 40. The lists change only if r was the latest request of its owner and mode that still stood. */
#define SAME_MODE(r) (HAS(shared, r) -> shared : ~shared)
#define IS_LISTED(n, r) (HAS(notes[n], r) && !(later[r] & STANDING(n) & SAME_MODE(r)))
inline set_aside(n, r) {
    when(IS_LISTED(n, r) && !MUTANT(no_answer_on_withdrawal),
        include(deferred[n], notes[n] & CONFLICTS(r) & ~made_by[owner[r]]));
    insert(aside[n], r);
    when(MUTANT(withdrawal_is_a_reply), each(q, OWN(n) & waiting, erase(awaited[q], owner[r])))
}

/* Rule 42. A request that only waits, or is only retained, has no hold that could have moved. */
inline end_claim(n, r) {
    if
    :: HAS(WAITERS | retained, r) || MUTANT(withdrawal_is_a_release) -> finish(n, ONLY(r))
    :: else -> abandon(n, r)
    fi
}

/* The news changes nothing at a node that knows the request to be over. */
#define IS_NEWS(n, r) \
    (owner[r] == n -> HAS(outstanding, r) : !HAS(aside[n] | finished[n], r) && !HAS(dropped[n], owner[r]))

proctype Withdrawal(byte n, r) {
    do
    :: d_step { HAS(WITHDRAWERS, n) && HAS(made_by[n] & ~withdrawn, r) -> withdraw(r) }
    :: d_step {
        HAS(withdrawn, r) && HAS(alive & ~DEAF, n) && IS_NEWS(n, r) ->
        printf("%c%d hears that request %d is withdrawn\n", NAME(n), r);
        when(!MUTANT(withdrawal_without_token), include(counter[n], token[r]));
        if
        :: owner[r] == n -> end_claim(n, r)
        :: else -> set_aside(n, r)
        fi;
        react(n)
    }
    :: d_step {  /* the old node reads a release that the client sent before it left */
        HAS(OWN(n) & withdrawn & ~waiting & ~retained, r) && !HAS(inside, hold[r]) && RELEASES ->
        finish(n, ONLY(r));
        react(n)
    }
    od
}
