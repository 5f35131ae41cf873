#include "monitor/feed/recording.hpp"

#include <fstream>
#include <random>
#include <sstream>

#include "common/error.hpp"
#include "monitor/view/lines.hpp"
#include "tests/unit/catch.hpp"
#include "tests/unit/monitor/script.hpp"

namespace raa::monitor {
namespace {

using Lines = std::vector<std::string>;

Lines lines_of(std::istream&& in) {
    Lines lines;
    for (std::string line; std::getline(in, line);) lines.push_back(line);
    return lines;
}

// Three real nodes. The watch starts while a holds `orders`; a is killed, and b and then c enter.
Lines sample() {
    return lines_of(std::ifstream{RAA_SAMPLES "/recording-1.jsonl"});
}

Lines recorded(const Events& events) {
    std::string text;
    Recorder recorder{text};
    Checker checker;
    checker.attach(recorder);
    checker.see(Script::group());
    feed(checker, events);
    checker.finish();
    return lines_of(std::istringstream{text});
}

std::string joined(const Lines& lines, std::string_view end = "\n") {
    std::string text;
    for (const std::string& line : lines) (text += line) += end;
    return text;
}

bool has(std::string_view text, std::string_view part) {
    return text.find(part) != std::string_view::npos;
}

bool is_event(const std::string& line) {
    return line.starts_with(R"({"event")");
}

std::string replaced(std::string text, std::string_view from, std::string_view to) {
    return text.replace(text.find(from), from.size(), to);
}

struct Replay {
    explicit Replay(const std::string& text) {
        Checker checker{{.endless = false}};
        JsonLines view{json, {}};
        checker.attach(view);
        std::istringstream in{text};
        warning = replay(in, "run.jsonl", checker).value_or("");
        summary = checker.summary();
    }
    explicit Replay(const Lines& lines) : Replay{joined(lines)} {}

