/* Rules 36 and 37 of docs/design/durable-holds.md: one owner's holds on one lock, as they age.
 *
 * The register is atomic, as registers.pml shows. A round takes effect, or leaves its value at one member and is
 * discarded. Its proposer may not learn which, and tries again. A call or a removal may be delayed for any time.
 *
 * Each clock runs at the rate that is worst for safety. In one tick, a member counts 1,105 and a caller counts 895,
 * while 1,000 really pass. The TTLs are chosen so that a margin of 1.104 or 0.896 fails. A restart or a reboot can
 * only lower a count, and is shown as a count that starts again at 0. Whether a hold ever expires is not checked. */

#include "sets.pml"

#define ACQUIRE 0
#define RENEW 1
#define RELEASE 2
#define SHORT 2001
#define LONG 3999

/* KIND and TTL describe each call, in the order in which they are sent. */
#if defined expiry_renewed
#define CALLS 2
#define KIND(c) (c == 0 -> ACQUIRE : RENEW)
#define TTL(c) SHORT
#define MEMBERS 2

#elif defined expiry_two_ttls
#define CALLS 2
#define KIND(c) ACQUIRE
#define TTL(c) (c == 0 -> SHORT : LONG)

#elif defined expiry_late_renewal
#define CALLS 3
#define KIND(c) (c == 1 -> RENEW : ACQUIRE)
#define TTL(c) SHORT

#elif defined expiry_late_release
#define CALLS 3
#define KIND(c) (c == 1 -> RELEASE : ACQUIRE)
#define TTL(c) SHORT
#endif

#ifndef MEMBERS
#define MEMBERS 1 /* how many members count the age */
#endif
#ifndef ROUNDS
#define ROUNDS 3 /* how many rounds may add or renew */
#endif
#ifndef REMOVED
#define REMOVED nothing
#endif

/* -DREMOVED=NAME takes one safeguard out. Each comment gives its rule, and what happens without it. */
mtype:safeguard = {
    nothing,
    expiry_without_margin,   /* 36: a member removes the hold after 1.104 TTL */
    rely_without_margin,     /* 36: a caller relies on it for 0.896 TTL */
    rely_from_answer,        /* 36: a caller counts from when the answer came */
    named_by_counter,        /* 36: a renewal is named by a counter in the value */
    age_kept_on_renewal,     /* 36: a member goes on counting when the name changes */
    expiry_ignores_name,     /* 36: a removal does not check the name */
    count_across_reboot,     /* 36: a member compares its clock with a reading from before a reboot */
    renewal_shortens,        /* 36: a renewal replaces the TTL with a shorter one */
    renewal_ignores_token,   /* 37: a renewal takes any hold of the owner's */
    release_ignores_token,   /* 37: so does a release */
    token_repeated,          /* 37: the owner's next hold has the same token */
    clean_up_ignores_name,   /* 37: a node takes out the hold of a caller that hung up, though it has been renewed */
    clean_up_after_renewal,  /* 37: it does so though that call had only renewed the hold */
    retry_renames            /* 37: an add that is tried again, and finds its hold, gives it a new name */
};
#define MUTANT(name) (REMOVED == name)
#define check(property, condition) property = (condition); assert(property)

hidden byte never_early, held_while_relied_on;

/* A hold is known by the call that added it, plus 1. */
#define TOKEN(hold) (MUTANT(token_repeated) -> (hold) != 0 : (hold))

/* The register. `lasts` is the call whose TTL applies. All ages are in ticks, and stop at OLD. */
#define OLD 5
byte holder, name, lasts, rounds;
byte real_age;

/* Each member's copy, and the removal that is on its way. */
byte copy_name[MEMBERS], copy_lasts[MEMBERS], age[MEMBERS];
byte expired_name;
#define EXPIRED(m) (copy_name[m] && \
    age[m] * 1105 * 1000 > (MUTANT(expiry_without_margin) -> 1104 : 1105) * TTL(copy_lasts[m]))

/* Calls. */
byte sent, open, hung_up;
byte meant[CALLS];     /* the hold that it names, or has been given */
byte took_effect;      /* the calls whose last round did */
byte own_names[CALLS]; /* the names under which it has added a hold */
byte since[CALLS];     /* its caller's count */
byte relying;
byte given_up;         /* the holds whose owner has sent a release */
#define IN_TIME(c) (since[c] * 895 * 1000 <= (MUTANT(rely_without_margin) -> 896 : 895) * TTL(c))

inline check_callers() {
    each(q, relying, check(held_while_relied_on, !IN_TIME(q) || holder == meant[q] || HAS(given_up, meant[q])))
}

inline tick() {
    printf("a tick passes\n");
    when(holder && real_age < OLD, real_age++);
    each(q, BELOW(MEMBERS), when(copy_name[q] && !EXPIRED(q), age[q]++));
    each(q, open | relying, when(KIND(q) != RELEASE && IN_TIME(q), since[q]++));
    each(q, relying, when(!IN_TIME(q), erase(relying, q); since[q] = 0; meant[q] = 0))
}

