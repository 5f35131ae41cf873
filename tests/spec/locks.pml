/* What a node does: Ricart-Agrawala over a view (rules 6 to 8), with notes, passing over and reclaiming (11 to 19).
 * The lists of rule 40 are here too, and the rest of withdrawing is in withdrawals.pml. */

/* Incarnations. */
#define MEMBER(n) ((n) % MEMBERS)
#define NAME(n) 'A' + MEMBER(n), n / MEMBERS + 1  /* for "%c%d" in a counterexample */
byte started, alive, has_read, joined;
byte view[INCARNATIONS], greeted[INCARNATIONS], dropped[INCARNATIONS];
byte ever_in_a_view;

/* Requests. A request's number is its stamp. Reclaims have the lowest, since they go before every waiter. */
#define IS_RECLAIM(r) ((r) < RECLAIMS)
byte made, shared, outstanding, waiting, retained;
byte allowed;                                      /* the waiting requests that rule 15 lets in now */
byte owner[REQUESTS], made_by[INCARNATIONS];
byte hold[REQUESTS], claims[REQUESTS];             /* a hold is named by its first request; reclaims claim it too */
byte awaited[REQUESTS], vouchers[REQUESTS], listed[REQUESTS];

/* What each incarnation knows of the others' requests. */
byte notes[INCARNATIONS], deferred[INCARNATIONS], finished[INCARNATIONS];

/* Rule 40. These stay empty in a configuration with no withdrawals. */
byte aside[INCARNATIONS];                          /* the withdrawn requests that each has heard of */
byte later[REQUESTS];                              /* the requests that the same owner has made since */
byte last_lists[REQUESTS * INCARNATIONS];          /* the latest list that a request has from each sender */
#define LAST_LIST(r, sender) last_lists[(r) * INCARNATIONS + sender]
#define STANDING(n) (notes[n] & ~aside[n])

/* Other locks raise a counter by any amount, so all that is sure of one is the set of tokens that it has reached. */
byte counter[INCARNATIONS], last_token[INCARNATIONS];

#define OWN(n) (made_by[n] & outstanding)
#define WAITERS (waiting & ~BELOW(RECLAIMS))
#define CONFLICTS(r) (~claims[hold[r]] & ~(HAS(shared, r) * shared))
/* Rule 7: the requests of n that make it defer r. */
#define AHEAD(n, r) (OWN(n) & CONFLICTS(r) & (~WAITERS | BELOW(r)))

/* Rule 6: a link keeps order, and may take for ever. A message has a request, a list, a vouch and a counter. */
mtype = { HELLO, REQUEST, REPLY, FINISHED };
chan links[INCARNATIONS * (INCARNATIONS - 1)] = [BACKLOG] of { mtype, byte, byte, bit, byte };
#define LINK(from, to) links[from * (INCARNATIONS - 1) + to - (to > from)]

inline send(sender, receiver, verb, subject, attached) {
    when(HAS(alive, receiver) && !HAS(dropped[receiver], sender),
        LINK(sender, receiver) ! verb, subject, attached,
            (verb == REPLY && (HAS(joined, sender) || MUTANT(unjoined_vouches))),
            (verb == FINISHED && MUTANT(finished_without_counter) -> 0 : counter[sender]))
}

inline discard(sender, receiver) {
    do
    :: len(LINK(sender, receiver)) > 0 -> LINK(sender, receiver) ? _, _, _, _, _
    :: else -> break
    od;
    skip
}

/* Rules 11 and 14: HELLO lists all that is outstanding, and those that wait ask the newcomer too. */
inline add_to_view(n, newcomer) {
    when(newcomer != n && !HAS(view[n] | dropped[n], newcomer),
        insert(view[n], newcomer);
        insert(ever_in_a_view, newcomer);
        list = OWN(n);
        when(MUTANT(hello_omits_waiting), exclude(list, WAITERS));
        when(MUTANT(hello_omits_retained), exclude(list, retained));
        send(n, newcomer, HELLO, 0, list);
        when(!MUTANT(newcomer_not_asked),
            each(q, OWN(n) & waiting, insert(awaited[q], newcomer); send(n, newcomer, REQUEST, q, 0))))
}

/* Rules 5, 7 and 9: a dropped peer counts as having replied, and the ceiling is above its tokens. */
inline drop(n, gone) {
    printf("%c%d drops %c%d\n", NAME(n), NAME(gone));
    erase(view[n], gone);
    erase(greeted[n], gone);
    insert(dropped[n], gone);
    discard(gone, n);
    exclude(notes[n], made_by[gone]);
    exclude(deferred[n], made_by[gone]);
    each(q, OWN(n), erase(awaited[q], gone));
    include(counter[n], last_token[gone])
}

/* Replies that are still on their way would be ignored. Removing them now saves states. */
inline stop_waiting(r) {
    each(p, started & ~ONLY(owner[r]),
        do
        :: LINK(p, owner[r]) ?? [REPLY, eval(r), _, _, _] -> LINK(p, owner[r]) ?? REPLY, eval(r), _, _, _
        :: else -> break
        od);
    erase(waiting, r);
    erase(allowed, r);
    when(WITHDRAWERS, each(p, started, LAST_LIST(r, p) = 0));
    awaited[r] = 0; vouchers[r] = 0; listed[r] = 0
}

/* Rule 12. */
inline finish(n, requests) {
    each(q, requests,
        printf("%c%d finishes request %d\n", NAME(n), q);
        each(p, view[n], send(n, p, FINISHED, q, 0));
        stop_waiting(q);
        erase(outstanding, q);
        erase(retained, q))
}

