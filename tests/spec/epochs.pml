/* Rules 20 to 24 of docs/design/changing-members.md: leases, passing over and tokens while the voters change.
 * There is one list for each epoch, as choosing.pml shows.
 *
 * There are no clocks. A lease may end at any moment. Until then, the witnesses of the round that last renewed it list
 * it, and all others report it silent. That is the least that leases.pml lets one rely on.
 *
 * Every member keeps its disk. There are two exclusive requests, with no reclaims and no retention. A round's PINGs
 * arrive in one step, and so do a request and its REPLY. A link delivers all that has been sent on it at once, and
 * nothing from an incarnation that has ended. Whether a change ever finishes is not checked. */

#include "sets.pml"
#include "lists.pml"

/* -DREMOVED=NAME takes one safeguard out. Each comment gives its rule, and what happens without it. */
mtype:safeguard = {
    nothing,
    two_voters_at_once,      /* one change adds two voters */
    adopt_before_store,      /* 20: a member restarts with the list before the one that it had adopted */
    ping_from_earlier,       /* 21: a witness answers a PING of an earlier epoch, and its PONG counts */
    ping_from_later,         /* 21: a witness answers a PING of a later epoch */
    message_from_later,      /* 21: a link's message from a later epoch is accepted; no configuration fails by it */
    open_round_kept,         /* 21: PONGs of one epoch count under the next */
    leap,                    /* 22: an incarnation goes on, though it had not settled on the list before */
    settle_without_read,     /* 23: it settles with no quorum read under this list */
    settle_without_jump,     /* 23: its counter does not jump to that read's ceiling */
    settle_without_ceiling,  /* 23: it settles without having a higher ceiling confirmed */
    settle_without_adopted,  /* 23: it settles without every peer's ADOPTED */
    propose_unsettled,       /* 24: a proposer does not wait until it has settled */
    propose_without_settled  /* 24: a proposer does not wait until its peers have settled */
};
#define MUTANT(name) (REMOVED == name)

hidden byte no_overlap, token_order, dropped_is_over, read_finds_all;
#define check(property, condition) property = (condition) || OVERLAP_ONLY; assert(property)

#define MEMBER(n) ((n) == MEMBERS -> RESTARTER : n)
#define EPOCH(n) epoch[MEMBER(n)]
#define LIST(e) (MUTANT(two_voters_at_once) && (e) == 1 -> VOTERS(2) : VOTERS(e))
#define QUORUM(e) (SIZE(LIST(e)) / 2 + 1)
#define IS_MAJORITY(set, e) (SIZE((set) & LIST(e)) >= QUORUM(e))

byte chosen;                    /* the latest epoch that has a list */
byte epoch[MEMBERS];            /* the one that each member has adopted */
bit restarted;

/* Incarnations. One that has ended does nothing more, but its lease and its client's hold may last. */
byte unborn, running, leased, has_read, joined;
byte backers[INCARNATIONS];     /* the witnesses of the round that last renewed its lease */
byte view[INCARNATIONS], dropped[INCARNATIONS];
byte greeted[INCARNATIONS];     /* whose HELLO it has had, until it joins */
byte adopted[INCARNATIONS];     /* whose ADOPTED it has had, until it settles */
byte read_here, carried_here;   /* who has made a quorum read under its present list, and had the ceiling confirmed */
byte settled_on[INCARNATIONS];

/* Each incarnation's open round, and what the PONGs say. */
byte answered[INCARNATIONS], listed[INCARNATIONS], silent[INCARNATIONS];
byte saw_ceiling;

/* Requests, by their owners. There are two, so each has one rival. */
byte asked, waiting, inside, has_priority;
byte notes[INCARNATIONS];       /* whose open requests it has noted */
byte reached;                   /* whose link from the rival has reached the rival's request */
byte warned;                    /* who has been sent a list with that request, and has not reached it */
byte permitted;                 /* who has the rival's REPLY */
byte vouchers[INCARNATIONS];
#define RIVAL(n) (ASKERS & ~ONLY(n))

