/* What a client believes. Mutual exclusion is judged by this, and not by what the nodes think. */

#define NOWHERE 255
byte granted, inside;            /* sets of holds */
byte via[REQUESTS] = NOWHERE;    /* the claim through which a hold's client renews and releases */
byte deadline[REQUESTS];         /* ticks until that client leaves */
byte answer[REQUESTS];           /* the deadline in an answer about this claim, on its way to the client; or 0 */
byte token[REQUESTS], tokens, exclusive_tokens;
byte withdrawn;                  /* a set of requests */

#define USED(r) (HAS(inside, hold[r]) && via[hold[r]] == r)

/* Rules 39 and 41: whether any client would act on a grant of r, or on a re-entry under it. */
#define WANTED(r) (!HAS(withdrawn, r) || \
    (HAS(retained, r) -> MUTANT(another_client_reenters) : MUTANT(grant_used_after_withdrawal)))

inline be_inside(r, ticks) {
    printf("the client of hold %d is inside, through %c%d\n", hold[r], NAME(owner[r]));
    no_overlap = !(inside & CONFLICTS(r));
    assert(no_overlap);
    insert(inside, hold[r]);
    via[hold[r]] = r;
    deadline[hold[r]] = ticks
}

inline leave(h) {
    printf("the client of hold %d leaves\n", h);
    erase(inside, h);
    deadline[h] = 0;
    answer[via[h]] = 0
}

/* Rule 9: a hold's token must be above that of every hold so far that conflicts with it. */
#define RIVAL_TOKENS(h) (HAS(shared, h) -> exclusive_tokens : BELOW(tokens))

inline issue_token(n, h) {
    when(TOKENS,
        check(token_order, !(RIVAL_TOKENS(h) & ~counter[n]));
        insert(counter[n], tokens);
        when(!HAS(shared, h), insert(exclusive_tokens, tokens));
        tokens++;
        token[h] = counter[n];
        last_token[n] = counter[n])
}

/* Rule 18: an answer counts only before the old deadline, and the client then deals with that node alone. */
#define MAY_ACCEPT(r) \
    (answer[r] && (HAS(inside, hold[r]) || MUTANT(accept_after_deadline) && via[hold[r]] != NOWHERE))

inline accept_answer(r) {
    when(via[hold[r]] != r, answer[via[hold[r]]] = 0);
    be_inside(r, answer[r]);
    check(token_order, !(RIVAL_TOKENS(hold[r]) & ~token[hold[r]]));
    answer[r] = 0
}
