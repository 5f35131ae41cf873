/* Rules 28 to 32 of docs/design/registers.md, for one register. Its value is empty or one hold.
 *
 * There are no clocks. A sweep, a read or a phase of a round may take for ever, except that the wait of rule 30 ends
 * those that counted on the lost disk. A PREPARE or an ACCEPT may arrive at any later time. No two rounds have one
 * ballot. A floor may rise at any moment, which covers the floor that a sweep's question carries. An answer to a sweep
 * is one page, and gives the register whether or not it has changed. A member that loses its disk keeps its epoch, and
 * a majority is always whole. Whether anything ever finishes is not checked.
 *
 * To keep the search small, only some members sweep step by step, or put off writing to their disks. */

#include "sets.pml"
#include "rounds.pml"

/* -DREMOVED=NAME takes one safeguard out. Each comment gives its rule, and what happens without it. */
mtype:safeguard = {
    nothing,
    promise_before_store,     /* 28: a member answers a PREPARE before it has stored the promise */
    accept_before_store,      /* 28: a member answers an ACCEPT before it has stored the value */
    round_across_epochs,      /* 28: a round counts answers from several epochs */
    round_outlasts_lease,     /* 28: a phase of a round goes on after the wait of rule 30 */
    read_before_store,        /* 29: a member shows a read what it has yet to store */
    read_ignores_ballots,     /* 29: a short read takes the highest ballot, though the answers differ */
    read_ignores_promises,    /* 29: a short read succeeds in spite of a later promise */
    copy_without_promise,     /* a sweep copies values, but no promises */
    sweep_across_epochs,      /* a sweep counts answers from several epochs */
    sweep_outlasts_lease,     /* a sweep goes on after the wait of rule 30 */
    page_before_store,        /* a member shows a sweep a value that it has yet to store */
    page_omits_unstored,      /* it shows the value on its disk instead, and stores the newer one later */
    late_page_merged,         /* a member merges an answer after its sweep has ended */
    empty_disk_answers,       /* 30: a process answers rounds and reads before it has copied */
    empty_disk_counts,        /* 30: its answer to a sweep counts towards a majority */
    copy_without_wait,        /* 30: it copies at once */
    copy_from_majority,       /* 30: it stops when it has copied from a majority, counting itself */
    copy_from_empty_disk,     /* 30: it stops early on the word of a member that is not whole */
    copy_from_unsettled,      /* 30: it stops early on the word of a member that has yet to copy for this list */
    settle_without_copy,      /* 31: a member settles without copying */
    floor_ignored,            /* 32: a member accepts a ballot below its floor */
    floor_not_copied,         /* 32: a sweep does not bring the floor */
    floor_before_store,       /* 32: a member reports a floor that it has yet to store */
    complete_on_majority,     /* 32: a member is complete when a majority has answered */
    complete_on_empty_disk,   /* 32: it is complete on the word of a member that is not whole */
    complete_after_one_wait,  /* 32: it is complete by a sweep that began during a member's wait of rule 30 */
    complete_before_store,    /* 32: it says that it is complete before it has stored what the sweep brought */
    collect_when_complete,    /* 32: it collects as far as it is complete itself */
    collect_without_joining,  /* 32: deleting waits only for the voters */
    erase_despite_promise,    /* 32: it erases an empty register whose promise is not below what it has collected */
    old_copy_taken,           /* 32: it merges an old result, though it has erased the register since */
    old_value_taken           /* 32: it does so only if a new promise has brought the register back */
};
#define MUTANT(name) (REMOVED == name)
#define EVERYBODY BELOW(MEMBERS)
#define OTHERS(m) (EVERYBODY & ~ONLY(m))
#define QUORUM(set, e) (2 * SIZE((set) & VOTERS(e)) > SIZE(VOTERS(e)))
#define HIGHER(a, b) ((a) > (b) -> (a) : (b))
#define raise(variable, to) variable = HIGHER(variable, to)
#define lower(variable, to) variable = (variable < (to) -> variable : (to))
#define check(property, condition) property = (condition); assert(property)

hidden byte atomic_register, mark_kept, no_old_hold, seen;

/* Ballots. Round r has 2r + 1. An even ballot is a floor, and goes before every proposer's ballot of that number.
 * A value is 0 if it is empty, or else the round that added the hold, plus 1. */
#define BALLOT(r) (2 * (r) + 1)
#define VALUE(ballot) ((ballot) % 2 -> written[(ballot) / 2] : 0)

