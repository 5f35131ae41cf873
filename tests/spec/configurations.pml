/* How much is explored: -DNAME picks a configuration. defaults.pml says what each setting means. */

/* Sets of incarnations. A2 is the one that follows A on the same member. */
#define A ONLY(0)
#define B ONLY(1)
#define C ONLY(2)
#define D ONLY(3)
#define E ONLY(4)
#define A2 ONLY(MEMBERS)
#define ANY 255

/* With leases as an oracle. */

#if defined contention
/* A and B ask, with shared holds, time-outs and retention. */
#define ASKERS(i) (i == 0 -> A : A | B)
#define SHARED true
#define TIME_OUTS true
#define REENTRIES 1
#define TOKENS true

#elif defined three_requests
/* Anybody makes any of three requests. */
#define STAMPS 3
#define TOKENS true
#define BACKLOG 7

#elif defined three_shared
/* Each member asks, shared or exclusive. */
#define STAMPS 3
#define ASKERS(i) ONLY(i)
#define SHARED true
#define TOKENS true

#elif defined late_start
/* A starts late, A and B ask, and C crashes. */
#define LATE A
#define MORTAL C
#define ASKERS(i) (i == 0 -> A : B)
#define TOKENS true

#elif defined restart
/* B and C ask while A restarts. */
#define RESTARTS 1
#define MORTAL A
#define ASKERS(i) (i == 0 -> B : C)
#define RELEASES false

#elif defined restart_retained
/* The same, with retention, and with B cut off from C. */
#define RESTARTS 1
#define MORTAL A
#define ASKERS(i) (i == 0 -> B : C)
#define CUT(pair) ((pair) == (B | C))
#define RELEASES false
#define REENTRIES 1
#define TOKENS true

#elif defined restart_and_ask
/* A restarts, and A, A2 and B ask. */
#define RESTARTS 1
#define MORTAL A
#define ASKERS(i) (A | A2 | B)
#define BACKLOG 7
#define TOKENS true

#elif defined reclaim
/* A's hold is reclaimed at B, while A or C asks. */
#define RECLAIMS 1
#define ASKERS(i) (i == 0 -> A : A | C)
#define RECLAIMERS(i) B
#define TOKENS true

#elif defined reclaim_mixed
/* The same, with shared holds, time-outs and retention. */
#define RECLAIMS 1
#define ASKERS(i) (i == 0 -> A : A | C)
#define RECLAIMERS(i) B
#define SHARED true
#define TIME_OUTS true
#define REENTRIES 1
#define TOKENS true

#elif defined reclaim_anywhere
/* A crashes, and its hold is reclaimed at any member. */
#define RECLAIMS 1
#define MORTAL A
#define ASKERS(i) (A | C)
#define TOKENS true
#define BACKLOG 7

#elif defined reclaim_twice
/* A's hold is reclaimed at B and then at A, while C asks. */
#define RECLAIMS 2
#define ASKERS(i) (i == 0 -> A : C)
#define RECLAIMERS(i) (i == 0 -> B : A)
#define RELEASES false
#define BACKLOG 8

#elif defined reclaim_after_restart
/* A's hold is reclaimed at A2, while C asks. */
#define RECLAIMS 1
#define RESTARTS 1
#define MORTAL A
#define ASKERS(i) (i == 0 -> A : C)
#define RECLAIMERS(i) A2
#define RELEASES false

#elif defined five_members
/* A starts late and is cut off from E, and both ask. */
#define MEMBERS 5
#define LATE A
#define CUT(pair) ((pair) == (A | E))
#define ASKERS(i) (A | E)
#define RELEASES false
#define BACKLOG 3

#elif defined five_members_crash
/* A starts late, E is cut off from everybody, both ask, and the other three crash. */
#define MEMBERS 5
#define LATE A
#define MORTAL (B | C | D)
#define CUT(pair) ((pair) & E)
#define ASKERS(i) (i == 0 -> A : E)
#define RELEASES false
#define BACKLOG 2

/* With leases as an oracle, and withdrawals. */

#elif defined withdraw_from_dead
/* A and C ask, with retention, and A's client withdraws. A crashes, is never dropped, and cannot reach C. */
#define WITHDRAWERS A
#define MORTAL A
#define DROPS false
#define CUT(pair) ((pair) == (A | C))
#define ASKERS(i) (A | C)
#define REENTRIES 1
#define TOKENS true

#elif defined withdraw_unheard
/* A and B ask, and A never hears that its client has withdrawn. C crashes, so they need each other's replies. */
#define WITHDRAWERS A
#define DEAF A
#define MORTAL C
#define ASKERS(i) (A | B)
#define TOKENS true

#elif defined withdraw_one_of_two
/* A makes two of three requests, and its clients withdraw. C makes the other, and is cut off from A. */
#define WITHDRAWERS A
#define STAMPS 3
#define ASKERS(i) (i == 0 -> A : A | C)
#define CUT(pair) ((pair) == (A | C))
#define RELEASES false
#define TOKENS true
#define BACKLOG 7

