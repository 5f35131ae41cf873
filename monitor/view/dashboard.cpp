#include "monitor/view/dashboard.hpp"

#include <fmt/format.h>

#include <utility>

#include "common/text/duration.hpp"
#include "common/text/text.hpp"
#include "monitor/view/words.hpp"

namespace raa::monitor {
namespace {

using namespace std::chrono_literals;

constexpr int tall = 32;  // rows
constexpr int far = 1'000'000;

constexpr auto help = std::to_array<std::pair<std::string_view, std::string_view>>({
    {"NO OVERLAP", "each section ended before the next began, by vector clock"},
    {"OVERLAP", "two conflicting sections are in no causal order"},
    {"INCOMPLETE", "no overlap seen, but the monitor cannot prove there was none"},
    {"DEADLOCK", "these wait for each other, until one of them is ended"},
    {"", ""},
    {"CLOCK  AHEAD", "Lamport time; the physical clock's lead on the slowest"},
    {"█ ▄ ░ · ×", "holding, holding for part of the time, waiting, resting, gone"},
    {"DOWN  CUT OFF", "nobody hears it; it runs without a majority"},
    {"awaited", "the group is forming, and waits for it"},
    {"drained", "it answers its peers, and grants nothing new"},
    {"leaving", "it is stopping, or is being removed from the group"},
    {"passed over", "a majority let a request enter without its reply"},
    {"UNHEARD  ↻2", "only the monitor cannot hear it; restarted twice"},
    {"", ""},
    {"tab", "choose the table to scroll"},
    {"↑ ↓ PgUp PgDn", "scroll it; also k, j, Home and End"},
    {"/", "filter by lock, eventcount or node; Esc clears it"},
    {"p", "pause the picture; the verdict goes on"},
    {"q", "quit, and print the verdict"},
});

std::string stopwatch(Duration elapsed) {
    const std::string hours = elapsed >= 1h ? fmt::format("{}:", elapsed / 1h) : "";
    return fmt::format("{}{:02}:{:02}", hours, elapsed % 1h / 1min, elapsed % 1min / 1s);
}

int rows_of(const Screen& screen) {
    return static_cast<int>(screen.size());
}

// Below the verdict, which it does not change. It leaves most of the screen to the tables.
void draw_deadlocks(Screen& screen, const Picture& picture, Size size) {
    const auto most = static_cast<std::size_t>(std::clamp(size.rows / 6, 1, 4));
    const auto bar = [&](std::string_view title, const std::string& text) {
        screen.emplace_back().fill(fmt::format(" {:10}{}", title, text), size.columns, Style::doubt_banner);
    };
    std::size_t waiters = 0;
    for (const Deadlock& deadlock : picture.deadlocks) {
        for (const Deadlock::Wait& wait : deadlock.waits) {
            if (++waiters <= most)
                bar(&wait == &deadlock.waits.front() ? "DEADLOCK" : "", tell(wait, picture.group));
        }
    }
    if (waiters > most) bar("", fmt::format("and {} more; `raa status` lists them", waiters - most));
}

}  // namespace

void Dashboard::show(Picture picture) {
    if (!paused_) picture_ = std::move(picture);
}

void Dashboard::edit_filter(Keypress press) {
    if (press.key == Key::enter || press.key == Key::escape) typing_ = false;
    if (press.key == Key::escape) filter_.clear();
    if (press.key == Key::erase && !filter_.empty()) filter_ = clip(filter_, filter_.size() - 1);
    if (press.key == Key::none && filter_.size() < limits::name_bytes) filter_ += press.byte;
    scrolled_ = {};
    most_lock_rows_ = 0;
}

void Dashboard::scroll(int rows) {
    scrolled_.at(chosen_) = std::clamp(scrolled_.at(chosen_) + (chosen_ == news ? -rows : rows), 0, far);
}

void Dashboard::press(Keypress press) {
    if (typing_ || press.key == Key::escape) {
        if (!std::exchange(helping_, false)) edit_filter(press);
        return;
    }
    const char letter = lower_case({&press.byte, 1}).front();
    quit_ = quit_ || letter == 'q';
    helping_ = !helping_ && (letter == '?' || letter == 'h');
    typing_ = letter == '/';
    if (letter == 'p' || letter == ' ') paused_ = !paused_;
    if (letter == 'k' || press.key == Key::up) scroll(-1);
    if (letter == 'j' || press.key == Key::down) scroll(1);
    if (press.key == Key::page_up) scroll(-heights_.at(chosen_));
    if (press.key == Key::page_down) scroll(heights_.at(chosen_));
    if (press.key == Key::home) scroll(-far);
    if (press.key == Key::end) scroll(far);
    if (press.key == Key::tab) {
        chosen_ = static_cast<Place>((chosen_ + 1) % places);
        if (chosen_ == eventcounts && heights_[eventcounts] == 0) chosen_ = news;
    }
}

Screen Dashboard::draw(const Summary& summary, Duration elapsed, Size size) {
    Screen screen;
    draw_verdict(screen, summary, elapsed, size);
    if (!helping_) draw_deadlocks(screen, picture_, size);
    if (helping_) {
        screen.emplace_back();
        for (const auto& [term, meaning] : help)
            screen.emplace_back().left(term, 14, Style::strong).add(meaning);
    } else {
        draw_panels(screen, {size.columns, size.rows - 1});
    }
    screen.resize(static_cast<std::size_t>(std::max(1, size.rows - 1)));
    if (size.rows > 1) screen.push_back(keys(size.columns));
    for (Line& line : screen) line.cut(size.columns);
    return screen;
}

void Dashboard::draw_verdict(Screen& screen, const Summary& summary, Duration elapsed, Size size) const {
    const Group& group = picture_.group;
    const bool watching = !group.members.empty();
    const bool formed = picture_.formed();
    const Verdict verdict = summary.verdict();
    const Style style = verdict == Verdict::overlap           ? Style::alarm_banner
                        : verdict == Verdict::clean && formed ? Style::clean_banner
                                                              : Style::doubt_banner;
    const auto bar = [&](std::string_view text) { screen.emplace_back().fill(text, size.columns, style); };

    const std::string left = formed || verdict != Verdict::clean
                                 ? fmt::format(" {}   {}", headline(summary), totals(summary))
                                 : (watching ? " NO GROUP YET" : " NO NODE YET");
    const auto up = std::ranges::count_if(picture_.nodes, &Picture::Node::up);
    const bool timed =
        std::ranges::count_if(picture_.nodes, [](const auto& node) { return node.ahead.has_value(); }) > 1;
    // The most telling first: the others give way on a narrow screen.
    const std::array facts{watching ? fmt::format("{}/{} up", up, group.settings.size) : "",
                           watching ? std::string{name_of(group.settings.algorithm)} : "",
                           source_.value_or(stopwatch(elapsed)),
                           timed ? "skew " + approximately(picture_.skew) : ""};
    std::string right;
    for (const std::string& fact : facts) {
        const int needed = columns_of(left) + columns_of(right) + columns_of(fact) + 3;
        if (!fact.empty() && needed <= size.columns) right += "  " + fact;
    }

    if (size.rows >= tall) bar("");
    screen.emplace_back().fill(left, size.columns - columns_of(right) - 1, style).add(right + " ", style);
    if (summary.alarm) {
        bar(" " + tell(*summary.alarm, group));
        for (const std::string& line : evidence(*summary.alarm, group)) bar("   " + line);
    }
    if (summary.doubt) bar(" " + tell(*summary.doubt, group));
    for (const BlindSpot spot : summary.unwatched) bar(fmt::format(" {}", tell(spot)));
    if (size.rows >= tall) bar("");
}

void Dashboard::draw_panels(Screen& screen, Size size) {
    const int room = size.rows - rows_of(screen);
    const std::array panels{lock_panel(picture_, filter_, size.columns, std::max(2, room / 3)),
                            node_panel(picture_, size.columns),
                            eventcount_panel(picture_, filter_, size.columns),
                            news_panel(picture_, filter_, size.columns)};
    // A group that loops will come to have a row for each node.
    most_lock_rows_ = std::max({most_lock_rows_, panels[locks].rows, std::min(3, panels[nodes].rows)});
    const std::array<int, places> wanted{most_lock_rows_, panels[nodes].rows, panels[eventcounts].rows, far};

    // A heading and a blank line each, and then rows go round until each has enough or none is left.
    const bool airy = room >= 14;
    int spare = room;
    for (const int rows : wanted) spare -= rows == 0 ? 0 : airy ? 2 : 1;
    heights_ = {};
    const auto deal = [&](Place place, int most) {
        const int more =
            std::clamp(std::min(most, wanted.at(place)) - heights_.at(place), 0, std::max(0, spare));
        heights_.at(place) += more;
        spare -= more;
    };
    for (int round = 1; round <= 3; ++round) {
        for (const Place place : {locks, nodes, eventcounts, news}) deal(place, round);
    }
    for (int round = 4; round <= room; ++round) {
        deal(nodes, 2 * round);
        deal(locks, round);
        deal(eventcounts, round);
    }
    deal(news, far);

    for (const Place place : {locks, nodes, eventcounts, news}) {
        const Panel& panel = panels.at(place);
        const int height = heights_.at(place);
        if (height == 0) continue;
        const int hidden = std::max(0, panel.rows - height);
        const int scrolled = scrolled_.at(place) = std::min(scrolled_.at(place), hidden);
        const int first = place == news ? hidden - scrolled : scrolled;
        const std::string range = hidden == 0 || (place == news && scrolled == 0)
                                      ? ""
                                      : fmt::format(" {}-{} of {} ", first + 1, first + height, panel.rows);
        const Style style = place == chosen_ ? Style::chosen_heading : Style::heading;
        if (airy) screen.emplace_back();
        const int width = size.columns - columns_of(range);
        screen.emplace_back().fill(panel.heading, width, style).add(range, style);
        for (int row = first; row < first + height; ++row)
            screen.push_back(row < panel.rows ? panel.row(row) : Line{});
    }
}

Line Dashboard::keys(int columns) const {
    Line line;
    const auto key = [&](std::string_view name, std::string_view does) {
        line.add(name, Style::strong).add(fmt::format(" {}  ", does), Style::faint);
    };
    if (typing_) {
        line.add("/" + printable(filter_) + "_   ", Style::waiting);
        key("Enter", "keep");
        key("Esc", "clear");
        return line;
    }
    if (paused_) line.add(" PAUSED ", Style::doubt_banner).add("  ");
    key("q", "quit");
    key("p", paused_ ? "resume" : "pause");
    key("/", filter_.empty() ? "filter" : "filter: " + printable(filter_));
    key("tab ↑↓", "scroll");
    key("?", helping_ ? "back" : "help");

    Line legend;
    legend.add("█ holds  ", Style::holding).add("░ waits  ", Style::waiting).add("× gone", Style::trouble);
    if (const int gap = columns - line.columns() - legend.columns(); gap >= 0) {
        line.fill("", gap);
        for (const Line::Span& span : legend.spans()) line.add(span.text, span.style);
    }
    return line;
}

}  // namespace raa::monitor