/* Members. A member lacks the register if its promise is 0. */
byte promise[MEMBERS], accepted[MEMBERS], floor_of[MEMBERS], complete[MEMBERS], collected[MEMBERS];
byte epoch[MEMBERS], latest;
byte whole = SEATED(0);
byte waiting;             /* who is in the wait of rule 30 */
byte settled = EVERYBODY; /* who has copied for the list that it works by */
#define ANSWERS(m) ((HAS(whole, m) || MUTANT(empty_disk_answers)) && HAS(VOTERS(epoch[m]), m))
#define ADMITS(m, r) (BALLOT(r) >= promise[m] && (BALLOT(r) > floor_of[m] || MUTANT(floor_ignored)))

/* The disks of the LAZY members. All others store each change at once. */
byte stored_promise[MEMBERS], stored_accepted[MEMBERS], stored_floor[MEMBERS];
#define SHOWN_PROMISE(m) (HAS(LAZY, m) && MUTANT(page_omits_unstored) -> stored_promise[m] : promise[m])
#define SHOWN_ACCEPTED(m) (HAS(LAZY, m) && MUTANT(page_omits_unstored) -> stored_accepted[m] : accepted[m])
#define SHOWN_FLOOR(m) (HAS(LAZY, m) && !MUTANT(floor_before_store) -> stored_floor[m] : floor_of[m])

/* Rounds, and after them the short read. */
#define TOP 255
#define READ ROUNDS
#define OPERATIONS (ROUNDS + 1)
byte begun, applied, ended;
byte counted[OPERATIONS];  /* whose answers it has in its present phase */
byte found[OPERATIONS];    /* the highest accepted ballot among them; once applied, that ballot's value */
byte made_in[OPERATIONS];  /* its epoch */
byte used[OPERATIONS];     /* the members with fallible disks that it has counted on in this phase */
byte written[OPERATIONS];
byte result;               /* a ballot that the member LEARNER has yet to merge into its own copy */

/* Sweeps. */
byte sweeping;
byte answered[MEMBERS];
byte answered_whole[MEMBERS];
byte answered_settled[MEMBERS];
byte low_floor[MEMBERS], low_complete[MEMBERS];
byte page_promise[MEMBERS], page_accepted[MEMBERS]; /* what the answers have brought, until it is merged */
byte doomed[MEMBERS];                               /* the sweepers that counted on this member's lost disk */

/* The specification. The register may have any value in `possible`. Applying a function adds its result to that set.
 * An operation that succeeds rules out all the other values that were there when it began. So a hold that somebody
 * has seen gone never comes back, and a half-stored change that a later read has missed never takes effect. */
byte possible = ONLY(0);
byte allowed[OPERATIONS]; /* the values that have been possible since it began */
byte older[OPERATIONS];   /* those that were possible when it began, and have not been written since */
byte standing;            /* a hold that somebody has seen, and that nobody has tried to release */
byte releasing;           /* the holds that somebody has tried to release */

/* The lemma that marks.pml assumes. A member that has swept a majority since the last add, and lacks the register,
 * may act as if it had read an empty value. */
byte unmarked, clearing;

inline observe(value, was_allowed) {
    check(atomic_register, HAS(was_allowed, value));
    when(value && !HAS(releasing, value), check(atomic_register, !standing || standing == value); standing = value)
}

inline skip_read(m) {
    printf("%d has no mark\n", m);
    check(mark_kept, HAS(possible, 0));
    possible = ONLY(0)
}

inline begin(r, m) {
    insert(begun, r);
    made_in[r] = epoch[m];
    allowed[r] = possible;
    older[r] = possible
}

inline end(r) {
    when(r == READ, erase(begun, r); made_in[r] = 0);
    when(r != READ, insert(ended, r));
    counted[r] = 0; found[r] = 0; used[r] = 0; allowed[r] = 0; older[r] = 0
}

inline count(r, m) { insert(counted[r], m); include(used[r], ONLY(m) & FALLIBLE) }

/* Rule 28. A reservation is a ballot that no round has, above the next round's. */
#define RESERVATION(p) (RESERVES && p && p < 2 * ROUNDS -> (p + 3 > 2 * ROUNDS -> 2 * ROUNDS : (p + 3) / 2 * 2) : p)
#define COVERED(m) (RESERVES && promise[m] && promise[m] <= stored_promise[m] && stored_accepted[m] == accepted[m])
inline store_register(m) {
    when(HAS(LAZY, m) && !COVERED(m),
        stored_promise[m] = RESERVATION(promise[m]); stored_accepted[m] = accepted[m])
}

