#include "node/lab/view/drawing.hpp"

#include <set>

#include "node/lab/view/geometry.hpp"
#include "node/lab/view/transcript.hpp"
#include "node/lab/view/words.hpp"

namespace raa::lab {
namespace {

constexpr std::string_view page_template{
#include "lab_page.inc"
};

// The monitor's colours.
constexpr std::string_view ink = "#1c2430";
constexpr std::string_view faint = "#5f6b7a";
constexpr std::string_view red = "#d21f26";
constexpr std::string_view wait_colour = "#c9d6e6";
constexpr std::string_view hold_colour = "#1f3a5f";
constexpr auto arrow_colours = name_list("#1565c0", "#1b7f4b", "#7b4fa3", "#b85c00");  // by Trace::Kind

constexpr double column = 78;
constexpr double radius = 12;
constexpr double font = 14;

std::string escaped(std::string_view text) {
    return replaced(replaced(replaced(text, "&", "&amp;"), "<", "&lt;"), ">", "&gt;");
}

// An estimate: the font is the viewer's.
double width_of(std::string_view text, double size = font) {
    const auto capitals =
        std::ranges::count_if(text, [](char letter) { return letter >= '@' && letter <= 'Z'; });
    return size * (0.55 * static_cast<double>(characters(text)) + 0.15 * static_cast<double>(capitals));
}

std::string text_at(Point middle, std::string_view text, std::string_view colour, std::string_view anchor,
                    double size = font, bool bold = false) {
    return fmt::format(R"(<text x="{:.1f}" y="{:.1f}" fill="{}" text-anchor="{}" font-size="{}"{}>{}</text>)",
                       middle.x, middle.y + 0.35 * size, colour, anchor, size,
                       bold ? R"( font-weight="bold")" : "", escaped(text));
}

std::string rectangle(const Box& box, std::string_view colour) {
    return fmt::format(R"(<rect x="{:.1f}" y="{:.1f}" width="{:.1f}" height="{:.1f}" fill="{}"/>)",
                       box.centre.x - box.width / 2, box.centre.y - box.height / 2, box.width, box.height,
                       colour);
}

std::string stroke(const Segment& line, std::string_view colour, bool dashed = false) {
    return fmt::format(
        R"(<line x1="{:.1f}" y1="{:.1f}" x2="{:.1f}" y2="{:.1f}" stroke="{}" stroke-width="2"{}/>)",
        line.from.x, line.from.y, line.to.x, line.to.y, colour, dashed ? R"( stroke-dasharray="6 5")" : "");
}

std::string arrow_along(const Segment& line, std::string_view colour, bool dashed = false) {
    const Point base = line.at(1 - 12 / line.length());
    const Point side{(line.to.y - base.y) * 0.4, (base.x - line.to.x) * 0.4};
    return stroke({line.from, base}, colour, dashed) +
           fmt::format(R"(<polygon points="{:.1f},{:.1f} {:.1f},{:.1f} {:.1f},{:.1f}" fill="{}"/>)",
                       line.to.x, line.to.y, base.x + side.x, base.y + side.y, base.x - side.x,
                       base.y - side.y, colour);
}

std::string cross_at(Point at, std::string_view colour) {
    return stroke({{at.x - 7, at.y - 7}, {at.x + 7, at.y + 7}}, colour) +
           stroke({{at.x - 7, at.y + 7}, {at.x + 7, at.y - 7}}, colour);
}

std::string event_at(Point at, std::string_view clock) {
    return fmt::format(
               R"(<circle cx="{:.1f}" cy="{:.1f}" r="{}" fill="#fff" stroke="{}" stroke-width="1.5"/>)", at.x,
               at.y, radius, ink) +
           text_at(at, clock, ink, "middle",
                   clock.size() < 3 ? font : 36 / static_cast<double>(clock.size()));
}

class Picture {
public:
    // With `stepping`, it also has what earlier steps showed, and each shape says when it is seen.
    Picture(const Trace& trace, bool stepping)
        : trace_{trace},
          stepping_{stepping},
          count_{trace.steps.size()},
          gap_{trace.nodes.size() <= 3   ? 170.
               : trace.nodes.size() <= 5 ? 120.
                                         : 80.} {
        for (const std::string& name : trace.nodes) left_ = std::max(left_, 40 + width_of(name, 20));
        width_ = x(count_) + 30;
    }

