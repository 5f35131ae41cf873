/* Rules 25 and 26 of docs/design/changing-members.md: the voters of one list choose the next.
 *
 * An attempt is one ballot of one proposer, with a list of its own. Any step may be put off for ever, which covers
 * lost messages, proposers that die, and acceptors that have adopted the next list and so answer no more. */

#include "sets.pml"

#if defined choose_of_three
#define MEMBERS 3
#define ATTEMPTS 2

#elif defined choose_thrice
#define MEMBERS 3
#define ATTEMPTS 3
#define FALLIBLE BELOW(2)

#elif defined choose_of_four
#define MEMBERS 4
#define ATTEMPTS 2
#define FALLIBLE BELOW(2)

#elif defined choose_of_five
#define MEMBERS 5
#define ATTEMPTS 2
#define FALLIBLE ONLY(0)

#elif defined choose_same_ballot
#define MEMBERS 3
#define ATTEMPTS 2
#define BALLOT(a) 1
#endif

#ifndef BALLOT
#define BALLOT(a) ((a) + 1)
#endif
#ifndef FALLIBLE
#define FALLIBLE EVERYBODY /* who may restart, with its memory or without */
#endif
#ifndef REMOVED
#define REMOVED nothing
#endif

/* -DREMOVED=NAME takes one safeguard out. Each comment gives its rule, and what happens without it. */
mtype:safeguard = {
    nothing,
    promise_not_stored,       /* 25: a restart loses a promise */
    vote_not_stored,          /* 25: a restart loses a vote */
    found_vote_ignored,       /* 25: a proposer that finds a vote keeps to its own list */
    equal_ballot_promised,    /* 25: an acceptor promises one ballot to two proposers */
    promises_asked_once,      /* 25: a proposer asks for votes without asking for the promises again */
    successor_votes,          /* 25: a vote counts from a later incarnation than the one that promised */
    any_majority_votes,       /* 25: a vote counts from a member whose promise was not counted */
    forgetful_promise_counts, /* 26: a forgetful member's promise counts like any other */
    forgetful_not_stored,     /* 26: a forgetful process stores a list, restarts, and is forgetful no more */
    recover_on_majority,      /* 26: it recovers when a majority, counting itself, shows no promise */
    recover_on_forgetful      /* 26: it takes the word of another member that is forgetful */
};
#define MUTANT(name) (REMOVED == name)
#define EVERYBODY BELOW(MEMBERS)

hidden byte one_list;

/* Acceptors. A vote is the attempt that it was given to, plus 1. */
byte promise[MEMBERS], vote[MEMBERS];
byte forgetful;
byte blank[MEMBERS];        /* whose PONGs have shown this forgetful member no promise */
byte surely_blank[MEMBERS]; /* those of them that were not forgetful */

/* Attempts. A proposer may ignore any promise, which is the same as one that it did not count. */
byte counted[ATTEMPTS];     /* whose promises it has */
byte doubtful;              /* the attempts that have counted a forgetful one */
byte found[ATTEMPTS];       /* the latest vote that came with them */
byte replaced[ATTEMPTS];    /* who has restarted since its promise */
byte proposal[ATTEMPTS];    /* the list that it asks votes for; 0 until it does */
byte voted[ATTEMPTS];
byte chosen;

#define MAY_PROMISE(m, a) (!proposal[a] && !HAS(counted[a], m) && \
    BALLOT(a) + MUTANT(equal_ballot_promised) > promise[m])
inline give_promise(m, a) {
    printf("%d promises attempt %d\n", m, a);
    promise[m] = BALLOT(a);
    insert(counted[a], m);
    when(HAS(forgetful, m) && !MUTANT(forgetful_promise_counts), insert(doubtful, a));
    when(vote[m] > found[a], found[a] = vote[m])
}

/* The proposer asks those that it has counted a second time. That shows only that they were alive once all had
 * promised, so it is taken as one step. */
#define MAY_PROPOSE(a) (!proposal[a] && MAJORITY(SIZE(counted[a])) && \
    (!HAS(doubtful, a) || counted[a] == EVERYBODY) && (!replaced[a] || MUTANT(promises_asked_once)))