inline store(m) { store_register(m); when(HAS(LAZY, m), stored_floor[m] = floor_of[m]) }

inline merge(m, new_promise, new_accepted) {
    if
    :: new_promise && (promise[m] || new_promise >= collected[m] || MUTANT(old_copy_taken)) ->
        when(new_accepted >= collected[m] || MUTANT(old_copy_taken) || MUTANT(old_value_taken),
            raise(accepted[m], new_accepted));
        raise(promise[m], new_promise)
    :: else
    fi
}

inline merge_result(m) {
    printf("%d merges the result of ballot %d\n", m, result);
    merge(m, result, result);
    result = 0
}

/* Rule 28. A member handles no frame from a later epoch. */
#define REACHES(r, m) (ANSWERS(m) && epoch[m] >= made_in[r])
#define COUNTS(r, m) (!HAS(ended, r) && (epoch[m] == made_in[r] || MUTANT(round_across_epochs)))
#define MAY_PREPARE(m, r) (r >= STARTS_HELD && REACHES(r, m) && ADMITS(m, r) && \
    (promise[m] != BALLOT(r) || !HAS(applied | ended, r) && !HAS(counted[r], m)))
inline prepare(m, r) {
    printf("%d promises ballot %d, and has accepted ballot %d\n", m, BALLOT(r), accepted[m]);
    when(!HAS(begun, r), begin(r, m));
    promise[m] = BALLOT(r);
    when(!MUTANT(promise_before_store), store(m));
    when(!HAS(applied, r) && COUNTS(r, m), count(r, m); raise(found[r], accepted[m]))
}

#define MAY_APPLY(r) (!HAS(applied | ended, r) && QUORUM(counted[r], made_in[r]))
inline apply(r, changes) {
    found[r] = VALUE(found[r]);
    written[r] = (changes -> (found[r] -> 0 : r + 1) : found[r]);
    printf("ballot %d finds value %d, and writes value %d\n", BALLOT(r), found[r], written[r]);
    insert(applied, r);
    counted[r] = 0;
    used[r] = 0;
    when(changes,
        insert(possible, written[r]);
        each(q, begun & ~ended, insert(allowed[q], written[r]); erase(older[q], written[r]));
        when(found[r], insert(releasing, found[r]); when(standing == found[r], standing = 0));
        when(written[r], unmarked = 0; clearing = 0))
}

#define MAY_ACCEPT(m, r) (HAS(applied, r) && REACHES(r, m) && ADMITS(m, r))
inline accept_value(m, r, answers) {
    printf("%d accepts ballot %d\n", m, BALLOT(r));
    promise[m] = BALLOT(r);
    accepted[m] = BALLOT(r);
    when(answers && !MUTANT(accept_before_store), store(m));
    when(answers && COUNTS(r, m), count(r, m));
    when(QUORUM(counted[r], made_in[r]),
        printf("ballot %d succeeds\n", BALLOT(r));
        check(atomic_register, HAS(allowed[r], found[r]));
        observe(written[r], allowed[r]);
        exclude(possible, older[r] & ~ONLY(written[r]));
        when(LEARNER < MEMBERS, result = BALLOT(r));
        end(r))
}

/* Rule 29. `differ` says whether the ballots of the answers so far have differed. */
bit differ;
#define UNPROMISED(m) (promise[m] <= accepted[m] || MUTANT(read_ignores_promises))
#define MAY_READ(m) (REACHES(READ, m) && (COUNTS(READ, m) || !HAS(begun, READ)) && UNPROMISED(m) && \
    !HAS(counted[READ], m))
inline end_read() { end(READ); differ = 0 }
inline answer_read(m) {
    printf("%d shows ballot %d to a read\n", m, accepted[m]);
    when(!MUTANT(read_before_store), store(m));
    when(!HAS(begun, READ), begin(READ, m); found[READ] = accepted[m]);
    when(accepted[m] != found[READ] && !MUTANT(read_ignores_ballots), differ = 1);
    raise(found[READ], accepted[m]);
    count(READ, m);
    if
    :: differ -> end_read()
    :: !differ && QUORUM(counted[READ], made_in[READ]) ->
        seen = VALUE(found[READ]);
        printf("the read returns value %d\n", seen);
        observe(seen, allowed[READ]);
        exclude(possible, older[READ] & ~ONLY(seen));
        when(LEARNER < MEMBERS, result = found[READ]);
        end_read()
    :: else
    fi
}

