/* Rules 33 to 35 of docs/design/durable-holds.md: an ordinary hold never overlaps a durable one. It also shows why
 * rule 41 of staying-up.md lets nobody withdraw a durable request.
 *
 * There is one lock, every request is exclusive, and the members do not change. These things are taken on trust:
 * - From raa.pml: one request is permitted at a time, and the requests of a crashed node have ended when it is dropped.
 * - From registers.pml: the register is atomic, and a read completes or discards a half-stored value. A member erases
 *   the register only when no hold can come of it. A lost disk is like a restart.
 *
 * A mark can only prevent an overlap, so each is set as late and cleared as early as the rules allow. Thus everybody
 * learns at once that a request has ended, and a sweep has all its answers at the moment when it begins. */

#include "sets.pml"

/* OWNER gives each request's node. The requests may be made in any order. */
#if defined marks_of_two_nodes
#define OWNER(r) (r)

#elif defined marks_of_one_node
#define OWNER(r) 0

#elif defined marks_of_ordinary
#define OWNER(r) (r)
#define DURABLE(r) false

#elif defined marks_of_three_requests
#define REQUESTS 3
#define OWNER(r) ((r) > 0)
#define CRASHES 1

#elif defined marks_of_four
#define MEMBERS 4
#define OWNER(r) (r)
#define CRASHES 1
#endif

#ifndef REQUESTS
#define REQUESTS 2
#endif
#ifndef DURABLE
#define DURABLE(r) ((r) > 0)
#endif
#ifndef MEMBERS
#define MEMBERS 3
#endif
#ifndef CRASHES
#define CRASHES 2
#endif
#ifndef REMOVED
#define REMOVED nothing
#endif

/* -DREMOVED=NAME takes one safeguard out. Each comment gives its rule, and what happens without it. */
mtype:safeguard = {
    nothing,
    request_leaves_no_mark,     /* 33: a peer's REQUEST sets no mark */
    hello_leaves_no_mark,       /* 33: a request in a HELLO sets no mark */
    own_request_leaves_no_mark, /* 33: the node's own request sets no mark */
    finished_clears_mark,       /* 33: the mark ends with the request */
    older_sweep_clears_mark,    /* 33: a sweep clears it, though it began before the request had ended */
    minority_clears_mark,       /* 33: a sweep clears it, though it has reached no majority */
    promise_leaves_no_mark,     /* 33: a register that is only promised is no mark */
    starts_unmarked,            /* 33: a new incarnation has nothing marked */
    sweep_before_joining,       /* 33: its first sweep counts, though it began before it had joined */
    marked_reply_ignored,       /* 34: a request does not read for a mark in a REPLY */
    own_mark_ignored,           /* 34: it does not read for its own node's mark */
    unvouched_without_read,     /* 34: it does not read, though no majority has vouched */
    add_after_end,              /* 35: a node adds the hold after the request has ended */
    durable_uses_retained,      /* 35: a further, durable request uses a retained permission */
    durable_retained,           /* 35: a durable request's permission is retained */
    ungranted_retained,         /* 35: the permission of a request that got no grant is retained */
    durable_withdrawn           /* 41: a durable request is withdrawn, while its node goes on to add the hold */
};
#define MUTANT(name) (REMOVED == name)
#define EVERYBODY BELOW(MEMBERS)

hidden byte no_overlap;

/* Members. One that crashes is replaced at once, by an incarnation that may stay silent for ever. */
byte joined = EVERYBODY, crashes;
byte in_hello[MEMBERS]; /* the requests that it will learn of from HELLO, and from no REQUEST */

/* Marks. The reasons for a mark are durable requests, and NEW for an incarnation that has yet to sweep. */
#define NEW REQUESTS
byte reasons[MEMBERS];
byte has_register, has_value;
#define MARKED(m) (reasons[m] || HAS((MUTANT(promise_leaves_no_mark) -> has_value : has_register), m))

byte swept_early; /* for older_sweep_clears_mark: who has swept while a durable request was open */

/* Requests. */
byte made, open;
byte withdrawn;        /* for durable_withdrawn; an ordinary request that is withdrawn simply ends */
byte noted[REQUESTS], replied[REQUESTS], vouched[REQUESTS];
byte listed[REQUESTS]; /* the open requests in the lists that it was sent */
byte told;             /* the requests that have had a REPLY with a mark */