/* Tokens. One round is singled out, whose ceiling the first grant uses up. Only "above that or not" is kept. */
byte first;                     /* whose round that was */
byte covering;                  /* the witnesses whose ceilings are as high */
byte above;                     /* the incarnations whose counters are */
bit granted;

byte choice;                    /* 0 between events */
hidden byte able;

/* Settling. */

inline advance(n) {
    when(HAS(has_read, n) && !(view[n] & ~greeted[n]), insert(joined, n));
    when(HAS(joined, n), greeted[n] = 0);
    when(HAS(has_read, n) &&
         (HAS(read_here, n) || MUTANT(settle_without_read)) &&
         (HAS(carried_here, n) || !TOKENS || MUTANT(settle_without_ceiling) || MUTANT(settle_without_read)) &&
         HAS(joined, n) && (!(view[n] & ~adopted[n]) || MUTANT(settle_without_adopted)),
         settled_on[n] = EPOCH(n); adopted[n] = 0)
}

/* Rule 24. SETTLED is taken to arrive at once, and to tell the proposer nothing else. */
inline propose(n) {
    able = settled_on[n] == chosen || MUTANT(propose_unsettled);
    each(p, view[n], when(settled_on[p] < chosen && !MUTANT(propose_without_settled), able = false));
    when(able, chosen++; printf("%d has list %d chosen\n", n, chosen))
}

inline forget_round(n) { answered[n] = 0; listed[n] = 0; silent[n] = 0; erase(saw_ceiling, n) }

inline forget_request(n) {
    erase(waiting, n); erase(warned, n); erase(permitted, n);
    vouchers[n] = 0
}

inline end(n) {
    erase(running, n); erase(joined, n); erase(read_here, n); erase(carried_here, n); erase(above, n);
    erase(reached, n);
    view[n] = 0; greeted[n] = 0; adopted[n] = 0; notes[n] = 0; dropped[n] = 0;
    forget_round(n);
    forget_request(n)
}

inline expire(n) {
    printf("%d's lease is over\n", n);
    end(n);
    erase(leased, n); erase(has_read, n); erase(inside, n);
    backers[n] = 0
}

/* Rules 20 to 22. */
inline adopt(m, e) {
    printf("member %d adopts list %d\n", m, e);
    epoch[m] = e;
    each(p, running, when(MEMBER(p) == m,
        erase(read_here, p); erase(carried_here, p);
        adopted[p] = 0;
        when(!MUTANT(open_round_kept), forget_round(p));
        if
        :: HAS(REMOVED_BY(e), m) || settled_on[p] + 1 < e && !MUTANT(leap) -> end(p)
        :: else -> advance(p)
        fi))
}

/* With a state directory. The witness's horizon makes up for what else it forgets. */
inline restart() {
    printf("member %d restarts\n", RESTARTER);
    restarted = true;
    end(RESTARTER);
    erase(unborn, RESTARTER);
    include(unborn, LATE & ONLY(MEMBERS));
    when(MUTANT(adopt_before_store) && epoch[RESTARTER] > 0, epoch[RESTARTER]--)
}

/* Rounds. The PINGs reach a smallest majority in one step. An incarnation's first two rounds are taken as one. */

#define ANSWERS(w, n) (epoch[w] == EPOCH(n) || epoch[w] > EPOCH(n) && MUTANT(ping_from_earlier) || \
                       epoch[w] < EPOCH(n) && MUTANT(ping_from_later))
#define JUST_ENOUGH(set, e) (!((set) & ~LIST(e)) && SIZE(set) == QUORUM(e))
#define WORTH_ASKING(set, n) (JUST_ENOUGH(set, EPOCH(n)) || \
    HAS(SLOW & running, n) && EPOCH(n) < CHANGES && JUST_ENOUGH(set, EPOCH(n) + 1))

inline ping(n, witnesses) {
    printf("%d pings the set %d under list %d\n", n, witnesses, EPOCH(n));
    when(HAS(unborn, n), erase(unborn, n); insert(running, n); insert(leased, n); backers[n] = witnesses);
    answered[n] = witnesses;
    each(p, leased & ~ONLY(n), when((backers[p] | answered[p]) & witnesses, insert(listed[n], p)));
    silent[n] = view[n] & ~listed[n];
    when(covering & witnesses, insert(saw_ceiling, n));
    /* A slow disk may leave any ceiling unconfirmed but the one that settling waits for. */
    when(HAS(read_here & ~carried_here & above, n) && !MUTANT(settle_without_ceiling), include(covering, witnesses));
    when(HAS(read_here & ~carried_here & saw_ceiling, n) && MUTANT(settle_without_jump), include(covering, witnesses))
}