/* A short read whose answers are all given at one moment, and agree with that of member m. */
#define AGREES(o, m) (ANSWERS(o) && epoch[o] == epoch[m] && UNPROMISED(o) && \
    accepted[o] == accepted[m] && (!HAS(LAZY, o) || stored_accepted[o] == accepted[o]))
inline read_at_once(m) {
    list = 0;
    each(q, EVERYBODY, when(AGREES(q, m), insert(list, q)));
    when(QUORUM(list, epoch[m]),
        seen = VALUE(accepted[m]);
        when(possible != ONLY(seen), printf("a read at the set %d returns value %d\n", list, seen));
        observe(seen, possible);
        possible = ONLY(seen))
}

/* Sweeps. The asker's own answer comes last. */
inline end_sweep(m) {
    erase(sweeping, m);
    erase(clearing, m);
    each(w, EVERYBODY, erase(doomed[w], m));
    answered[m] = 0; answered_whole[m] = 0; answered_settled[m] = 0;
    low_floor[m] = 0; low_complete[m] = 0; page_promise[m] = 0; page_accepted[m] = 0
}

#define MAY_SWEEP(m) (HAS(SWEEPERS & SEATED(epoch[m]) & ~waiting, m))
inline begin_sweep(m) {
    insert(sweeping, m);
    insert(clearing, m);
    low_floor[m] = TOP;
    low_complete[m] = TOP
}

#define MAY_ANSWER(m, o) (HAS(SEATED(epoch[m]) & ~answered[m], o) && \
    (epoch[o] == epoch[m] || MUTANT(sweep_across_epochs)))
#define TRUSTED(o) ((HAS(whole, o) || MUTANT(copy_from_empty_disk)) && \
    (HAS(settled, o) || MUTANT(copy_from_unsettled)))
#define STORES_PAGE(o) (!MUTANT(page_before_store) && !MUTANT(page_omits_unstored) && \
    !(MUTANT(complete_before_store) && complete[o]))
inline answer_sweep(m, o) {
    printf("%d answers the sweep of %d: promised %d, accepted %d, floor %d, complete %d\n",
           o, m, SHOWN_PROMISE(o), SHOWN_ACCEPTED(o), SHOWN_FLOOR(o), complete[o]);
    insert(answered[m], o);
    when(o != m && STORES_PAGE(o), store_register(o));
    when(HAS(whole, o) || MUTANT(empty_disk_counts), insert(answered_whole[m], o));
    when(!HAS(whole, m) && o != m && TRUSTED(o), insert(answered_settled[m], o));
    raise(page_promise[m], (MUTANT(copy_without_promise) -> SHOWN_ACCEPTED(o) : SHOWN_PROMISE(o)));
    raise(page_accepted[m], SHOWN_ACCEPTED(o));
    lower(low_floor[m], SHOWN_FLOOR(o));
    when(!HAS(whole, o) && !MUTANT(complete_on_empty_disk), low_floor[m] = 0);
    lower(low_complete[m], complete[o]);
    when(!MUTANT(floor_not_copied), raise(floor_of[m], SHOWN_FLOOR(o)))
}

/* An answer is still on its way when the sweep ends. */
byte late_promise, late_accepted;
inline delay_page(m) {
    printf("%d gives its sweep up, with a page on its way\n", m);
    late_promise = page_promise[m];
    late_accepted = page_accepted[m];
    end_sweep(m)
}

inline merge_late_page(m) {
    printf("%d merges the late page\n", m);
    merge(m, late_promise, late_accepted);
    late_promise = 0;
    late_accepted = 0
}

inline merge_pages(m) {
    merge(m, page_promise[m], page_accepted[m]);
    page_promise[m] = 0;
    page_accepted[m] = 0
}

/* A hold that is left behind takes many more steps to come back, so a large configuration looks for the hold itself. */
inline check_erased(below) {
    each(p, SEATED(latest), check(no_old_hold, accepted[p] > below || !VALUE(accepted[p])))
}

#define COPIED_ENOUGH(m) (!(VOTERS(epoch[m]) & ~answered[m]) || !QUORUM(~answered_settled[m], epoch[m]) || \
    MUTANT(copy_from_majority) && QUORUM(answered[m], epoch[m]))
