/* What a configuration may set. Requests and reclaims together are at most 8. */

#ifndef MEMBERS
#define MEMBERS 3          /* at most 5 */
#endif
#ifndef RESTARTS
#define RESTARTS 0         /* 1 lets A2 start once A has ended */
#endif
#ifndef LATE
#define LATE 0             /* who has yet to start at the outset */
#endif
#ifndef MORTAL
#define MORTAL 0           /* who may crash, at any moment */
#endif
#ifndef CUT
#define CUT(pair) false    /* whether no message passes between two incarnations; PINGs still do */
#endif
#ifndef STAMPS
#define STAMPS 2           /* how many requests may be made */
#endif
#ifndef ASKERS
#define ASKERS(i) ANY      /* who may make the one with the i-th earliest stamp */
#endif
#ifndef RECLAIMS
#define RECLAIMS 0         /* how many reclaims may be made */
#endif
#ifndef RECLAIMERS
#define RECLAIMERS(i) ANY  /* who may make the i-th */
#endif
#ifndef LONG_JOBS
#define LONG_JOBS A        /* whose clients renew and reclaim */
#endif
#ifndef SHARED
#define SHARED false       /* whether a request may be shared */
#endif
#ifndef TIME_OUTS
#define TIME_OUTS false    /* whether a waiter may give up */
#endif
#ifndef RELEASES
#define RELEASES true      /* whether a client may release; deadlock is checked only if so */
#endif
#ifndef REENTRIES
#define REENTRIES 0        /* how often a retained permission may be used; 0 for no retention */
#endif
#ifndef WITHDRAWERS
#define WITHDRAWERS 0      /* whose clients may withdraw their requests */
#endif
#ifndef DEAF
#define DEAF 0             /* who never hears of a withdrawal; anybody else may take any time to hear */
#endif
#ifndef DROPS
#define DROPS true         /* whether the dead are dropped; if not, only a withdrawal can end a wait for them */
#endif
#ifndef TOKENS
#define TOKENS false       /* whether token order is checked */
#endif
#ifndef TIMED
#define TIMED 0            /* 1 for leases.pml, 0 for oracle.pml */
#endif
#ifndef LEASE_TICKS
#define LEASE_TICKS 1      /* the length of a lease */
#endif
#ifndef FLAKY
#define FLAKY 0            /* whose PINGs may be late or lost, so that its lease may expire */
#endif
#ifndef OVERLAP_ONLY
#define OVERLAP_ONLY false /* whether to go on past other broken properties, to an overlap */
#endif
#ifndef BACKLOG
#define BACKLOG 5          /* room on a link; Spin reports an error if it is too little */
#endif
#ifndef REMOVED
#define REMOVED nothing    /* a safeguard of raa.pml */
#endif

#define INCARNATIONS (MEMBERS + RESTARTS)
#define REQUESTS (RECLAIMS + STAMPS)
