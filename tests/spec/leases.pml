/* Leases and views by the clock (rules 1 to 5).
 *
 * True time passes in ticks, with any number of events in each. Every timer runs at the rate that is worst for
 * safety: leases, deadlines and round trips on the slowest clock, and whoever waits them out on the fastest.
 * A timer at 1 is in its last instant, and at 0 is over. */

#define SLOW 895   /* what a clock counts in one tick */
#define FAST 1105
#define MARGIN 124 /* per cent */
#define L (LEASE_TICKS * SLOW)
#define FULL (LEASE_TICKS + 1)
#define MEMORY (3 * L / FAST + 1)

#define THRESHOLD(round_trip) \
    ((L + (MUTANT(threshold_without_round_trip) -> 0 : (round_trip) * SLOW)) * \
     (MUTANT(threshold_without_margin) -> 105 : MARGIN) / 100)

/* Each incarnation's lease, and its round of PINGs. */
byte lease[INCARNATIONS], round[INCARNATIONS], answered[INCARNATIONS];
byte claiming;                                     /* those whose round claims a lease */
byte read_from[INCARNATIONS], found[INCARNATIONS]; /* the quorum read */

/* Each member's witness. Whoever it does not list counts as silent since it started. */
byte uptime[MEMBERS] = MEMORY, leased[MEMBERS], silences[MEMBERS * INCARNATIONS] = MEMORY;
#define SILENCE(w, n) silences[w * INCARNATIONS + n]

/* A round that collects reports of an incarnation's silence. What one node could conclude, all may. */
byte inquiry[INCARNATIONS], reports[INCARNATIONS], proven;

byte kept[REQUESTS];                               /* ticks until its node gives a claim up */

inline hear(w, n, claim) {
    SILENCE(w, n) = 0;
    when(claim, insert(leased[w], n))
}

/* An incarnation that is not FLAKY reaches every witness in every tick. */
inline renew_steadily(n) {
    lease[n] = FULL;
    each(w, BELOW(MEMBERS), hear(w, n, true))
}

inline end_round(n) {
    round[n] = 0; answered[n] = 0; read_from[n] = 0;
    erase(claiming, n);
    when(!HAS(has_read, n), found[n] = 0)
}

inline end_incarnation(n) {
    each(q, OWN(n), kept[q] = 0);
    die(n);
    lease[n] = 0;
    end_round(n)
}

/* Is n alive, or does a client still count on it? */
inline in_force(n) {
    found_one = HAS(alive, n);
    each(q, made_by[n], when(USED(q) || answer[q], found_one = true))
}

/* Rule 4. */
inline finish_read(n) {
    insert(has_read, n);
    each(peer, has_read & ~found[n] & ~ONLY(n),
        in_force(peer);
        check(read_finds_all, !found_one || HAS(found[peer], n)));
    include(counter[n], BELOW(tokens));
    each(peer, found[n], add_to_view(n, peer));
    react(n)
}

/* Rules 1 to 4: witness w hears the PING of n, however late, and n counts the PONG. */
inline ping_pong(n, w) {
    printf("witness %c answers a PING of %c%d\n", 'A' + w, NAME(n));
    hear(w, n, HAS(claiming, n));
    insert(answered[n], w);
    when(MAJORITY(SIZE(answered[n])) && lease[n] < round[n] + MUTANT(lease_from_answer),
        lease[n] = (MUTANT(lease_from_answer) -> FULL : round[n]));
    when(!HAS(has_read, n) && (HAS(claiming, n) || MUTANT(read_without_claim)) &&
         (uptime[w] * FAST > THRESHOLD(FULL - round[n]) || MUTANT(read_without_horizon)),
        insert(read_from[n], w);
        include(found[n], leased[w] & ~ONLY(n)))
}

