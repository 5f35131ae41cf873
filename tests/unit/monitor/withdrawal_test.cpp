// A withdrawal ends a section, and excuses nothing else.
#include "monitor/model/board.hpp"
#include "tests/unit/monitor/verdict.hpp"

namespace raa::monitor {
namespace {

struct Sealed : Script {
    static constexpr std::uint64_t seal = 77;

    Token enter_at_a() {
        a.record(event::Enter{.subject = {1, "x"}, .token = Token{++last_token}, .seal = seal});
        return Token{last_token};
    }
    EventPtr set_aside_at_b(Token token, std::uint64_t which = seal) {
        return b.record(event::SetAside{a.id, which, token});
    }
    void pass_over_a_at_c() {
        c.record(event::Enter{.subject = {1, "x"}, .token = Token{++last_token}, .passed_over = {{a.id}}});
    }
};

TEST_CASE_METHOD(Sealed, "withdrawal: it ends the section for whoever has heard of it") {
    set_aside_at_b(enter_at_a());
    c.hear(b);
    pass_over_a_at_c();
    CHECK(verdict(events) == "clean");

    Board board{{}};
    Checker checker;
    checker.attach(board);
    checker.see(group());
    feed(checker, events);
    const std::vector<Picture::Row> holders = board.picture().locks.at("x").holders;
    CHECK((holders.size() == 1 && holders[0].claim.member == c.id.member));
}

TEST_CASE_METHOD(Sealed, "withdrawal: an entry that does not follow it, or follows another's, overlaps") {
    const bool another = GENERATE(false, true);
    set_aside_at_b(enter_at_a(), another ? seal + 1 : seal);
    if (another) c.hear(b);
    pass_over_a_at_c();
    CHECK(verdict(events) == "overlap");
}

TEST_CASE_METHOD(Sealed, "withdrawal: a grant that its client never used overlaps no durable hold") {
    const bool withdrawn = GENERATE(false, true);
    set_aside_at_b(Token{}, withdrawn ? seal : seal + 1);
    const DurableHold hold = b.acquire(1);
    a.hear(b).store(1, {hold});
    enter_at_a();
    CHECK(verdict(events) == (withdrawn ? "clean" : "overlap"));
}

TEST_CASE_METHOD(Sealed, "withdrawal: the next token must pass the client's, but not an unused one") {
    const bool used = GENERATE(false, true);
    last_token = 9;
    const Token token = enter_at_a();
    c.hear(a);
    set_aside_at_b(used ? token : Token{});
    c.hear(b);
    last_token = 5;
    pass_over_a_at_c();
    CHECK(verdict(events) == (used ? "overlap token_order" : "clean"));
}

TEST_CASE_METHOD(Sealed, "withdrawal: if the monitor may have missed it, the entry is in doubt") {
    const EventPtr aside = set_aside_at_b(enter_at_a());
    b.visit("y");
    c.hear(b);
    pass_over_a_at_c();
    const Summary summary = checked(without(events, {aside}));
    CHECK((summary.verdict() == Verdict::incomplete && summary.unproved == 1));
}

}  // namespace
}  // namespace raa::monitor