inline take_copy(m, new_name, new_lasts, new_age) {
    printf("member %d has the name %d, at age %d\n", m, new_name, new_age);
    when(copy_name[m] != new_name && !MUTANT(age_kept_on_renewal), age[m] = 0);
    when(new_age > age[m], age[m] = new_age);
    copy_name[m] = new_name;
    copy_lasts[m] = new_lasts
}

inline remove_hold() {
    printf("hold %d is removed\n", holder);
    holder = 0; name = 0; lasts = 0; real_age = 0;
    check_callers()
}

inline expire() {
    printf("the removal of name %d arrives\n", expired_name);
    when(holder && (name == expired_name || MUTANT(expiry_ignores_name)),
        check(never_early, real_age * 1000 >= TTL(lasts));
        remove_hold());
    expired_name = 0
}

/* A client that renews or releases has looked the token up. */
#define MAY_SEND(c) (sent == c && (KIND(c) == ACQUIRE || holder))
inline send(c) {
    printf("call %d is sent\n", c);
    sent++;
    insert(open, c);
    when(KIND(c) != ACQUIRE, meant[c] = holder);
    when(KIND(c) == RELEASE, insert(given_up, holder))
}

#define MATCHES(c) (holder && (TOKEN(holder) == TOKEN(meant[c]) || \
    (KIND(c) == RENEW -> MUTANT(renewal_ignores_token) : MUTANT(release_ignores_token))))
#define MAY_WRITE(c) (HAS(open, c) && rounds < ROUNDS && (KIND(c) == ACQUIRE || KIND(c) == RENEW && MATCHES(c)))
#define NEW_NAME (MUTANT(named_by_counter) && holder -> name + 1 : rounds)
#define NEW_LASTS(c) (holder && TTL(lasts) > TTL(c) && !MUTANT(renewal_shortens) -> lasts : c)
#define FINDS_OWN_HOLD(c) (holder == c + 1 && !MUTANT(retry_renames))

/* An acquire that finds another hold of its owner's renews that. */
inline write(c) {
    when(!FINDS_OWN_HOLD(c),
        rounds++;
        name = NEW_NAME;
        lasts = NEW_LASTS(c);
        real_age = 0;
        when(!holder, holder = c + 1);
        when(holder == c + 1 || MUTANT(clean_up_after_renewal), insert(own_names[c], name)));
    printf("call %d leaves hold %d with the name %d\n", c, holder, name);
    when(KIND(c) == ACQUIRE, meant[c] = holder);
    insert(took_effect, c)
}

inline write_in_vain(c, m) {
    printf("a round of call %d is discarded\n", c);
    rounds++;
    list = NEW_NAME;
    about = NEW_LASTS(c);
    take_copy(m, list, about, 0)
}

inline close(c) { erase(open, c); erase(took_effect, c) }

inline answer(c) {
    printf("call %d is answered\n", c);
    close(c);
    own_names[c] = 0;
    insert(relying, c);
    when(MUTANT(rely_from_answer), since[c] = 0);
    check_callers()
}

inline hang_up(c) {
    printf("the caller of call %d hangs up\n", c);
    close(c);
    insert(hung_up, c);
    since[c] = 0;
    meant[c] = 0
}

#define MAY_CLEAN_UP(c) (HAS(hung_up, c) && holder && \
    (HAS(own_names[c], name) || MUTANT(clean_up_ignores_name) && holder == c + 1))

#define CALL (_pid - MEMBERS)
#define NEXT ((_pid + 1) % MEMBERS)

active [MEMBERS] proctype Member() {
    do
    :: d_step { holder && copy_name[_pid] != name -> take_copy(_pid, name, lasts, 0) }
    :: d_step { NEXT != _pid && copy_name[NEXT] -> take_copy(_pid, copy_name[NEXT], copy_lasts[NEXT], age[NEXT]) }
    :: d_step { EXPIRED(_pid) && !expired_name ->
                printf("member %d finds the name %d expired\n", _pid, copy_name[_pid]); expired_name = copy_name[_pid] }
    :: d_step { copy_name[_pid] ->
                printf("member %d reboots\n", _pid); age[_pid] = (MUTANT(count_across_reboot) -> OLD : 0) }
    od
}

active [CALLS] proctype Call() {
    do
    :: d_step { MAY_SEND(CALL) -> send(CALL) }
    :: d_step { MAY_WRITE(CALL) -> write(CALL) }
    :: d_step { MAY_WRITE(CALL) && !FINDS_OWN_HOLD(CALL) -> write_in_vain(CALL, 0) }
    :: d_step { HAS(open, CALL) && KIND(CALL) == RELEASE && MATCHES(CALL) -> remove_hold() }
    :: d_step { HAS(took_effect, CALL) -> answer(CALL) }
    :: d_step { HAS(open, CALL) && KIND(CALL) == ACQUIRE -> hang_up(CALL) }
    :: d_step { MAY_CLEAN_UP(CALL) -> printf("call %d is cleaned up\n", CALL); remove_hold() }
    od
}

active proctype Time() {
    do
    :: d_step { tick() }
    :: d_step { expired_name -> expire() }
    od
}
