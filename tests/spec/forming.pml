/* Rules F1 to F8 of docs/design/forming.md: no two groups that share a member have leases at once.
 *
 * A group is its set of members. The operator gives each the options for the next group and restarts it, one at a
 * time, and leaves the host that is replaced running. A process may crash before it has stored its group. What one
 * process has heard from another stays believed, though that one may have restarted since.
 *
 * It leaves out lost disks, lineages, ceilings, and an INTRODUCE that arrives after its sender has formed yet another
 * group. */

#include "sets.pml"

#define MEMBERS 3
#define HOSTS 4
#define ABC 7
#define ABD 11

#if defined found
/* Four new hosts hear each other at random, and there are three seats. Nobody crashes. */
#define FIRST 0
#define NEXT(group) 0
#define FALLIBLE 0

#elif defined re_form
/* C is replaced by D, and once that group has formed, D by C. Anybody may crash. */
#define FIRST ABC
#define NEXT(group) ((group) == ABC && !returned -> ABD : ABC)
#define FALLIBLE BELOW(HOSTS)
#endif

#ifndef REMOVED
#define REMOVED nothing
#endif

/* -DREMOVED=NAME takes one safeguard out. Each comment gives its rule, and what happens without it. */
mtype:safeguard = {
    nothing,
    commit_twice,         /* F3: a process changes its commitment */
    form_on_majority,     /* F4: a process forms when only a majority has committed */
    new_group_joins_any,  /* F6: under --new-group, it joins a group that its options do not describe */
    one_member_suffices,  /* F6: it leaves its stored group on one member's word */
    old_lease_ignored,    /* F7: a witness does not wait for the old group's lease */
    old_lease_not_stored  /* F8: a restart ends that wait */
};
#define MUTANT(name) (REMOVED == name)

hidden byte one_group, group, count;

/* The operator. */
byte goal = FIRST;
bool returned;
byte asked[HOSTS] = FIRST;  /* the group that a host's options name, with --new-group; 0 for any */

/* Disks. */
byte stored[HOSTS] = { FIRST, FIRST, FIRST, 0 };
byte stored_wait;           /* whose disk says that an old lease may still run */

/* Processes. */
byte committed[HOSTS] = { FIRST, FIRST, FIRST, 0 };
byte heard[HOSTS];          /* who has said that it has committed to the same group */
byte formed = FIRST;
byte waiting;               /* whose witness vouches for nothing until the old lease is over */

/* Time. A lease lasts until the next tick, and so does the wait for one. */
byte leased;                /* the group that has one */

inline restart(h) {
    printf("%d restarts\n", h);
    heard[h] = 0;
    erase(waiting, h);
    if
    :: stored[h] && stored[h] == asked[h] ->  /* rule F1 */
        committed[h] = stored[h];
        insert(formed, h);
        when(HAS(stored_wait, h), insert(waiting, h))
    :: else ->
        committed[h] = 0;
        erase(formed, h)
    fi
}

inline commit(h, to) {
    printf("%d commits to the set %d\n", h, to);
    committed[h] = to;
    heard[h] = ONLY(h)
}

/* Every member has the old lease, from its disk or from the others' introductions. */
inline form(h) {
    printf("%d forms the set %d\n", h, committed[h]);
    insert(formed, h);
    heard[h] = 0;
    when(FIRST && !MUTANT(old_lease_ignored), insert(waiting, h))
}

inline store(h) {
    stored[h] = committed[h];
    erase(stored_wait, h);
    when(HAS(waiting, h) && !MUTANT(old_lease_not_stored), insert(stored_wait, h))
}

/* A majority of the group that can vouch lets one of its members hold a lock. */
inline count_witnesses(h) {
    count = 0;
    each(w, formed & ~waiting, when(committed[w] == committed[h], count++))
}
inline grant(h) {
    printf("the set %d has a lease\n", committed[h]);
    one_group = !leased || leased == committed[h];
    assert(one_group);
    leased = committed[h]
}

#define SEARCHING(h) (!committed[h] || MUTANT(commit_twice) && !HAS(formed, h))
#define COMMITTED(h) (committed[h] && !HAS(formed, h))
#define ALL_HEARD(h) (heard[h] == committed[h] || MUTANT(form_on_majority) && MAJORITY(SIZE(heard[h])))
/* Rules F5 and F6: one member's word is enough, unless the process is leaving another group. */
#define MAY_JOIN(h, m) (!HAS(formed, h) && HAS(formed, m) && HAS(committed[m], h) && \
    (!committed[h] || committed[h] == committed[m]) && \
    (!asked[h] || asked[h] == committed[m] || MUTANT(new_group_joins_any)) && \
    (!stored[h] || stored[h] == committed[m] || MUTANT(one_member_suffices)))

#define WITHOUT(m) (BELOW(HOSTS) & ~ONLY(m))
#define FOR_OTHER(m) \
    :: d_step { m != _pid && SEARCHING(_pid) && (!asked[_pid] || asked[_pid] == WITHOUT(m)) -> \
                commit(_pid, WITHOUT(m)) } \
    :: d_step { COMMITTED(_pid) && committed[m] == committed[_pid] && !HAS(heard[_pid], m) -> \
                insert(heard[_pid], m) } \
    :: d_step { MAY_JOIN(_pid, m) -> committed[_pid] = committed[m]; form(_pid) }

active [HOSTS] proctype Host() {
    do
    FOR_OTHER(0) FOR_OTHER(1) FOR_OTHER(2) FOR_OTHER(3)
    :: d_step { COMMITTED(_pid) && ALL_HEARD(_pid) -> form(_pid) }
    :: d_step { HAS(formed, _pid) -> store(_pid) }
    :: d_step { HAS(formed, _pid) -> count_witnesses(_pid); when(MAJORITY(count), grant(_pid)) }
    :: d_step { HAS(FALLIBLE, _pid) -> restart(_pid) }
    :: d_step { HAS(goal, _pid) && asked[_pid] != goal -> asked[_pid] = goal; restart(_pid) }
    od
}

#define DONE(h) (!HAS(goal, h) || asked[h] == goal && stored[h] == goal)
active proctype OperatorAndClock() {
    do
    :: d_step { !returned && DONE(0) && DONE(1) && DONE(2) && DONE(3) ->
                group = NEXT(goal); returned = goal == ABD; goal = group;
                printf("the operator asks for the set %d\n", goal) }
    :: d_step { printf("tick\n"); leased = 0; waiting = 0 }
    od
}