    std::string svg() {
        const double bottom = y(static_cast<Member>(trace_.nodes.size() - 1));
        draw_lanes();
        draw_messages();
        draw_events(bottom + 56);
        draw_legend(bottom + 92);
        double height = bottom + 112;
        if (draw_alarms(height + 10)) height += 32;
        const bool titled = !trace_.title.empty();
        write({20, 26}, titled ? trace_.title : trace_.subtitle, ink, 22, true);
        if (titled) write({20, 54}, trace_.subtitle, faint, font, false);
        return fmt::format(R"(<svg xmlns="http://www.w3.org/2000/svg" width="{0:.0f}" height="{1:.0f}" )"
                           R"(viewBox="0 0 {0:.0f} {1:.0f}" font-family="Helvetica, Arial, sans-serif">)"
                           "\n<title>{2}</title>\n{3}\n{4}</svg>\n",
                           width_, height, escaped(titled ? trace_.title : trace_.subtitle),
                           rectangle({{width_ / 2, height / 2}, width_, height}, "#fff"), shapes_);
    }

private:
    [[nodiscard]] double x(std::size_t step) const { return left_ + 50 + column * static_cast<double>(step); }
    [[nodiscard]] double y(Member node) const { return 116 + gap_ * raw(node); }

    // Seen from step `first` on, and no more from step `end`.
    void add(const std::string& shapes, std::size_t first, std::size_t end = SIZE_MAX) {
        if (stepping_) {
            shapes_ += fmt::format("<g data-first=\"{}\" data-end=\"{}\">{}</g>\n", first,
                                   std::min(end, count_), shapes);
        } else if (end >= count_) {
            shapes_ += shapes + '\n';
        }
    }

    void write(Point at, std::string_view text, std::string_view colour, double size, bool bold) {
        shapes_ += text_at(at, text, colour, "start", size, bold) + '\n';
        width_ = std::max(width_, at.x + 1.1 * width_of(text, size) + 20);
    }

    void draw_lanes() {
        for (std::size_t lane = 0; lane < trace_.nodes.size(); ++lane) {
            const double level = y(static_cast<Member>(lane));
            const Segment line{{left_, level}, {x(count_), level}};
            shapes_ += text_at({left_ - 14, level}, trace_.nodes[lane], ink, "end", 20, true) +
                       stroke(line, ink) + '\n';
            layout_.occupy(Box{line.at(0.5), line.length(), 2 * radius});
            for (std::size_t step = 0; step < count_; ++step) {
                const Phase phase = trace_.steps[step].after.at(lane).phase;
                if (phase == Phase::idle) continue;
                phases_.insert(phase);
                const Box bar{{x(step) + column / 2, level}, column + 1, phase == Phase::holding ? 18. : 12.};
                const Segment span{{x(step), level}, {x(step + 1), level}};
                if (phase == Phase::crashed)
                    add(rectangle(bar, "#fff") + stroke(span, wait_colour, true), step);
                if (phase == Phase::waiting) add(rectangle(bar, wait_colour), step);
                if (phase == Phase::holding)
                    add(rectangle(bar, trace_.steps[step].overlap ? red : hold_colour), step);
            }
        }
    }

    // A message that never arrives stops short of its addressee. One to oneself runs above the lane.
    [[nodiscard]] Segment course(const Trace::Arrow& arrow) const {
        const bool arrives = arrow.ended && !arrow.lost;
        const std::size_t end = std::max(arrow.ended.value_or(count_), arrow.sent + 1);
        const double lift = arrow.from == arrow.to ? 1.4 * radius : 0;
        const Segment whole{{x(arrow.sent), y(arrow.from) - lift}, {x(end), y(arrow.to) - lift}};
        return {whole.from, whole.at(1 - (arrives ? radius + 1 : 0.3 * gap_) / whole.length())};
    }

    void draw_messages() {
        for (const Trace::Arrow& arrow : trace_.arrows) {
            const Segment line = course(arrow);
            const std::string_view colour = arrow_colours.at(raw(arrow.kind));
            layout_.occupy(line);
            if (arrow.ended != arrow.sent)
                add(arrow_along(line, colour, true), arrow.sent, arrow.ended.value_or(count_));
            if (!arrow.ended) continue;
            add(arrow.lost ? stroke(line, colour) + cross_at(line.to, red) : arrow_along(line, colour),
                *arrow.ended);
        }
        // The events' labels choose first, since they have less choice.
        for (std::size_t index = 0; index < count_; ++index) {
            const Trace::Step& step = trace_.steps[index];
            const double outward = 2 * raw(step.node) + 1U < trace_.nodes.size() ? -25 : 25;
            std::vector<Point> places;
            for (const double shift : {0., -0.4, 0.4}) {
                for (const double rise : {outward, -outward})
                    places.push_back({x(index) + shift * width_of(step.label), y(step.node) + rise});
            }
            if (!step.label.empty()) label(step.label, places, ink, index);
        }
        for (const Trace::Arrow& arrow : trace_.arrows) {
            std::vector<Point> places;
            for (int away = 0; away <= 10; ++away) {
                for (const int side : {-1, 1}) places.push_back(course(arrow).at(0.5 + 0.04 * side * away));
            }
            label(arrow.label, places, arrow_colours.at(raw(arrow.kind)), arrow.sent);
        }
    }