/* The one request that is permitted. */
mtype:phase = { nobody, reading, inside, adding, retained };
mtype:phase phase = nobody;
byte head;

/* The register, and the round that adds a hold. */
mtype:state = { no_hold, half_stored, stored };
mtype:state hold = no_hold;
bit in_round;
byte adder, promised;

inline check_overlap() { no_overlap = !(phase == inside && hold == stored); assert(no_overlap) }

#define LEAVES_NO_MARK(m, r) (m == OWNER(r) -> MUTANT(own_request_leaves_no_mark) : \
    (HAS(in_hello[m], r) -> MUTANT(hello_leaves_no_mark) : MUTANT(request_leaves_no_mark)))
inline note(m, r) {
    printf("%d notes request %d\n", m, r);
    insert(noted[r], m);
    when(DURABLE(r) && !LEAVES_NO_MARK(m, r), insert(reasons[m], r));
    erase(in_hello[m], r)
}

inline request(r) {
    printf("%d makes request %d\n", OWNER(r), r);
    insert(made, r);
    insert(open, r);
    note(_pid, r)
}

#define WAITS(r) (HAS(open & ~withdrawn, r) && (phase == nobody || head != r))
#define MAY_NOTE(m, r) (HAS(open, r) && !HAS(noted[r], m))

/* Rules 7 and 13. A node that joins answers again. */
#define MAY_REPLY(m, r) (WAITS(r) && m != OWNER(r) && HAS(noted[r] & (~replied[r] | joined & ~vouched[r]), m) && \
    (phase == nobody || OWNER(head) != m) && !(withdrawn && in_round && OWNER(adder) == m))
inline reply(m, r) {
    printf("%d replies to request %d; marked: %d, vouches: %d\n", m, r, MARKED(m), HAS(joined, m));
    insert(replied[r], m);
    include(vouched[r], joined & ONLY(m));
    when(MARKED(m), insert(told, r));
    each(q, open & ~ONLY(r), when(HAS(noted[q], m), insert(listed[r], q)))
}

/* Rules 15 and 16. A view may lack any incarnation that has yet to join. */
#define HEARD(r) (replied[r] | ONLY(OWNER(r)))
#define BLOCKS(q, r) (q < REQUESTS && HAS(open & ~withdrawn, q) && \
    (HAS(listed[r], q) || HAS(noted[q % REQUESTS], OWNER(r))) && !HAS(HEARD(r), OWNER(q)))
#define VOUCHED(r) MAJORITY(SIZE(vouched[r] | joined & ONLY(OWNER(r))))
#define MAY_PERMIT(r) (WAITS(r) && phase == nobody && !BLOCKS(0, r) && !BLOCKS(1, r) && !BLOCKS(2, r) && \
    (VOUCHED(r) || HAS(joined, OWNER(r)) && !(joined & ~HEARD(r))))
inline forget_replies(r) { replied[r] = 0; vouched[r] = 0; listed[r] = 0; erase(told, r) }
inline begin_add(r) { phase = adding; in_round = 1; adder = r; promised = 0 }
inline end_add() { in_round = 0; adder = 0; promised = 0 }
inline permit(r) {
    printf("request %d is permitted\n", r);
    head = r;
    when(!VOUCHED(r), each(p, EVERYBODY & ~joined & ~noted[r], insert(in_hello[p], r)));
    if
    :: DURABLE(r) -> begin_add(r)
    :: else ->
        phase = (HAS(told, r) && !MUTANT(marked_reply_ignored) || MARKED(OWNER(r)) && !MUTANT(own_mark_ignored) ||
                 !VOUCHED(r) && !MUTANT(unvouched_without_read) -> reading : inside)
    fi;
    forget_replies(r);
    check_overlap()
}

inline finish(r) {
    printf("request %d ends\n", r);
    when(phase != nobody && head == r, phase = nobody; head = 0);
    when(adder == r && !MUTANT(add_after_end), end_add());
    erase(open, r);
    noted[r] = 0;
    forget_replies(r);
    each(w, BELOW(REQUESTS), erase(listed[w], r));
    each(w, EVERYBODY,
        erase(in_hello[w], r);
        when(MUTANT(finished_clears_mark) || HAS(swept_early, w), erase(reasons[w], r)))
}

/* Rules 8 and 35. */
#define MAY_RETAIN (phase == inside || phase == adding && !in_round && MUTANT(durable_retained) || \
    phase == reading && MUTANT(ungranted_retained))
