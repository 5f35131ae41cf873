// What the views make of changes of members. tests/e2e/test_monitor_changes.py has the live feed.
#include <sstream>

#include "monitor/feed/recording.hpp"
#include "monitor/view/lines.hpp"
#include "tests/unit/monitor/watched.hpp"

namespace raa::monitor {
namespace {

constexpr Member seat_of_c{2};
constexpr Member seat_of_d{3};

struct Changing : Watched {
    // The next epoch. With a name, the seat goes to a newcomer.
    void give(Member member, Role role, const char* name = nullptr) {
        feed(checker, std::exchange(events, {}));
        Group next = checker.group();
        next.changed = {raa::next(next.epoch()), {{"a", 1234}, {"b", 1234}, {"c", 1234}}, time};
        if (!next.has_seat(member)) next.members.emplace_back();
        if (name != nullptr) next.members[raw(member)] = {{name, 1234}, name};
        next.members[raw(member)].role = role == Role::voter ? std::nullopt : std::optional{role};
        const auto removed = std::ranges::count_if(next.members, &MemberView::removed);
        next.settings = next.settings.with_size(next.members.size() - static_cast<std::size_t>(removed));
        checker.see(next);
    }

    Actor d{*this, {seat_of_d, 40}};
};

TEST_CASE_METHOD(Changing, "a member is added, and the board keeps who holds and what happened") {
    a.request();
    a.enter();
    give(seat_of_d, Role::joining, "d");
    CHECK(shows("d awaited"));
    CHECK(shows("being added: it counts in no majority yet"));
    CHECK(checker.group().voters().size() == 3);

    give(seat_of_d, Role::voter);
    pass(1s, {a.heartbeat(), b.heartbeat(), c.heartbeat(), d.heartbeat()});
    CHECK(shows("4/4 up"));
    CHECK(shows("x HOLDS a 1.0 s"));
    CHECK(shows("a enters x"));
    CHECK(shows("d is added; the group has 4 members"));
}

TEST_CASE_METHOD(Changing, "a removed member is not down, and its row goes after a minute") {
    give(seat_of_c, Role::leaving);
    CHECK(shows("c leaving"));
    CHECK(checker.group().voters().size() == 3);

    give(seat_of_c, Role::removed);
    pass(2s, {a.heartbeat(), b.heartbeat()});
    CHECK(shows("2/2 up"));
    CHECK(shows("c removed"));
    CHECK(checker.group().voters().size() == 2);
    pass(1min, {a.heartbeat(), b.heartbeat()});
    CHECK(!shows("c removed"));
    CHECK(shows("c is removed; the group has 2 members"));
}

TEST_CASE_METHOD(Changing, "a seat that is used again starts with no history") {
    c.visit();
    give(seat_of_c, Role::removed);
    give(seat_of_c, Role::joining, "e");
    CHECK(shows("e awaited 0 0"));
    CHECK(!shows("e enters"));
}

TEST_CASE_METHOD(Changing, "each change is told once, live and in a replay") {
    std::string text;
    std::string recording;
    PlainLines lines{text, std::nullopt, false};
    Recorder recorder{recording};
    checker.attach(lines);
    checker.attach(recorder);
    checker.see(group());
    give(seat_of_d, Role::voter, "d");
    checker.see(Group{checker.group()});  // as when a name is learnt
    give(seat_of_c, Role::leaving);
    give(seat_of_c, Role::voter);
    give(seat_of_d, Role::removed);
    checker.finish();
    const auto times = [&](std::string_view part) {
        int count = 0;
        for (std::size_t at = text.find(part); at != std::string::npos; at = text.find(part, at + 1)) ++count;
        return count;
    };
    CHECK(times("watching group") == 1);
    CHECK(times("d  is added; the group has 4 members") == 1);
    CHECK(times("c  stays; the group has 4 members") == 1);
    CHECK(times("d  is removed; the group has 3 members") == 1);

    std::string again;
    PlainLines replayed{again, std::nullopt, false};
    Checker replayer{{.endless = false}};
    replayer.attach(replayed);
    std::istringstream in{recording};
    replay(in, "run", replayer);
    CHECK(again.substr(0, again.find("verdict")).starts_with(text.substr(0, text.find("verdict"))));
}

TEST_CASE_METHOD(Changing, "a later epoch of other founders is no change of this group") {
    give(seat_of_d, Role::voter, "d");
    Group other = group();
    other.members[0].address = {"z", 1234};
    CHECK(changes_between(other, checker.group()).empty());
    CHECK(changes_between(group(), checker.group()).size() == 1);
}

}  // namespace
}  // namespace raa::monitor