    void label(std::string_view text, const std::vector<Point>& places, std::string_view colour,
               std::size_t first) {
        std::vector<Box> candidates;
        candidates.reserve(places.size());
        for (const Point place : places) candidates.push_back({place, width_of(text) + 4, font + 3});
        const Box box = layout_.place(candidates);
        add(rectangle(box, "#fff") + text_at(box.centre, text, colour, "middle"), first);
    }

    void draw_events(double axis) {
        shapes_ += text_at({20, axis}, "step", faint, "start");
        for (std::size_t index = 0; index < count_; ++index) {
            const Trace::Step& step = trace_.steps[index];
            const Trace::Status& status = step.after.at(raw(step.node));
            const Point at{x(index), y(step.node)};
            add(text_at({at.x, axis}, std::to_string(index + 1), faint, "middle"), index);
            if (step.is_event)
                add(status.phase == Phase::crashed ? cross_at(at, ink) : event_at(at, status.clock), index);
        }
    }

    void draw_legend(double level) {
        double next = 20;
        const auto entry = [&](const std::string& mark, std::string_view text) {
            shapes_ += mark;
            write({next + 38, level}, text, faint, font, false);
            next += 62 + width_of(text);
        };
        const auto middle = [&] { return Point{next + 16, level}; };
        const auto span = [&] { return Segment{{next, level}, {next + 32, level}}; };
        const auto any_arrow = [&](auto test) { return std::ranges::any_of(trace_.arrows, test); };
        const bool has_clocks = count_ > 0 && !trace_.steps.front().after.back().clock.empty();
        if (has_clocks) entry(event_at(middle(), "t"), "clock after the event");
        if (!trace_.arrows.empty())
            entry(arrow_along(span(), faint), has_clocks ? "message @ timestamp" : "message");
        if (any_arrow([&](const Trace::Arrow& arrow) { return stepping_ || !arrow.ended; }))
            entry(arrow_along(span(), faint, true), "in flight");
        if (any_arrow(&Trace::Arrow::lost)) entry(cross_at(middle(), red), "lost");
        if (phases_.contains(Phase::waiting)) entry(rectangle({middle(), 32, 12}, wait_colour), "waits");
        if (phases_.contains(Phase::holding)) entry(rectangle({middle(), 32, 18}, hold_colour), "holds");
        if (phases_.contains(Phase::crashed)) entry(cross_at(middle(), ink), "crash");
        if (std::ranges::any_of(trace_.steps, &Trace::Step::overlap))
            entry(rectangle({middle(), 32, 18}, red), "overlap");
    }

    bool draw_alarms(double level) {
        bool any = false;
        for (std::size_t index = stepping_ || count_ == 0 ? 0 : count_ - 1; index < count_; ++index) {
            const std::string& alarm = trace_.steps[index].alarm;
            if (alarm.empty()) continue;
            add(text_at({20, level}, alarm, red, "start", 16, true), index, index + 1);
            width_ = std::max(width_, 40 + 1.1 * width_of(alarm, 16));
            any = true;
        }
        return any;
    }

    const Trace& trace_;
    bool stepping_;
    std::size_t count_;
    double gap_;
    double left_ = 50;
    double width_{};
    Layout layout_;
    std::set<Phase> phases_;
    std::string shapes_;
};

}  // namespace

std::string svg_picture(const Trace& trace) {
    return Picture{trace, false}.svg();
}

std::string html_page(const Trace& trace) {
    std::string run = fmt::format("<main>{}</main>\n", Picture{trace, true}.svg());
    for (std::size_t index = 0; index < trace.steps.size(); ++index)
        run += fmt::format("<pre>{}</pre>\n", escaped(tell_step(trace, index, Detail::tables)));
    return replaced(page_template, "@RUN@", run);
}

}  // namespace raa::lab