inline count_pongs(n) {
    printf("%d renews under list %d, and drops the set %d\n", n, EPOCH(n), silent[n]);
    backers[n] = answered[n];
    when(HAS(saw_ceiling, n) && (silent[n] || !HAS(has_read, n) || !HAS(read_here, n) && !MUTANT(settle_without_jump)),
         insert(above, n));
    if
    :: HAS(read_here, n) -> when(TOKENS, insert(carried_here, n))
    :: else -> include(view[n], listed[n] & ~dropped[n]); insert(read_here, n); insert(has_read, n)
    fi;
    include(dropped[n], silent[n]);
    exclude(view[n], silent[n]); exclude(greeted[n], silent[n]); exclude(adopted[n], silent[n]);
    exclude(notes[n], silent[n]);
    forget_round(n);
    advance(n);
    each(p, running, check(dropped_is_over, !(dropped[p] & has_read)));
    each(p, running & has_read & ~ONLY(n), check(read_finds_all, HAS(view[n], p) || HAS(view[p], n)))
}

#define ALL_ANSWER(set, n) (!((set) & ~(ANSWERS(0, n) | ANSWERS(1, n) << 1 | \
    ANSWERS(2 % MEMBERS, n) << 2 | ANSWERS(3 % MEMBERS, n) << 3)))
#define MAY_PING(n) (HAS(running | unborn, n) && !answered[n] && !HAS(REMOVED_BY(EPOCH(n)), MEMBER(n)) && \
    (HEARTBEATS || !HAS(read_here, n) || view[n] & ~leased || TOKENS && (!HAS(carried_here, n) || MAY_SINGLE_OUT(n))))
#define MAY_SINGLE_OUT(n) (TOKENS && !first && HAS(ASKERS & ~SLOW, n))

inline round(n) {
    d_step { ping(n, choice); when(!HAS(SLOW, n), count_pongs(n)); choice = 0 };
    if
    :: MAY_SINGLE_OUT(n) -> first = ONLY(n); covering = backers[n]
    :: true
    fi
}

/* Links. A delivery brings all that the sender has sent so far: HELLO, REQUEST, FINISHED, ADOPTED and its counter. */

#define ACCEPTS(n, from) (HAS(running, n) && HAS(running, from) && !HAS(dropped[n], from) && \
    !HAS(REMOVED_BY(EPOCH(n)), MEMBER(from)) && (EPOCH(from) <= EPOCH(n) || MUTANT(message_from_later)))

inline deliver(n, from) {
    printf("%d hears from %d\n", n, from);
    insert(view[n], from);
    insert(greeted[n], from);
    when(EPOCH(from) >= EPOCH(n) && settled_on[n] < EPOCH(n), insert(adopted[n], from));
    erase(notes[n], from);
    include(notes[n], (waiting | inside) & ONLY(from));
    when(HAS(ASKERS, n) && HAS(asked, from), insert(reached, n); erase(warned, n));
    when(HAS(above, from), insert(above, n));
    advance(n)
}

/* Rules 7 and 11 to 16. */

inline ask(n, earlier) {
    printf("%d asks\n", n);
    when(earlier, has_priority = ONLY(n));
    insert(asked, n);
    insert(waiting, n)
}

#define DEFERS(n) (HAS(inside, n) || HAS(waiting & has_priority, n))
inline reply(from, n) {
    deliver(from, n);
    deliver(n, from);
    printf("%d replies to %d\n", from, n);
    when(HAS(joined, from), insert(vouchers[n], MEMBER(from)));
    when(HAS(ASKERS, from), insert(permitted, n));
    when(notes[from] & RIVAL(n) & ~dropped[n] && !HAS(reached, n), insert(warned, n); include(view[n], RIVAL(n)))
}

