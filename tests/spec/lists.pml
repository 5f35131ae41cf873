/* The configurations of epochs.pml: -DNAME picks one. */

#define A ONLY(0)
#define B ONLY(1)
#define C ONLY(2)
#define D ONLY(3)
#define SUCCESSOR ONLY(MEMBERS) /* the next incarnation of the member that restarts */

/* The voters of epochs 0, 1 and 2. In each, a majority of the first list can miss one of the last. */
#define OF_EPOCH(e, first, second, third) ((e) == 0 -> first : ((e) == 1 -> second : third))
#define GROWING(e) OF_EPOCH(e, A, A | B, A | B | C)
#define SHRINKING(e) OF_EPOCH(e, A | B | C, A | B, A)
#define MOVING(e) OF_EPOCH(e, A, A | B, B)
#define REPLACING(e) OF_EPOCH(e, A | B | C, A | B | C | D, B | C | D)

#if defined grow
/* A and C ask while the group grows. */
#define VOTERS GROWING
#define AT_WORK (A | B | C)
#define ASKERS (A | C)

#elif defined grow_leases
/* Nobody asks. Any lease may end, and A's and C's PONGs may be late. */
#define VOTERS GROWING
#define AT_WORK (A | B | C)
#define MORTAL (A | B | C)
#define SLOW (A | C)
#define HEARTBEATS true

#elif defined shrink
/* A and C ask while the group shrinks. C starts late, and B restarts as a witness only. */
#define VOTERS SHRINKING
#define AT_WORK (A | B)
#define LATE C
#define ASKERS (A | C)
#define RESTARTER 1
#define MORTAL B

#elif defined move
/* Both ask while the group moves from A to B. B starts late, and either lease may end. */
#define MEMBERS 2
#define VOTERS MOVING
#define AT_WORK A
#define LATE B
#define ASKERS (A | B)
#define MORTAL (A | B)
#define TOKENS true

#elif defined move_restart
/* The same, but B restarts, and its successor asks. */
#define MEMBERS 2
#define VOTERS MOVING
#define AT_WORK (A | B)
#define RESTARTER 1
#define LATE SUCCESSOR
#define ASKERS (A | SUCCESSOR)
#define MORTAL (A | B)
#define TOKENS true

#elif defined move_newcomer
/* A has asked. C, which never votes, starts late and asks too. */
#define VOTERS MOVING
#define AT_WORK (A | B)
#define LATE C
#define ASKERS (A | C)
#define ASKED A

#elif defined move_tokens
/* C starts late, asks and may die. B asks under the last list. */
#define VOTERS MOVING
#define AT_WORK (A | B)
#define LATE C
#define ASKERS (B | C)
#define ASKS_LAST B
#define MORTAL C
#define TOKENS true

#elif defined replace
/* D replaces A, which has asked. D asks under the last list, and C is only a witness. */
#define MEMBERS 4
#define VOTERS REPLACING
#define AT_WORK (A | B | D)
#define ASKERS (A | D)
#define ASKED A
#define ASKS_LAST D

#elif defined replace_leases
/* Nobody asks. D starts late, any lease may end, and C is only a witness. */
#define MEMBERS 4
#define VOTERS REPLACING
#define AT_WORK (A | B)
#define LATE D
#define MORTAL (A | B | D)
#define HEARTBEATS true

#elif defined three_changes
/* The group grows, and then loses A. Nobody asks, B and C start late, and any lease may end. */
#define VOTERS(e) ((e) == 3 -> B | C : GROWING(e))
#define CHANGES 3
#define AT_WORK A
#define LATE (B | C)
#define MORTAL (A | B | C)
#define HEARTBEATS true
#endif

/* Who has been removed by an epoch. The other non-voters are joining. */
#define REMOVED_BY(e) (VOTERS(0) & ~VOTERS(e))

#ifndef AT_WORK
#define AT_WORK 0          /* who has joined at the outset */
#endif
#ifndef MEMBERS
#define MEMBERS 3          /* at most 4 */
#endif
#ifndef CHANGES
#define CHANGES 2          /* at most 3 */
#endif
#ifndef LATE
#define LATE 0             /* who may start at any moment; any other member is only a witness */
#endif
#ifndef ASKERS
#define ASKERS 0           /* the two that may make a request each */
#endif
#ifndef ASKED
#define ASKED 0            /* the one of them that has made it at the outset */
#endif
#ifndef ASKS_LAST
#define ASKS_LAST 0        /* the one that makes it only under the last list */
#endif
#ifndef MORTAL
#define MORTAL 0           /* whose lease may end; anybody may stall for ever */
#endif
#ifndef SLOW
#define SLOW 0             /* whose PONGs may be late or lost */
#endif
#ifndef HEARTBEATS
#define HEARTBEATS false   /* whether a round may start that has nothing to do but renew */
#endif
#ifndef RESTARTER
#define RESTARTER 0        /* the number of the member that may restart, once, after the first list is chosen */
#define RESTARTS 0
#else
#define RESTARTS 1
#endif
#ifndef TOKENS
#define TOKENS false       /* whether clients release, and token order is checked */
#endif
#ifndef OVERLAP_ONLY
#define OVERLAP_ONLY false /* whether to go on past other broken properties, to an overlap */
#endif
#ifndef REMOVED
#define REMOVED nothing    /* a safeguard of epochs.pml */
#endif

#define INCARNATIONS (MEMBERS + RESTARTS)