inline propose(a) {
    printf("attempt %d asks the set %d for votes\n", a, counted[a]);
    proposal[a] = (found[a] && !MUTANT(found_vote_ignored) -> proposal[found[a] - 1] : a + 1);
    found[a] = 0;
    erase(doubtful, a)
}

#define ASKED(m, a) ((HAS(counted[a], m) || MUTANT(any_majority_votes)) && \
    (!HAS(replaced[a], m) || MUTANT(successor_votes)))
#define MAY_VOTE(m, a) (proposal[a] && ASKED(m, a) && !HAS(voted[a], m) && BALLOT(a) >= promise[m])
#define WON(a) (MUTANT(any_majority_votes) -> MAJORITY(SIZE(voted[a])) : voted[a] == counted[a])
inline give_vote(m, a) {
    printf("%d votes in attempt %d for list %d\n", m, a, proposal[a]);
    promise[m] = BALLOT(a);
    vote[m] = a + 1;
    insert(voted[a], m);
    when(WON(a), one_list = !chosen || chosen == proposal[a]; assert(one_list); chosen = proposal[a])
}

inline forget_pongs(m) { blank[m] = 0; surely_blank[m] = 0 }

inline end_process(m) {
    forget_pongs(m);
    each(q, BELOW(ATTEMPTS), when(HAS(counted[q] & ~voted[q], m), insert(replaced[q], m)))
}

inline restart(m) {
    printf("%d restarts\n", m);
    end_process(m);
    when(MUTANT(promise_not_stored), promise[m] = (vote[m] -> BALLOT(vote[m] - 1) : 0));
    when(MUTANT(vote_not_stored), vote[m] = 0);
    when(MUTANT(forgetful_not_stored), erase(forgetful, m))
}

/* A member may lose its memory any number of times, so long as the forgetful are never a majority. */
#define MAY_FORGET(m) (!MAJORITY(SIZE(forgetful | ONLY(m))))
inline forget(m) {
    printf("%d loses its memory\n", m);
    end_process(m);
    promise[m] = 0;
    vote[m] = 0;
    insert(forgetful, m)
}

#define RECOVERED(m) ((blank[m] | ONLY(m)) == EVERYBODY || !MAJORITY(MEMBERS - SIZE(surely_blank[m])) || \
    MUTANT(recover_on_majority) && MAJORITY(SIZE(surely_blank[m]) + 1))
inline hear_no_promise(m, other) {
    printf("%d sees no promise at %d\n", m, other);
    insert(blank[m], other);
    when(!HAS(forgetful, other) || MUTANT(recover_on_forgetful), insert(surely_blank[m], other));
    when(RECOVERED(m), erase(forgetful, m); forget_pongs(m))
}

#define FOR_ATTEMPT(a) \
    :: d_step { a < ATTEMPTS && MAY_PROMISE(_pid, a % ATTEMPTS) -> give_promise(_pid, a % ATTEMPTS) } \
    :: d_step { a < ATTEMPTS && MAY_VOTE(_pid, a % ATTEMPTS) -> give_vote(_pid, a % ATTEMPTS) }
#define FOR_VOTER(other) \
    :: d_step { other < MEMBERS && other != _pid && HAS(forgetful, _pid) && !promise[other % MEMBERS] -> \
                hear_no_promise(_pid, other) }

active [MEMBERS] proctype Acceptor() {
    do
    FOR_ATTEMPT(0) FOR_ATTEMPT(1) FOR_ATTEMPT(2)
    FOR_VOTER(0) FOR_VOTER(1) FOR_VOTER(2) FOR_VOTER(3) FOR_VOTER(4)
    :: d_step { HAS(FALLIBLE, _pid) -> restart(_pid) }
    :: d_step { HAS(FALLIBLE, _pid) && MAY_FORGET(_pid) -> forget(_pid) }
    od
}

active [ATTEMPTS] proctype Proposer() {
    do
    :: d_step { MAY_PROPOSE(_pid - MEMBERS) -> propose(_pid - MEMBERS) }
    od
}
