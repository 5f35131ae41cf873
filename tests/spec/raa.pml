/* raa's protocol, for one lock name. docs/design/model.md says how to run it.
 * Rules 1 to 9 are in docs/design/protocol.md, and rules 11 to 19 and 39 to 42 in docs/design/staying-up.md. Each
 * option in a process is one event, and Spin tries them in every order.
 *
 * It differs from the code in these small ways:
 * - A PING may be late or lost, but its PONG is counted at once, and a node has one round at a time.
 * - A dropped peer is never added again.
 * - There are no ceilings. A counter simply jumps above a dropped node's tokens, and at a quorum read above all.
 * - A node learns of strangers from a REPLY's list, where the code uses its vector clock.
 * - Unless a configuration has withdrawals, a list names every conflicting request, and lists add up.
 * - A node waits longer for a remote client, where the code tells that client a shorter time. */

#include "sets.pml"
#include "configurations.pml"

/* -DREMOVED=NAME takes one safeguard out. Each comment gives its rule, and what happens without it. */
mtype:safeguard = {
    nothing,
    lease_from_answer,                 /* 3: a lease runs from the last PONG, and not from the start of the round */
    deadline_from_answer,              /* 3: a client counts from the answer, and not from when it asked */
    hold_without_margin,               /* 3: a node makes no allowance for a remote client's slower clock */
    read_without_claim,                /* 4: a quorum read uses a round whose PING claimed no lease */
    read_without_horizon,              /* 4: a quorum read counts a witness that has just started */
    read_less_than_majority,           /* 4: a quorum read needs one witness too few */
    drop_less_than_majority,           /* 5: a drop needs one witness too few */
    drop_on_older_round,               /* 5: a drop uses a round that began before the peer was added */
    restarted_witness_reports_silence, /* 5: a witness reports silence from before it started */
    threshold_without_round_trip,      /* 5: the expiry threshold is only 1.24 L */
    threshold_without_margin,          /* 5: the threshold allows 5% for clocks, and not 24% */
    hello_omits_waiting,               /* 11: HELLO leaves out the requests that still wait */
    hello_omits_retained,              /* 11: HELLO leaves out retained permissions */
    retained_counts_as_finished,       /* 11: a node says FINISHED, and still enters again by retention */
    finished_without_counter,          /* 12: FINISHED carries no token counter */
    unjoined_vouches,                  /* 13: a node vouches before its notes are complete */
    no_vouch_on_joining,               /* 13: a node does not answer again on joining, so a request stalls */
    newcomer_not_asked,                /* 14: a waiting request is not sent to a new peer */
    listed_stranger_ignored,           /* 14: an owner that only a REPLY names stays out of the view */
    less_than_majority,                /* 15: a request needs one voucher too few */
    ignore_own_notes,                  /* 15: a request passes over a peer whose request its own node has noted */
    ignore_lists,                      /* 15: a request passes over a peer whose request is in a list */
    all_replies_suffice,               /* 16: replies from the whole view are enough, though it is in doubt */
    reclaim_less_than_majority,        /* 17: a reclaim needs one voucher too few */
    reclaim_ignores_all_waiters,       /* 17: a reclaim passes over the waiters of any peer */
    reclaim_leaves_replies,            /* 17: a waiter keeps the reply that a reclaim takes back */
    accept_after_deadline,             /* 18: a client accepts an answer after its old deadline */
    expiry_keeps_replies,              /* 19: waiters keep their replies when their node's claim expires */
    grant_used_after_withdrawal,       /* 39: a client acts on the grant of a request that it has withdrawn */
    withdrawn_before_reclaim,          /* 39: a client withdraws the claim of a hold that awaits its reclaim */
    withdrawal_without_token,          /* 39: a withdrawal carries no token */
    withdrawal_erases_note,            /* 40: a node forgets a withdrawn request, and so never answers it */
    withdrawal_is_a_reply,             /* 40: a withdrawal counts as a REPLY from the old node */
    no_answer_on_withdrawal,           /* 40: a node does not answer again, so its old list keeps a request out */
    receiver_strikes_listed,           /* 40: a node disregards a listed stamp that it knows to be withdrawn */
    another_client_reenters,           /* 41: a second client enters under a retained request that is withdrawn */
    withdrawal_is_a_release            /* 42: waiters keep their replies when their node's claim is withdrawn */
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
#include "withdrawals.pml"
#include "events.pml"