    std::string json;
    std::string warning;
    Summary summary;
};

std::string refusal(const std::string& text) {
    try {
        return "accepted " + Replay{text}.warning;
    } catch (const Failure& failure) {
        CHECK(failure.code() == ExitCode::damaged);
        return failure.what();
    }
}

TEST_CASE("a recording of version 1 is read") {
    const Replay replayed{sample()};
    CHECK(replayed.warning.empty());
    CHECK(replayed.summary.verdict() == Verdict::clean);
    CHECK(replayed.summary.entries == 3);
    CHECK(replayed.summary.events == static_cast<std::size_t>(std::ranges::count_if(sample(), is_event)));
}

TEST_CASE_METHOD(Script, "a recording has the events of a durable hold, and a replay checks them") {
    const DurableHold hold = a.acquire(1);
    b.hear(a).store(1, {hold});
    b.visit();
    c.record(event::Freed{"x", std::make_shared<const DurableHold>(hold), event::Reason::expired});
    const Replay replayed{recorded(events)};
    CHECK(replayed.summary.overlaps == 1);
    CHECK(has(replayed.json, R"("event":"stored","node":"b","seq":3,"lock":"x","ballot":{"number":1,)"));
    CHECK(has(replayed.json, R"("ttl_us":30000000,)"));
    CHECK(has(replayed.json, R"("reason":"expired")"));
    CHECK(has(replayed.json, R"("mode":"exclusive","token":1,"owner":"web1"},{"node":"b")"));
}

TEST_CASE("CRLF, blank lines, a byte order mark and the order of lines change nothing") {
    Lines lines = sample();
    const std::string expected = Replay{lines}.json;
    CHECK(Replay{joined(lines, "\r\n")}.json == expected);
    CHECK(Replay{"\n" + joined(lines, "\n \t\r\n\n")}.json == expected);
    CHECK(Replay{"\xEF\xBB\xBF" + joined(lines)}.json == expected);
    for (unsigned seed = 1; seed <= 5; ++seed) {
        CAPTURE(seed);
        std::ranges::shuffle(lines, std::mt19937{seed});
        CHECK(Replay{lines}.json == expected);
    }
}

TEST_CASE_METHOD(Script, "the verdict needs neither the order field nor true clocks") {
    const bool ordered = GENERATE(true, false);
    b.clock_offset = GENERATE(-1h, 0h, 1h);
    a.visit();
    if (ordered) b.hear(a);
    b.visit();
    Lines lines = recorded(events);
    for (std::string& line : lines) line = line.substr(0, line.rfind(R"(,"order")")) + "}";
    std::ranges::stable_partition(lines, [](const std::string& line) { return !has(line, R"("node":"a")"); });
    CHECK(Replay{lines}.summary.verdict() == (ordered ? Verdict::clean : Verdict::overlap));
}

TEST_CASE("without any one of its events, a recording is incomplete") {
    const Lines whole = sample();
    REQUIRE(std::ranges::any_of(whole, is_event));
    for (const std::string& line : whole) {
        if (!is_event(line)) continue;
        CAPTURE(line);
        Lines lines = whole;
        std::erase(lines, line);
        const Summary summary = Replay{lines}.summary;
        CHECK(summary.verdict() == Verdict::incomplete);
        CHECK(summary.missed == 1);
    }
}

TEST_CASE_METHOD(Script, "what the live watch missed or lost is so in the replay") {
    const EventPtr missed = c.request();
    c.visit();
    a.hear(c).enter();
    const EventPtr lost = a.exit();
    b.hear(a).drop(a);
    CHECK(has(Replay{recorded(without(events, {lost}))}.json,
              R"("verdict":"clean","entries":2,"overlaps":0,"missed":0,"lost":1)"));
    CHECK(has(Replay{recorded(without(events, {lost, missed}))}.json,
              R"("verdict":"incomplete","entries":2,"overlaps":0,"missed":1,"lost":1)"));
}

TEST_CASE_METHOD(Script, "a last line that is cut anywhere is left out, and the verdict is incomplete") {
    a.visit();
    b.hear(a).enter("na\xC3\xAFve \"\n");
    Lines lines = recorded(events);
    while (!is_event(lines.back())) lines.pop_back();
    const std::string last = lines.back();
    CHECK(has(Replay{lines}.warning, "no end line"));
    CHECK(Replay{lines}.summary.entries == 2);

    lines.pop_back();
    for (std::size_t size = 1; size < last.size(); ++size) {
        CAPTURE(size);
        const Replay cut{joined(lines) + last.substr(0, size)};
        CHECK(has(cut.warning, "line " + std::to_string(lines.size() + 1) + " of 'run.jsonl' is cut short"));
        CHECK(cut.summary.entries == 1);
        CHECK(cut.summary.verdict() == Verdict::incomplete);
        CHECK(cut.summary.unwatched == std::vector{BlindSpot::cut_short});
    }
}

TEST_CASE_METHOD(Script, "other damage is refused, with its line's number") {
    a.visit();
    Lines lines = recorded(events);
    const std::string good = lines.at(8);
    REQUIRE(has(good, R"("event":"enter")"));
    const std::vector<std::pair<std::string, std::string>> cases{
        {good.substr(0, 40), "in the middle"},
        {"junk \x1b[31m", "not JSON from column 1"},
        {good + good, "not JSON"},
        {"[1,2]", "expected an object"},
        {std::string(100, '['), "nested"},
        {std::string(longest_recorded_line + 1, 'x'), "longer than"},
        {replaced(good, "enter", "dance"), "'dance'"},
        {replaced(good, "token", "taken"), "'token' is missing"},
        {replaced(good, R"("seq":3)", R"("seq":"3")"), "in 'seq'"},
        {replaced(good, R"("seq":3)", R"("seq":-3)"), "in 'seq'"},
        {replaced(good, R"("seq":3)", R"("seq":3.0)"), "in 'seq', expected a whole number"},
        {replaced(good, R"("seq":3)", R"("seq":18446744073709551616)"), "does not fit in 64 bits"},
        {replaced(good, R"("seq":3)", R"("seq":1e999)"), "does not fit in 64 bits"},
        {replaced(good, "enter", "ent\xFFr"), "not JSON from column 14"},
        {R"({"extra":)" + std::string(16, '[') + "1" + std::string(16, ']') + "," + good.substr(1), "nested"},
        {replaced(good, R"("seq":3)", R"("seq":4)"), "'seq' is not the vector's entry"},
        {replaced(good, R"("0-a")", R"("99-a")"), "not an incarnation"},
    };
    for (const auto& [bad, why] : cases) {
        lines.at(8) = bad;
        const std::string message = refusal(joined(lines));
        CAPTURE(message, why);
        CHECK(message.starts_with("line 9 of 'run.jsonl' is damaged"));
        CHECK(has(message, why));
    }
}

TEST_CASE("an empty file, another format and a newer version are refused") {
    const std::string text = joined(sample());
    CHECK(has(refusal(""), "the header is missing"));
    CHECK(has(refusal(replaced(text, "raa-recording", "other")), "'other' is not the format"));
    CHECK(has(refusal(replaced(text, R"("version":1)", R"("version":2)")), "says version 2"));
}

TEST_CASE_METHOD(Script, "any name survives a recording, which is printable ASCII") {
    const std::string name = "</script>\"\\\n\x1b[2J\x7f\xC2\x9B\xE6\x97\xA5";
    a.enter(name);
    b.enter(name);
    const Lines lines = recorded(events);
    for (const std::string& line : lines) {
        CHECK(std::ranges::all_of(line, [](char letter) { return letter >= ' ' && letter <= '~'; }));
    }
    CHECK(Replay{lines}.summary.alarm.value().first.subject().lock == name);
}

TEST_CASE_METHOD(Script, "bytes that are not UTF-8 are recorded as replacement characters") {
    a.enter("x\xFF");
    b.enter("x\xFF");
    CHECK(Replay{recorded(events)}.summary.alarm.value().first.subject().lock == "x\xEF\xBF\xBD");
}

TEST_CASE_METHOD(Script, "a number that a double would round stays exact") {
    a.visit();
    const std::string exact = R"("request":18446744073709551615)";
    const std::string text = replaced(joined(recorded(events)), R"("request":1,)", exact + ",");
    CHECK(has(Replay{text}.json, exact));
}

}  // namespace
}  // namespace raa::monitor