#define ALL_ANSWERED(m) (!((MUTANT(collect_without_joining) -> VOTERS(epoch[m]) : SEATED(epoch[m])) & ~answered[m]))
inline finish_sweep(m) {
    merge_pages(m);
    answer_sweep(m, m);
    when(!HAS(whole, m) && COPIED_ENOUGH(m),
        printf("%d is whole\n", m); store(m); insert(whole, m); insert(answered_whole[m], m));
    when(QUORUM(answered_whole[m], epoch[m]),
        when(!HAS(settled, m), printf("%d settles\n", m); store(m); insert(settled, m));
        include(unmarked, clearing & ONLY(m)));
    when(low_floor[m] > complete[m] &&
         (ALL_ANSWERED(m) || MUTANT(complete_on_majority) && QUORUM(answered_whole[m], epoch[m])),
        printf("%d is complete up to %d\n", m, low_floor[m]);
        when(!MUTANT(complete_before_store), store(m));
        complete[m] = low_floor[m]);
    when(ALL_ANSWERED(m),
        raise(collected[m], (MUTANT(collect_when_complete) -> complete[m] : low_complete[m]));
        when(promise[m] && !VALUE(accepted[m]) &&
             (MUTANT(erase_despite_promise) -> accepted[m] : promise[m]) < collected[m],
            printf("%d has collected up to %d, and erases the register\n", m, collected[m]);
            promise[m] = 0; accepted[m] = 0;
            when(STRICT, check_erased(collected[m]))));
    end_sweep(m)
}

inline sweep_at_once(m, set) {
    begin_sweep(m);
    each(other, set, answer_sweep(m, other));
    finish_sweep(m)
}

inline end_process(m) {
    end_sweep(m);
    complete[m] = 0;
    erase(unmarked, m);
    when(m == LEARNER, result = 0)
}

inline restart(m) {
    printf("%d restarts\n", m);
    end_process(m);
    promise[m] = stored_promise[m];
    accepted[m] = stored_accepted[m];
    floor_of[m] = stored_floor[m];
    collected[m] = 0
}

/* Rule 30. */
#define MAY_LOSE_DISK(m) (HAS(FALLIBLE & whole, m) && QUORUM(whole & OTHERS(m), latest))
inline lose_disk(m) {
    printf("%d loses its disk\n", m);
    end_process(m);
    promise[m] = 0; accepted[m] = 0; floor_of[m] = 0; collected[m] = 0;
    store(m);
    erase(whole, m);
    when(epoch[m], erase(settled, m));
    when(!MUTANT(copy_without_wait), insert(waiting, m));
    each(w, sweeping, when(HAS(waiting & answered[w], m), insert(doomed[m], w)))
}

/* A phase that has no majority yet starts again. */
inline time_out(r) {
    when(!MAY_APPLY(r), counted[r] = 0; when(!HAS(applied, r), found[r] = 0));
    used[r] = 0
}

inline end_wait(m) {
    printf("%d has waited\n", m);
    erase(waiting, m);
    when(!MUTANT(round_outlasts_lease),
        each(q, BELOW(ROUNDS), when(HAS(used[q], m), time_out(q)));
        when(HAS(used[READ], m), end_read()));
    when(!MUTANT(sweep_outlasts_lease), each(p, EVERYBODY, when(HAS(doomed[m], p), end_sweep(p))));
    doomed[m] = 0;
    /* For another 1.24 L its answers make nobody complete, and by then the sweeps that are open now have ended. */
    when(!MUTANT(complete_after_one_wait) && !MUTANT(complete_on_empty_disk), each(p, sweeping, low_floor[p] = 0))
}

/* Rule 31. Those who vote for a list are peers of its proposer, so by rule 24 they have settled. */
#define AT(m, e) (m < MEMBERS && epoch[m % MEMBERS] == e -> ONLY(m) : 0)
#define ALL_AT(e) (AT(0, e) | AT(1, e) | AT(2, e) | AT(3, e) | AT(4, e))
#define MAY_CHOOSE (latest + 1 < LISTS && QUORUM(ALL_AT(latest) & settled, latest))
inline adopt(m) {
    printf("%d adopts list %d\n", m, latest);
    epoch[m] = latest;
    when(!MUTANT(settle_without_copy), erase(settled, m));
    when(!MUTANT(sweep_across_epochs), end_sweep(m))
}