proctype Witness(byte me, n) {
    do
    :: d_step {  /* a round begins, and the node's own witness hears it first */
        me == MEMBER(n) && HAS(alive, n) && (round[n] < FULL && lease[n] < FULL || !HAS(has_read, n)) ->
        end_round(n);
        round[n] = FULL;
        when(lease[n], insert(claiming, n));
        ping_pong(n, me)
    }
    :: d_step {
        round[n] && !HAS(answered[n], me) ->
        ping_pong(n, me);
        when(!HAS(has_read, n) && MAJORITY(SIZE(read_from[n]) + MUTANT(read_less_than_majority)), finish_read(n));
        when(HAS(has_read, n) && MAJORITY(SIZE(answered[n])), end_round(n))
    }
    :: d_step {  /* rule 5: a report of silence; the shortest round trip is from the first report */
        !HAS(proven, n) && !HAS(reports[n], me) && (HAS(ever_in_a_view, n) || MUTANT(drop_on_older_round)) &&
        SILENCE(me, n) * FAST > THRESHOLD((inquiry[n] -> FULL - inquiry[n] : 0)) ->
        printf("witness %c reports %c%d silent for %d ticks\n", 'A' + me, NAME(n), SILENCE(me, n));
        when(!inquiry[n], inquiry[n] = FULL);
        insert(reports[n], me);
        when(MAJORITY(SIZE(reports[n]) + MUTANT(drop_less_than_majority)) && HAS(ever_in_a_view, n),
            in_force(n);
            check(dropped_is_over, !found_one);
            insert(proven, n);
            inquiry[n] = 0; reports[n] = 0)
    }
    od
}

#define count_down(timer) when(timer, timer--)

proctype Time() {
    do
    :: d_step {
        printf("a tick passes\n");
        each(w, BELOW(MEMBERS),
            when(uptime[w] < MEMORY, uptime[w]++);
            each(peer, BELOW(INCARNATIONS),
                when(SILENCE(w, peer) < MEMORY, SILENCE(w, peer)++);
                when(SILENCE(w, peer) == MEMORY, erase(leased[w], peer))));
        each(peer, BELOW(INCARNATIONS),
            when(HAS(alive & ~FLAKY, peer), renew_steadily(peer));
            when(lease[peer] == 1, end_incarnation(peer));
            when(HAS(FLAKY, peer), count_down(lease[peer]));
            when(round[peer] == 1, end_round(peer));
            count_down(round[peer]);
            when(inquiry[peer] == 1, reports[peer] = 0);
            count_down(inquiry[peer]));
        each(q, made,
            when(deadline[q] == 1, leave(q));
            count_down(deadline[q]);
            count_down(kept[q]);
            /* Rule 3: the client counts from when it asked, so an answer ages on its way. */
            when(!MUTANT(deadline_from_answer), count_down(answer[q])))
    }
    od
}

/* What events.pml needs. */

inline set_up() {
    each(peer, alive, found[peer] = view[peer]; renew_steadily(peer));
    each(peer, BELOW(INCARNATIONS), each(w, BELOW(MEMBERS), run Witness(w, peer)));
    run Time()
}

inline start(n) { when(!HAS(FLAKY, n), renew_steadily(n)) }

/* The process ends, and another starts a witness that remembers nothing. */
inline crash(n) {
    end_incarnation(n);
    uptime[MEMBER(n)] = 0;
    leased[MEMBER(n)] = 0;
    each(p, BELOW(INCARNATIONS), SILENCE(MEMBER(n), p) = (MUTANT(restarted_witness_reports_silence) -> MEMORY : 0))
}

#define MAY_DROP(n) HAS(proven, n)
inline before_drop(n) { skip }

/* Rule 3: the client is promised the rest of the lease. Its clock may be another host's, so the node waits longer. */
#define SPAN(n) lease[n]
inline promise(n, r) {
    kept[r] = (lease[n] - 1) * SLOW * (MUTANT(hold_without_margin) -> 100 : MARGIN) / 100 / FAST + 1
}

#define MAY_EXPIRE(r) (kept[r] == 0)
inline before_expiry(r) { check(expired_is_unused, !USED(r) && !answer[r]) }
inline forget_promise(r) { kept[r] = 0 }
