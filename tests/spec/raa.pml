/* raa's protocol, for one lock name. docs/model.md says how to run it. Rules 0 to 10 are in docs/protocol.md, and
 * rules 11 to 19 in docs/staying-up.md. Each option in a process is one event, and Spin tries them in every order. */

#include "sets.pml"
#include "configurations.pml"

/* -DREMOVED=NAME takes one safeguard out. */
mtype:safeguard = {
    nothing,
    lease_from_answer, deadline_from_answer, hold_without_margin,                             /* rule 3 */
    read_without_claim, read_without_horizon, read_less_than_majority,                        /* rule 4 */
    drop_less_than_majority, drop_on_older_round, restarted_witness_reports_silence,          /* rule 5 */
    threshold_without_round_trip, threshold_without_margin,
    hello_omits_waiting, hello_omits_retained, retained_counts_as_finished,                   /* rule 11 */
    finished_without_counter,                                                                 /* rule 12 */
    unjoined_vouches, no_vouch_on_joining,                                                    /* rule 13 */
    newcomer_not_asked, listed_stranger_ignored,                                              /* rule 14 */
    less_than_majority, ignore_own_notes, ignore_lists, all_replies_suffice,                  /* rule 15 */
    reclaim_less_than_majority, reclaim_ignores_all_waiters, reclaim_leaves_replies,          /* rule 17 */
    accept_after_deadline,                                                                    /* rule 18 */
    expiry_keeps_replies                                                                      /* rule 19 */
};
#define MUTANT(name) (REMOVED == name)

/* What is checked. The last three are lemmas: leases.pml asserts them, and oracle.pml assumes them. */
hidden byte no_overlap, token_order, no_deadlock;
hidden byte dropped_is_over, expired_is_unused, read_finds_all;
#define check(property, condition) property = (condition) || OVERLAP_ONLY; assert(property)

#include "locks.pml"
#include "clients.pml"
#if TIMED
#include "leases.pml"
#else
#include "oracle.pml"
#endif
#include "events.pml"