#define VOUCHERS(n) (vouchers[n] | (HAS(joined, n) -> ONLY(MEMBER(n)) : 0))
#define UNOPPOSED(n) (HAS(permitted, n) || dropped[n] & RIVAL(n) || !(notes[n] & RIVAL(n)) && !HAS(warned, n))
#define HAS_TOKEN(n) (!TOKENS || granted || HAS(first & ~above, n))
#define MAY_ENTER(n) (HAS(waiting, n) && IS_MAJORITY(VOUCHERS(n), EPOCH(n)) && UNOPPOSED(n) && HAS_TOKEN(n))
inline enter(n) {
    printf("%d enters under list %d\n", n, EPOCH(n));
    no_overlap = !inside;
    assert(no_overlap);
    when(TOKENS, check(token_order, !granted || HAS(above, n)); granted = true; insert(above, n));
    forget_request(n);
    insert(inside, n)
}

/* Events. */

#define ME _pid
#define PINGS(set) \
    :: set < ONLY(MEMBERS) && MAY_PING(ME) && WORTH_ASKING(set, ME) && ALL_ANSWER(set, ME) -> choice = set
#define MAY_ASK (HAS(ASKERS & running & has_read & ~asked, ME) && (!HAS(ASKS_LAST, ME) || EPOCH(ME) == CHANGES))
#define WITH_PEER(peer) \
    :: d_step { peer < INCARNATIONS && HAS(view[ME], peer) && ACCEPTS(peer % INCARNATIONS, ME) -> \
                deliver(peer % INCARNATIONS, ME) } \
    :: d_step { peer < INCARNATIONS && HAS(waiting, ME) && HAS(view[ME], peer) && !DEFERS(peer) && \
                ACCEPTS(peer % INCARNATIONS, ME) && ACCEPTS(ME, peer % INCARNATIONS) -> \
                reply(peer % INCARNATIONS, ME) }

active [INCARNATIONS] proctype Incarnation() {
    do
    :: atomic {
           if
           PINGS(1) PINGS(2) PINGS(3) PINGS(4) PINGS(5) PINGS(6) PINGS(7)
#if MEMBERS > 3
           PINGS(8) PINGS(9) PINGS(10) PINGS(11) PINGS(12) PINGS(13) PINGS(14)
#endif
           fi;
           round(ME)
       }
    :: d_step { answered[ME] && IS_MAJORITY(answered[ME], EPOCH(ME)) -> count_pongs(ME) }
    :: d_step { answered[ME] -> forget_round(ME) }
    :: d_step { HAS(leased & MORTAL, ME) -> expire(ME) }
    :: d_step { HAS(running & has_read, ME) && EPOCH(ME) == chosen && chosen < CHANGES -> propose(ME) }
    WITH_PEER(0) WITH_PEER(1) WITH_PEER(2) WITH_PEER(3) WITH_PEER(4)
    :: d_step { MAY_ASK && !HAS(reached, ME) -> ask(ME, true) }
    :: d_step { MAY_ASK && asked -> ask(ME, false) }
    :: d_step { MAY_ENTER(ME) -> enter(ME) }
    :: d_step { TOKENS && HAS(inside & running, ME) -> erase(inside, ME); printf("%d releases\n", ME) }
    od
}

#define ADOPTS(e) \
    :: d_step { epoch[_pid - INCARNATIONS] < e && e <= chosen -> adopt(_pid - INCARNATIONS, e) }

active [MEMBERS] proctype Member() {
    do
    ADOPTS(1) ADOPTS(2) ADOPTS(3)
    :: d_step { RESTARTS && _pid - INCARNATIONS == RESTARTER && chosen && !restarted -> restart() }
    od
}

init {
    d_step {
        unborn = LATE & BELOW(MEMBERS);
        running = AT_WORK; leased = AT_WORK; has_read = AT_WORK; joined = AT_WORK; read_here = AT_WORK;
        asked = ASKED; waiting = ASKED; has_priority = ASKED;
        when(TOKENS, carried_here = AT_WORK);
        each(p, AT_WORK, backers[p] = VOTERS(0); view[p] = AT_WORK & ~ONLY(p))
    }
}