bit ready;
inline set_up() {
    when(STARTS_HELD,
        insert(begun, 0); insert(applied, 0); insert(ended, 0);
        written[0] = 1; possible = ONLY(1); standing = 1; unmarked = SEATED(0);
        each(q, SEATED(0), promise[q] = BALLOT(0); accepted[q] = BALLOT(0); store(q)));
    when(HALF_RELEASED,
        insert(begun, 1); insert(applied, 1); insert(ended, 1);
        insert(possible, 0); insert(releasing, 1); standing = 0;
        accepted[0] = BALLOT(1);
        each(q, SEATED(0), promise[q] = BALLOT(1); floor_of[q] = BALLOT(1) + 1; store(q)));
    ready = 1
}

#define FOR_ROUND(r) \
    :: d_step { r < ROUNDS && MAY_PREPARE(_pid, r % ROUNDS) -> prepare(_pid, r) } \
    :: d_step { r < ROUNDS && MAY_ACCEPT(_pid, r % ROUNDS) -> accept_value(_pid, r, true) } \
    :: d_step { r < ROUNDS && HAS(LAZY, _pid) && MAY_ACCEPT(_pid, r % ROUNDS) -> accept_value(_pid, r, false) } \
    :: d_step { r < ROUNDS && !_pid && HAS(CHANGES, r) && MAY_APPLY(r) -> apply(r, true) } \
    :: d_step { r < ROUNDS && !_pid && HAS(READS, r) && MAY_APPLY(r) -> apply(r, false) } \
    :: d_step { HAS(FLOORS, r) && floor_of[_pid] < BALLOT(r) -> \
                printf("%d raises its floor to %d\n", _pid, BALLOT(r) + 1); floor_of[_pid] = BALLOT(r) + 1 }
#define FOR_MEMBER(o) \
    :: d_step { o < MEMBERS && o != _pid && HAS(SLOW, _pid) && MAY_SWEEP(_pid) && MAY_ANSWER(_pid, o % MEMBERS) -> \
                when(!HAS(sweeping, _pid), begin_sweep(_pid)); answer_sweep(_pid, o % MEMBERS) }

#define PERHAPS_ASK(o) \
    if :: o < MEMBERS && o != _pid && MAY_ANSWER(_pid, o % MEMBERS) -> insert(asked, o) :: skip fi

active [MEMBERS] proctype Member() {
    byte asked;
    if
    :: d_step { !_pid -> set_up() }
    :: ready
    fi;
    do
    FOR_ROUND(0) FOR_ROUND(1) FOR_ROUND(2)
    FOR_MEMBER(0) FOR_MEMBER(1) FOR_MEMBER(2) FOR_MEMBER(3)
    :: d_step { SLOW_READS && MAY_READ(_pid) -> answer_read(_pid) }
    :: d_step { !SLOW_READS -> read_at_once(_pid) }
    :: d_step { !_pid && HAS(begun, READ) -> end_read() }
    :: d_step { _pid == LEARNER && result -> merge_result(_pid) }
    :: d_step { HAS(unmarked, _pid) && !promise[_pid] -> skip_read(_pid) }
    :: d_step { page_promise[_pid] -> merge_pages(_pid) }
    :: d_step { HAS(sweeping, _pid) -> finish_sweep(_pid) }
    :: d_step { HAS(sweeping, _pid) -> end_sweep(_pid) }
    :: d_step { MUTANT(late_page_merged) && page_promise[_pid] && !late_promise -> delay_page(_pid) }
    :: d_step { HAS(SLOW, _pid) && late_promise -> merge_late_page(_pid) }
    :: atomic { !HAS(SLOW, _pid) && MAY_SWEEP(_pid) ->
                PERHAPS_ASK(0); PERHAPS_ASK(1); PERHAPS_ASK(2); PERHAPS_ASK(3); PERHAPS_ASK(4);
                d_step { sweep_at_once(_pid, asked); asked = 0 } }
    :: d_step { HAS(LAZY, _pid) -> store(_pid) }
    :: d_step { HAS(LAZY, _pid) -> restart(_pid) }
    :: d_step { MAY_LOSE_DISK(_pid) -> lose_disk(_pid) }
    :: d_step { HAS(waiting, _pid) -> end_wait(_pid) }
    :: d_step { !_pid && MAY_CHOOSE -> latest++ }
    :: d_step { epoch[_pid] < latest -> adopt(_pid) }
    od
}
