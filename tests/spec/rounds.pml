/* The configurations of registers.pml. */

/* Rounds, reads and copies. */
#if defined register_rounds
#define ROUNDS 3
#define SLOW_READS 1
#define SWEEPERS 0

#elif defined register_copies
#define SLOW_READS 1

#elif defined register_restart
#define SLOW_READS 1
#define LAZY ONLY(0)
#define SWEEPERS BELOW(2)

#elif defined register_reserve
#define SLOW_READS 1
#define LAZY BELOW(2)
#define SWEEPERS ONLY(1)
#define RESERVES 1

/* Deleting. */
#elif defined register_delete
#define FLOORS BELOW(2)
#define READS 0

#elif defined register_slow_round
#define ROUNDS 3
#define STARTS_HELD 1
#define FLOORS ONLY(1)
#define CHANGES ONLY(1)
#define READS ONLY(2)
#define LAZY ONLY(0)

#elif defined register_reserve_delete
#define ROUNDS 3
#define STARTS_HELD 1
#define FLOORS ONLY(1)
#define CHANGES ONLY(1)
#define READS ONLY(2)
#define LAZY ONLY(0)
#define RESERVES 1

#elif defined register_slow_sweep
#define STARTS_HELD 1
#define FLOORS ONLY(1)
#define READS 0
#define SLOW_READS 1
#define SLOW ONLY(0)
#define LEARNER 0

#elif defined register_slow_read
#define ROUNDS 3
#define STARTS_HELD 1
#define FLOORS ONLY(1)
#define CHANGES ONLY(1)
#define READS ONLY(2)
#define SLOW_READS 1
#define LEARNER 0

#elif defined register_slow_disks
#define ROUNDS 1
#define FLOORS ONLY(0)
#define READS 0
#define SLOW (ONLY(1) | ONLY(2))
#define LAZY BELOW(2)

/* Lost disks. */
#elif defined register_lost_disk
#define FALLIBLE BELOW(2)

#elif defined register_delete_lost
#define STARTS_HELD 1
#define FLOORS ONLY(1)
#define READS 0
#define SLOW_READS 1
#define LAZY ONLY(0)
#define FALLIBLE EVERYBODY

#elif defined register_lost_pages
#define ROUNDS 1
#define FLOORS ONLY(0)
#define READS 0
#define SLOW (ONLY(1) | ONLY(2))
#define FALLIBLE BELOW(2)

#elif defined register_lost_release
#define HALF_RELEASED 1
#define LAZY ONLY(1)
#define SLOW ONLY(1)
#define FALLIBLE BELOW(2)
#define STRICT 1

#elif defined register_of_four
#define MEMBERS 4
#define HALF_RELEASED 1
#define SLOW (ONLY(1) | ONLY(2))
#define FALLIBLE ONLY(0)
#define STRICT 1

#elif defined register_of_five
#define MEMBERS 5
#define ROUNDS 1
#define READS 0
#define SWEEPERS BELOW(2)
#define FALLIBLE BELOW(2)

/* Changes of members. */
#elif defined register_grow
#define LISTS 3
#define VOTERS(e) BELOW(1 + (e))
#define SEATED(e) EVERYBODY
#define READS ONLY(1)

#elif defined register_move
#define MEMBERS 4
#define LISTS 3
#define VOTERS(e) (e == 0 -> BELOW(3) : SEATED(e))
#define SEATED(e) (e == 2 -> OTHERS(0) : EVERYBODY)
#define ROUNDS 1
#define READS 0

#elif defined register_grow_lost
#define MEMBERS 4
#define LISTS 2
#define VOTERS(e) BELOW(3 + (e))
#define SEATED(e) EVERYBODY
#define ROUNDS 1
#define READS 0
#define FALLIBLE ONLY(0)

#elif defined register_join
#define LISTS 3
#define VOTERS(e) (e == 2 -> EVERYBODY : BELOW(2))
#define SEATED(e) (e == 0 -> BELOW(2) : EVERYBODY)
#define STARTS_HELD 1
#define FLOORS ONLY(1)
#define READS 0
#define FALLIBLE ONLY(0)
#endif

#ifndef MEMBERS
#define MEMBERS 3
#endif
#ifndef LISTS
#define LISTS 1
#define VOTERS(e) EVERYBODY
#endif
#ifndef SEATED
#define SEATED(e) VOTERS(e) /* the voters, and whoever is joining */
#endif
#ifndef ROUNDS
#define ROUNDS 2
#endif
#ifndef HALF_RELEASED
#define HALF_RELEASED 0 /* whether member 0 alone has accepted a release in round 1, which is below every floor */
#endif
#ifndef STARTS_HELD
#define STARTS_HELD HALF_RELEASED /* whether round 0 has added a hold at every member already */
#endif
#ifndef CHANGES
#define CHANGES BELOW(ROUNDS) /* the rounds that may add a hold, or release the one that they find */
#endif
#ifndef READS
#define READS BELOW(ROUNDS) /* the rounds that may change nothing */
#endif
#ifndef SLOW_READS
#define SLOW_READS 0 /* whether a short read takes its answers one by one */
#endif
#ifndef FLOORS
#define FLOORS 0 /* the rounds that a floor may lie just above */
#endif
#ifndef SWEEPERS
#define SWEEPERS EVERYBODY
#endif
#ifndef SLOW
#define SLOW 0 /* who sweeps step by step */
#endif
#ifndef LAZY
#define LAZY 0 /* who puts off storing, and may restart */
#endif
#ifndef RESERVES
#define RESERVES 0 /* whether their disks promise more than they were asked to */
#endif
#ifndef LEARNER
#define LEARNER MEMBERS /* the one member that merges the results of rounds and reads, at any later time */
#endif
#ifndef FALLIBLE
#define FALLIBLE 0 /* who may lose its disk */
#endif
#ifndef STRICT
#define STRICT (REMOVED == nothing) /* whether to check no_old_hold */
#endif
#ifndef REMOVED
#define REMOVED nothing
#endif
