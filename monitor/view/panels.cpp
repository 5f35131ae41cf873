#include "monitor/view/panels.hpp"

#include <fmt/format.h>

#include <utility>

#include "common/protocol/narration.hpp"
#include "common/text/duration.hpp"
#include "common/text/text.hpp"
#include "monitor/view/words.hpp"

namespace raa::monitor {
namespace {

using namespace std::chrono_literals;

constexpr int time_width = 6;
constexpr int roomy = 110;  // columns

int count_of(const auto& items) {
    return static_cast<int>(items.size());
}

bool matches(std::string_view text, std::string_view filter) {
    return filter.empty() || lower_case(text).find(lower_case(filter)) != std::string::npos;
}

std::string name_in(const Picture& picture, Member member) {
    return picture.group.printable_name(member);
}

int name_width(const Picture& picture, int columns) {
    int width = 5;  // of the heading OWNER
    for (const MemberView& member : picture.group.members)
        width = std::max(width, columns_of(printable(member.name)));
    return std::min(width, std::max(8, columns / 5));
}

// At most six columns.
std::string briefly(Duration duration) {
    if (duration < 1min) return approximately(duration);
    if (duration < 100min) return fmt::format("{} min", duration / 1min);
    return duration < 100h ? fmt::format("{} h", duration / 1h) : fmt::format("{} d", duration / 24h);
}

std::string text_of(const Line& line) {
    std::string text;
    for (const Line::Span& span : line.spans()) text += span.text;
    return text;
}

struct LockRow {
    std::string name;           // printable; only on a lock's first row
    const Picture::Lock* lock;  // null on a line that has only a long name, or a part of one
    int place{};                // among its holders and then its waiters
    int hidden{};               // claims after this one that have no row
};

Line lock_row(const Picture& picture, const LockRow& row, int lock_width, int columns) {
    Line line;
    if (row.lock == nullptr) return line.add(row.name, Style::strong);
    const int holders = count_of(row.lock->holders);
    line.left(row.name, lock_width, Style::strong);
    if (holders + count_of(row.lock->waiters) == 0)
        return line.add(row.lock->old_claims.empty() ? "free" : "free once an old claim has expired",
                        Style::faint);

    const bool holds = row.place < holders;
    const auto& [claim, former, reclaimed, obstacle, deadlocked, stored] =
        holds ? row.lock->holders[static_cast<std::size_t>(row.place)]
              : row.lock->waiters[static_cast<std::size_t>(row.place - holders)];
    const Remarks& remarks = claim.client->remarks;
    const bool shared = claim.mode == Mode::shared && !remarks.limit;
    const bool clash = holds && holders > 1 && claim.mode == Mode::exclusive;
    const bool down = !stored && picture.nodes[raw(claim.member)].health == Health::down;
    const Style style = clash || down || former || deadlocked ? Style::trouble
                        : holds                               ? Style::holding
                                                              : Style::waiting;
    const std::string_view state = holds                  ? (shared ? "SHARES" : "HOLDS")
                                   : row.place == holders ? "next"
                                                          : "then";
    line.left(state, 6, style).left(name_in(picture, claim.member), name_width(picture, columns), style);
    line.right(briefly(claim.age), time_width);

    const std::string more = row.hidden > 0 ? fmt::format("  +{} more", row.hidden) : "";
    std::string detail = tell(*claim.client);
    // These come first, as a narrow screen cuts the rest.
    if (remarks.label) detail = fmt::format("[{}]  {}", printable(*remarks.label), detail);
    if (stored) detail = fmt::format("{}  {}", tell(*stored), detail);
    if (remarks.limit && remarks.slot)
        detail = fmt::format("slot {} of {}  {}", *remarks.slot, *remarks.limit, detail);
    if (down) {
        detail = "down, until its lease runs out";
    } else if (former) {
        detail =
            holds ? "restarted; until reclaimed or expired" : "from before its restart, until it expires";
    } else if (reclaimed) {
        detail = "reclaimed; " + detail;
    } else if (!holds) {
        std::string why = (shared ? "to share, " : "") + tell(obstacle, picture.group);
        if (obstacle.kind == Picture::Obstacle::Kind::slot && remarks.limit > 1)
            why = fmt::format("for one of {} slots", *remarks.limit);
        if (deadlocked) why = "DEADLOCK: " + why;
        detail = columns >= roomy && !detail.empty() ? fmt::format("{}  ({})", why, detail) : why;
    }
    return line.fill(detail, columns - line.columns() - count_of(more)).add(more, Style::waiting);
}

std::pair<std::string_view, Style> state_of(const Picture::Node& node) {
    switch (node.health) {
    case Health::forming:
        return {"forming", Style::waiting};
    case Health::awaited:
        return {"awaited", Style::faint};
    case Health::joining:
        return {node.restarts > 0 ? "rejoins" : "joining", Style::waiting};
    case Health::cut_off:
        return {"CUT OFF", Style::trouble};
    case Health::stopping:
        return {"leaving", Style::waiting};
    case Health::stopped:
        return {"stopped", Style::faint};
    case Health::down:
        return {"DOWN", Style::trouble};
    case Health::unheard:
        return {"UNHEARD", Style::trouble};
    case Health::removed:
        return {"removed", Style::faint};
    case Health::ready:
        break;
    }
    if (node.activity == Activity::holding) return {"HOLDING", Style::holding};
    if (node.role == Role::leaving) return {"leaving", Style::waiting};
    if (node.draining) return {"drained", Style::waiting};
    if (node.activity == Activity::waiting) return {"waiting", Style::waiting};
    return {"resting", Style::normal};
}

// A node's own row, or a remark below it.
struct NodeRow {
    Member member{};
    std::optional<std::string> remark;
    Style style{};
};

std::vector<NodeRow> node_rows(const Picture& picture) {
    constexpr Duration lately = 10s;
    constexpr Duration removed_shown_for = 1min;
    std::vector<NodeRow> rows;
    for (std::size_t index = 0; index < picture.nodes.size(); ++index) {
        const Picture::Node& node = picture.nodes[index];
        const auto member = static_cast<Member>(index);
        if (node.role == Role::removed) {
            if (node.removed_at && node.time - *node.removed_at < removed_shown_for) rows.push_back({member});
            continue;
        }
        rows.push_back({member});
        if (node.role == Role::joining)
            rows.push_back({member, "being added: it counts in no majority yet", Style::waiting});
        if (node.role == Role::leaving)
            rows.push_back({member, "being removed: it grants nothing new", Style::waiting});
        if (node.disk_fault) {
            rows.push_back({member, "cannot write its state directory:", Style::trouble});
            rows.push_back({member, printable(*node.disk_fault), Style::trouble});
        }
        if (node.draining && node.role == Role::voter && node.activity == Activity::holding)
            rows.push_back({member, "draining: it grants nothing new", Style::waiting});
        if (node.passed_over > 0 && node.since_passed_over < lately) {
            rows.push_back(
                {member,
                 fmt::format("passed over by {}, the last {} ago",
                             counted(node.passed_over, "entry", "entries"), briefly(node.since_passed_over)),
                 Style::waiting});
        }
    }
    return rows;
}

void add_timeline(Line& line, const Picture::Node& node, std::int64_t cells, std::int64_t slots_per_cell) {
    // Cells begin at fixed times, so that the picture slides and does not shimmer.
    const std::int64_t last = Timeline::slot_of(node.time) / slots_per_cell;
    for (std::int64_t cell = last - cells + 1; cell <= last; ++cell) {
        const auto [resting, waiting, holding, absent] =
            node.timeline.spent(cell * slots_per_cell, slots_per_cell);
        const std::uint32_t all = resting + waiting + holding + absent;
        if (2 * holding > all) {
            line.add("█", Style::holding);
        } else if (holding > 0) {
            line.add("▄", Style::holding);
        } else if (node.removed_at && cell >= Timeline::slot_of(*node.removed_at) / slots_per_cell - 1) {
            line.add(" ");  // from a cell earlier, as it stops before the monitor learns why
        } else if (absent > 0) {
            line.add("×", Style::trouble);
        } else if (waiting > 0) {
            line.add("░", Style::waiting);
        } else {
            line.add(all > 0 ? "·" : " ", Style::faint);
        }
    }
}

Style style_of(const Event& event) {
    if (goes_inside(event)) return Style::holding;
    return is<event::Drop, event::LeaseExpired>(event) ? Style::trouble : Style::normal;
}

Line news_row(const Picture& picture, const Picture::News& news, int width, int columns) {
    Line line;
    if (const auto* event = std::get_if<EventPtr>(&news)) {
        line.left(clock_text((*event)->time), 12, Style::faint)
            .left(name_in(picture, (*event)->by.member), width);
        std::string text = raa::tell(**event, picture.group.names());
        // Half a token says nothing.
        if (goes_inside(**event) && line.columns() + columns_of(text) > columns) {
            text.resize(std::min(text.size(), text.rfind(" (token")));
        }
        line.add(text, style_of(**event));
    } else if (const auto* gap = std::get_if<Gap>(&news)) {
        line.left("", 12).left(name_in(picture, gap->of.member), width).add(tell(*gap), Style::trouble);
    } else if (const auto* change = std::get_if<Change>(&news)) {
        line.left(clock_text(change->time), 12, Style::faint).left(name_in(picture, change->member), width);
        line.add(tell(*change), Style::strong);
    } else {
        line.add(std::get<std::string>(news), Style::waiting);
    }
    return line;
}

}  // namespace

Panel lock_panel(const Picture& picture, std::string_view filter, int columns, int room) {
    std::vector<LockRow> locks;
    int lock_width = 4;
    int name_lines =
        0;  // a name that is too long for its column stands above its rows, as any part may matter
    for (const auto& [name, lock] : picture.locks) {
        const auto node_matches = [&](const auto& row) {
            return matches(name_in(picture, row.claim.member), filter);
        };
        if (!matches(name, filter) && std::ranges::none_of(lock.holders, node_matches) &&
            std::ranges::none_of(lock.waiters, node_matches))
            continue;
        locks.push_back({printable(name), &lock, 0, count_of(lock.holders) + count_of(lock.waiters)});
        const int width = columns_of(locks.back().name);
        if (width <= std::max(4, columns / 5)) {
            lock_width = std::max(lock_width, width);
        } else {
            name_lines += count_of(wrap(locks.back().name, columns));
        }
    }
    // With too many to see, those that somebody waits for come first.
    if (count_of(locks) + name_lines > room)
        std::ranges::stable_partition(locks, [](const LockRow& it) { return !it.lock->waiters.empty(); });
    // Each has a row for who is next. One lock alone shows its whole queue, to scroll through.
    const int share = locks.size() <= 1 ? std::numeric_limits<int>::max()
                                        : std::max(2, (room - name_lines) / count_of(locks));
    std::vector<LockRow> rows;
    for (LockRow& lock : locks) {
        if (columns_of(lock.name) > lock_width) {
            for (const std::string_view part : wrap(lock.name, columns))
                rows.push_back({std::string{part}, nullptr});
            lock.name.clear();
        }
        const int claims = lock.hidden;
        const int shown = std::clamp(claims, 1, share);
        for (int place = 0; place + 1 < shown; ++place)
            rows.push_back({std::exchange(lock.name, {}), lock.lock, place, 0});
        const int holders = count_of(lock.lock->holders);
        const int last = claims > holders ? std::max(shown - 1, holders) : shown - 1;
        rows.push_back({std::move(lock.name), lock.lock, last, std::max(0, claims - shown)});
    }

    Line heading;
    heading.left("LOCK", lock_width)
        .left("", 6)
        .left("NODE", name_width(picture, columns))
        .right("FOR", time_width);
    heading.add("WHO, OR WHY IT WAITS");
    if (rows.empty()) {
        return {text_of(heading), 1, [filtered = !filter.empty()](int) {
                    return Line{}.add(filtered ? "no lock in use matches the filter" : "no lock is in use",
                                      Style::faint);
                }};
    }
    const int count = count_of(rows);
    return {text_of(heading), count, [&picture, rows = std::move(rows), lock_width, columns](int row) {
                return lock_row(picture, rows[static_cast<std::size_t>(row)], lock_width, columns);
            }};
}

Panel node_panel(const Picture& picture, int columns) {
    const int width = name_width(picture, columns);
    int clock_width = 5;
    int entries_width = 7;
    std::uint64_t restarts = 0;
    for (const Picture::Node& node : picture.nodes) {
        clock_width = std::max(clock_width, count_of(std::to_string(raw(node.lamport))));
        entries_width = std::max(entries_width, count_of(std::to_string(node.entries)));
        restarts = std::max(restarts, node.restarts);
    }
    const int state_width = restarts > 0 ? 9 + count_of(std::to_string(restarts)) : 7;
    const bool with_skew = columns >= roomy || picture.skew > 50ms;

    Line heading;
    heading.left("NODE", width).left("STATE", state_width).right("CLOCK", clock_width);
    if (with_skew) heading.right("AHEAD", time_width);
    heading.right("ENTRIES", entries_width).right("WAIT p50/p99", 2 * time_width + 1);
    const std::int64_t cells = std::clamp(columns - heading.columns(), 1, 150);
    const std::int64_t slots_per_cell = std::clamp<std::int64_t>((300 + cells / 2) / cells, 2, 10);
    heading.add(fmt::format("LAST {} s", Timeline::slot * cells * slots_per_cell / 1s));

    std::vector<NodeRow> rows = node_rows(picture);
    const int count = count_of(rows);
    return {text_of(heading), count, [=, &picture, rows = std::move(rows)](int place) {
                const NodeRow& row = rows[static_cast<std::size_t>(place)];
                Line line;
                if (row.remark) return line.add("  " + *row.remark, row.style);
                const Picture::Node& node = picture.nodes[raw(row.member)];
                const auto [state, style] = state_of(node);
                line.left(name_in(picture, row.member), width, Style::strong);
                line.left(
                    node.restarts > 0 ? fmt::format("{:7} ↻{}", state, node.restarts) : std::string{state},
                    state_width, style);
                line.right(std::to_string(raw(node.lamport)), clock_width);
                if (with_skew) line.right(node.ahead ? briefly(*node.ahead) : "", time_width);
                line.right(std::to_string(node.entries), entries_width);
                line.right(node.entries > 0 ? briefly(node.median_wait) + "/" + briefly(node.slow_wait) : "",
                           2 * time_width + 1);
                add_timeline(line, node, cells, slots_per_cell);
                return line;
            }};
}

Panel eventcount_panel(const Picture& picture, std::string_view filter, int columns) {
    constexpr int value_width = 9;
    constexpr std::size_t awaiters_named = 8;
    std::vector<const std::pair<const std::string, Picture::Eventcount>*> rows;
    for (const auto& count : picture.eventcounts) {
        if (matches(count.first, filter)) rows.push_back(&count);
    }
    const int width = name_width(picture, columns);
    const int count_width = std::max(10, columns / 7);
    Line heading;
    heading.left("EVENTCOUNT", count_width)
        .right("VALUE", value_width)
        .left("OWNER", width)
        .add("AWAITED BY");
    const int size = count_of(rows);
    return {text_of(heading), size, [=, &picture, rows = std::move(rows)](int row) {
                const auto& [name, count] = *rows[static_cast<std::size_t>(row)];
                Line line;
                line.left(printable(name), count_width, Style::strong);
                line.right(std::to_string(count.value), value_width, Style::holding);
                line.left(count.owner ? name_in(picture, *count.owner) : "", width);
                if (count.awaiters.size() > 2)
                    line.add(fmt::format("{}: ", count.awaiters.size()), Style::waiting);
                for (std::size_t i = 0; i < std::min(count.awaiters.size(), awaiters_named); ++i) {
                    line.add(fmt::format("{}{} for {}", i > 0 ? ", " : "",
                                         name_in(picture, count.awaiters[i].member), count.awaiters[i].value),
                             Style::waiting);
                }
                return line;
            }};
}

Panel news_panel(const Picture& picture, std::string_view filter, int columns) {
    const int width = name_width(picture, columns);
    std::vector<const Picture::News*> rows;
    for (const Picture::News& news : picture.news) {
        if (filter.empty() || matches(text_of(news_row(picture, news, width, columns)), filter))
            rows.push_back(&news);
    }
    const int count = count_of(rows);
    return {"EVENTS", count, [&picture, width, columns, rows = std::move(rows)](int row) {
                return news_row(picture, *rows[static_cast<std::size_t>(row)], width, columns);
            }};
}

}  // namespace raa::monitor