inline use_retained_durably() {
    printf("%d uses its retained permission durably\n", OWNER(head));
    insert(reasons[OWNER(head)], head);
    begin_add(head)
}

inline add_hold() {
    printf("request %d adds its hold\n", adder);
    hold = half_stored;
    end_add()
}

/* The ACCEPTs reach a majority, or a round completes the value. */
inline store_hold() {
    printf("the hold is stored\n");
    hold = stored;
    when(MUTANT(promise_leaves_no_mark), has_value = has_register);
    check_overlap()
}

/* An erased promise is below every floor, so its round can do nothing more. */
inline erase_register(m) {
    printf("%d erases the register\n", m);
    erase(has_register, m);
    erase(has_value, m);
    when(HAS(promised, m), end_add())
}

#define MAY_SWEEP(m, set) (set <= EVERYBODY && HAS(set, m) && reasons[m] && \
    SIZE(set) == MEMBERS / 2 + 1 - MUTANT(minority_clears_mark))
inline sweep(m, set) {
    printf("%d sweeps the set %d\n", m, set);
    when(has_register & set, insert(has_register, m));
    when(has_value & set, insert(has_value, m));
    when(MUTANT(older_sweep_clears_mark), insert(swept_early, m));
    reasons[m] = reasons[m] & (open | (HAS(joined, m) || MUTANT(sweep_before_joining) -> 0 : ONLY(NEW)))
}

inline restart(m) {
    printf("%d crashes, is dropped, and restarts\n", m);
    crashes++;
    erase(joined, m);
    each(q, open, when(OWNER(q) == m, finish(q)));
    each(q, open, erase(noted[q], m); erase(replied[q], m));
    in_hello[m] = open;
    reasons[m] = (MUTANT(starts_unmarked) -> 0 : ONLY(NEW))
}

#define FOR_REQUEST(r) \
    :: d_step { MAY_NOTE(_pid, r) -> note(_pid, r) } \
    :: d_step { MAY_REPLY(_pid, r) -> reply(_pid, r) } \
    :: d_step { _pid == OWNER(r) && !HAS(made, r) -> request(r) } \
    :: d_step { _pid == OWNER(r) && MAY_PERMIT(r) -> permit(r) } \
    :: d_step { _pid == OWNER(r) && HAS(open, r) -> finish(r) }
#define FOR_SET(set) :: d_step { MAY_SWEEP(_pid, set) -> sweep(_pid, set) }

active [MEMBERS] proctype Member() {
    do
    FOR_REQUEST(0) FOR_REQUEST(1)
#if REQUESTS > 2
    FOR_REQUEST(2)
#endif
    FOR_SET(1) FOR_SET(2) FOR_SET(4) FOR_SET(3) FOR_SET(5) FOR_SET(6) FOR_SET(7) FOR_SET(11) FOR_SET(13) FOR_SET(14)
    :: d_step { in_round && !HAS(promised, _pid) ->
                printf("%d promises\n", _pid); insert(promised, _pid); insert(has_register, _pid) }
    :: d_step { hold == no_hold && HAS(has_register, _pid) -> erase_register(_pid) }
    :: d_step { crashes < CRASHES -> restart(_pid) }
    :: d_step { !HAS(joined, _pid) && !in_hello[_pid] -> printf("%d joins\n", _pid); insert(joined, _pid) }
    od
}

active proctype Lock() {
    do
    :: d_step { in_round && MAJORITY(SIZE(promised)) && hold == no_hold -> add_hold() }
    :: d_step { hold == half_stored -> store_hold() }
    :: d_step { hold != no_hold -> printf("the hold is released or discarded\n"); hold = no_hold }
    :: d_step { phase == reading && hold == no_hold ->
                printf("request %d reads no hold, and enters\n", head); phase = inside }
    :: d_step { MAY_RETAIN -> printf("request %d is retained\n", head); phase = retained }
    :: d_step { phase == retained -> printf("a client enters under it\n"); phase = inside; check_overlap() }
    :: d_step { phase == retained && MUTANT(durable_uses_retained) -> use_retained_durably() }
    :: d_step { phase == adding && MUTANT(durable_withdrawn) ->
                printf("request %d is withdrawn\n", head); insert(withdrawn, head); phase = nobody; head = 0 }
    od
}
