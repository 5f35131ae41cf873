/* Notation. A set of members, incarnations, requests or tokens is a byte, with one bit for each. */

#define ONLY(i) (1 << (i))
#define BELOW(i) (ONLY(i) - 1)
#define HAS(set, i) ((set) >> (i) & 1)
#define SIZE(set) (HAS(set, 0) + HAS(set, 1) + HAS(set, 2) + HAS(set, 3) + HAS(set, 4))
#define MAJORITY(count) (2 * (count) > MEMBERS)

#define include(set, more) set = set | (more)
#define exclude(set, less) set = set & ~(less)
#define insert(set, i) include(set, ONLY(i))
#define erase(set, i) exclude(set, ONLY(i))

#define when(condition, ...) if :: (condition) -> __VA_ARGS__ :: else fi
#define each(i, set, ...) \
    i = 0; do :: (set) >> i -> when(HAS(set, i), __VA_ARGS__); i++ :: else -> break od; skip

/* Scratch variables, which mean nothing between events: incarnations, a witness, requests, and results. */
hidden byte p, peer, w, q, other, list, kind, about, carried, vouches, news, votes, found_one;