/* Request r claims hold h. Unless it is a reclaim, h is r. */
inline ask(n, r, h) {
    printf("%c%d makes request %d, for hold %d\n", NAME(n), r, h);
    finish(n, OWN(n) & retained);
    when(WITHDRAWERS, each(q, made_by[n], insert(later[q], r)));
    owner[r] = n; hold[r] = h; awaited[r] = view[n];
    insert(made, r); insert(made_by[n], r); insert(claims[h], r); insert(outstanding, r); insert(waiting, r);
    when(IS_RECLAIM(r), include(deferred[n], notes[n] & CONFLICTS(r)));  /* rule 17: it takes back our replies */
    each(p, view[n], send(n, p, REQUEST, r, 0))
}

/* Rule 19: a claim ends with no word from its client. The waiters may ask again, as any request may. */
inline abandon(n, r) {
    when(!MUTANT(expiry_keeps_replies), finish(n, OWN(n) & WAITERS & CONFLICTS(r)));
    finish(n, ONLY(r))
}

inline receive(n, from) {
    LINK(from, n) ? kind, about, carried, vouches, news;
    printf("%c%d gets %e from %c%d", NAME(n), kind, NAME(from));
    when(kind != HELLO, printf(" on request %d", about));
    when(vouches, printf(", vouching"));
    each(q, carried, printf(", listing %d", q));
    printf("\n");
    include(counter[n], news);
    if
    :: kind == HELLO ->
        add_to_view(n, from);
        insert(greeted[n], from);
        include(notes[n], carried)
    :: kind == REQUEST ->
        insert(notes[n], about);
        insert(deferred[n], about);  /* until react() finds nothing ahead of it */
        finish(n, OWN(n) & retained);
        when(IS_RECLAIM(about) && !MUTANT(reclaim_leaves_replies),  /* rule 17 */
            each(q, OWN(n) & waiting & CONFLICTS(about), insert(awaited[q], from)))
    :: kind == FINISHED ->
        erase(notes[n], about);
        erase(deferred[n], about);
        erase(aside[n], about);
        insert(finished[n], about)
    :: kind == REPLY ->
        erase(awaited[about], from);
        if
        :: WITHDRAWERS -> LAST_LIST(about, from) = carried  /* rule 40: it replaces the sender's earlier list */
        :: else -> include(listed[about], carried)
        fi;
        when(vouches, insert(vouchers[about], MEMBER(from)));
        when(!MUTANT(listed_stranger_ignored), each(other, carried, add_to_view(n, owner[other])))  /* rule 14 */
    fi
}

/* Rule 13: what n knows that conflicts with r. Rule 17: less all from those that claim the same hold, even if that
 * claim is withdrawn. Rule 40: of each owner, only the latest request that is not withdrawn. */
inline make_list(n, r) {
    list = (STANDING(n) | OWN(n)) & CONFLICTS(r);
    when(WITHDRAWERS, each(other, list, when(list & later[other], erase(list, other))));
    when(IS_RECLAIM(r),
        each(other, (notes[n] | OWN(n)) & claims[hold[r]] & ~ONLY(r), exclude(list, made_by[owner[other]]));
        when(MUTANT(reclaim_ignores_all_waiters), list = 0))
}

/* Rules 15 and 40: a listed request is disregarded only once n has heard of it from its owner. */
inline add_last_lists(n, r) {
    each(other, started,
        exclude(LAST_LIST(r, other), notes[n] | finished[n]);
        when(MUTANT(receiver_strikes_listed), exclude(LAST_LIST(r, other), aside[n]));
        include(list, LAST_LIST(r, other)))
}

/* Rule 15. Patience is absent: a request that is allowed may enter at any moment, or go on waiting. */
inline decide(n, r) {
    votes = vouchers[r] | HAS(joined, n) << MEMBER(n);
    votes = SIZE(votes) + (MUTANT(less_than_majority) || MUTANT(reclaim_less_than_majority) && IS_RECLAIM(r));
    when(MUTANT(all_replies_suffice) && HAS(joined, n) && !awaited[r], votes = MEMBERS);
    make_list(n, r);
    list = (MUTANT(ignore_own_notes) -> 0 : list) | (MUTANT(ignore_lists) -> 0 : listed[r]);
    when(WITHDRAWERS, add_last_lists(n, r));

    erase(allowed, r);
    when(MAJORITY(votes) && !AHEAD(n, r), insert(allowed, r));
    each(other, list & ~finished[n], when(HAS(awaited[r], owner[other]), erase(allowed, r)))
}

/* After each event a node joins if it can, answers what it can, and looks again at its own requests. */
inline react(n) {
    when(MUTANT(withdrawal_erases_note), exclude(notes[n], aside[n]); exclude(deferred[n], aside[n]));
    when(HAS(has_read & ~joined, n) && greeted[n] == view[n],
        insert(joined, n);
        when(!MUTANT(no_vouch_on_joining), include(deferred[n], notes[n])));  /* rule 13: it answers again */
    each(q, deferred[n], when(!AHEAD(n, q),
        erase(deferred[n], q);
        make_list(n, q);
        when(HAS(waiting, q), send(n, owner[q], REPLY, q, list))));
    each(q, OWN(n) & waiting, decide(n, q))
}

/* A crash, or a lease expiry. What it has sent may still arrive, and its clients are still inside. */
inline die(n) {
    printf("%c%d ends\n", NAME(n));
    erase(alive, n);
    erase(joined, n);
    each(q, OWN(n), stop_waiting(q); erase(outstanding, q); erase(retained, q));
    each(p, started & ~ONLY(n), discard(p, n));
    aside[n] = 0;
    view[n] = 0; greeted[n] = 0; dropped[n] = 0; notes[n] = 0; deferred[n] = 0; finished[n] = 0; counter[n] = 0
}