#elif defined withdraw_mixed
/* A crashes. A and C ask and withdraw, with shared holds, time-outs and retention. */
#define WITHDRAWERS (A | C)
#define MORTAL A
#define ASKERS(i) (A | C)
#define SHARED true
#define TIME_OUTS true
#define REENTRIES 1
#define TOKENS true

#elif defined withdraw_reclaimed
/* A's hold is reclaimed at B, while A or C asks. The clients of A and B withdraw. */
#define WITHDRAWERS (A | B)
#define RECLAIMS 1
#define ASKERS(i) (i == 0 -> A : A | C)
#define RECLAIMERS(i) B
#define TOKENS true
#define BACKLOG 7

#elif defined withdraw_retained
/* A crashes, and its hold is reclaimed at B, while C asks. A's client may have re-entered, and it withdraws. */
#define WITHDRAWERS A
#define MORTAL A
#define RECLAIMS 1
#define ASKERS(i) (i == 0 -> A : C)
#define RECLAIMERS(i) B
#define REENTRIES 1
#define TOKENS true
#define BACKLOG 7

#elif defined withdraw_reclaimed_twice
/* A's hold is reclaimed at B and then at C, while a second client waits at A. A never hears of a withdrawal. */
#define WITHDRAWERS (A | B)
#define DEAF A
#define RECLAIMS 2
#define ASKERS(i) A
#define RECLAIMERS(i) (i == 0 -> B : C)
#define CUT(pair) ((pair) == (A | C))
#define RELEASES false
#define BACKLOG 8

#elif defined withdraw_restart
/* B and C ask and are cut off from each other, B's client withdraws, and A restarts. */
#define WITHDRAWERS B
#define RESTARTS 1
#define MORTAL A
#define ASKERS(i) (B | C)
#define CUT(pair) ((pair) == (B | C))
#define RELEASES false
#define TOKENS true
#define BACKLOG 7

/* With clocks, and no requests: the lemmas alone. */

#elif defined leases
/* A lease lasts three ticks. A is flaky, and B crashes. */
#define TIMED 1
#define LEASE_TICKS 3
#define FLAKY A
#define MORTAL B
#define ASKERS(i) 0
#define BACKLOG 1

#elif defined leases_expiry
/* A is flaky, and so is A2, which starts when A's lease runs out. */
#define TIMED 1
#define RESTARTS 1
#define FLAKY (A | A2)
#define ASKERS(i) 0
#define BACKLOG 1

#elif defined leases_restart
/* A restarts, and B is flaky. */
#define TIMED 1
#define RESTARTS 1
#define MORTAL A
#define FLAKY B
#define ASKERS(i) 0
#define BACKLOG 1

#elif defined leases_newcomers
/* A and B both start late, and are flaky. */
#define TIMED 1
#define LATE (A | B)
#define FLAKY (A | B)
#define ASKERS(i) 0
#define BACKLOG 1

/* With clocks and requests. */

#elif defined timed_passing_over
/* A is flaky, and A and C ask. */
#define TIMED 1
#define FLAKY A
#define ASKERS(i) (A | C)
#define RELEASES false

#elif defined timed_passing_over_finer
/* A is flaky and has the earlier stamp, and C asks. A lease lasts two ticks. */
#define TIMED 1
#define LEASE_TICKS 2
#define FLAKY A
#define ASKERS(i) (i == 0 -> A : C)
#define RELEASES false

#elif defined timed_reclaim
/* A crashes, and its hold is reclaimed at B, while C asks. */
#define TIMED 1
#define RECLAIMS 1
#define MORTAL A
#define ASKERS(i) (i == 0 -> A : C)
#define RECLAIMERS(i) B
#define RELEASES false

#elif defined timed_reclaim_flaky
/* A is flaky, and its hold is reclaimed at B, while A or C asks. */
#define TIMED 1
#define RECLAIMS 1
#define FLAKY A
#define ASKERS(i) (i == 0 -> A : A | C)
#define RECLAIMERS(i) B
#define RELEASES false

#elif defined timed_restart
/* A restarts. A or A2 asks, and so does C. */
#define TIMED 1
#define RESTARTS 1
#define MORTAL A
#define ASKERS(i) (i == 0 -> A | A2 : C)
#define RELEASES false
#define BACKLOG 4

#elif defined timed_reclaim_after_restart
/* A's hold is reclaimed at A2, while C asks. A's messages reach only B. */
#define TIMED 1
#define RECLAIMS 1
#define RESTARTS 1
#define MORTAL A
#define ASKERS(i) (i == 0 -> A : C)
#define RECLAIMERS(i) A2
#define CUT(pair) ((pair) == (A | C) || (pair) == (A | A2))
#define RELEASES false
#define BACKLOG 6

#else
#error "name a configuration of configurations.pml, such as -Dcontention"
#endif

#include "defaults.pml"
