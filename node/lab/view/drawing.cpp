#include "node/lab/view/drawing.hpp"

#include <array>
#include <set>

#include "node/lab/view/shapes.hpp"
#include "node/lab/view/transcript.hpp"

namespace raa::lab {
namespace {

using namespace shapes;

constexpr std::string_view page_template{
#include "lab_page.inc"
};

class Picture {
public:
    // With `stepping`, it also has what earlier steps showed, and each shape says when it is seen.
    Picture(const Trace& trace, bool stepping)
        : trace_{trace},
          stepping_{stepping},
          count_{trace.steps.size()},
          gap_{trace.nodes.size() <= 3   ? 150.
               : trace.nodes.size() <= 5 ? 84.
                                         : 70.} {
        for (const std::string& name : trace.nodes) left_ = std::max(left_, 40 + width_of(name, 20));
        for (const Trace::Step& step : trace.steps)
            column_ = std::max(column_, width_of(step.after.at(raw(step.node)).vector) + 10);
        place_columns();
        width_ = x(count_) + 30;
    }

    std::string svg() {
        const double bottom = y(static_cast<Member>(trace_.nodes.size() - 1));
        draw_lanes();
        draw_cuts();
        draw_messages();
        draw_events(bottom + 56);
        draw_legend(bottom + 92);
        double height = bottom + 112;
        height += draw_verdicts(height + 10);
        const bool titled = !trace_.title.empty();
        write({20, 26}, titled ? trace_.title : trace_.subtitle, ink, 22, true);
        if (titled) write({20, 54}, trace_.subtitle, faint, font, false);
        return fmt::format(R"(<svg xmlns="http://www.w3.org/2000/svg" width="{0:.0f}" height="{1:.0f}" )"
                           R"(viewBox="0 0 {0:.0f} {1:.0f}" font-family="Helvetica, Arial, sans-serif"{5}>)"
                           "\n<title>{2}</title>\n{3}\n{4}</svg>\n",
                           width_, height, escaped(titled ? trace_.title : trace_.subtitle),
                           rectangle({{width_ / 2, height / 2}, width_, height}, "#fff"), shapes_,
                           // The page shows only the lanes, and has the rest where it cannot scroll away.
                           stepping_ ? fmt::format(R"( data-lanes="0 62 {:.0f} {:.0f}" data-names="{:.0f}")",
                                                   x(count_) + 60, bottom + 8, left_ - 6)
                                     : "");
    }

    [[nodiscard]] Point place_of(std::size_t step) const {
        const auto cut = std::ranges::find(trace_.cuts, step, &Trace::Cut::first);
        return {x(only_draws_cut(step) ? std::ranges::max(cut->steps_inside) : step),
                y(trace_.steps.at(step).node)};
    }

private:
    [[nodiscard]] double x(std::size_t step) const { return columns_.at(step); }
    [[nodiscard]] double y(Member node) const { return 116 + gap_ * raw(node); }

    [[nodiscard]] bool only_draws_cut(std::size_t step) const {
        return !trace_.steps.at(step).is_event &&
               std::ranges::find(trace_.cuts, step, &Trace::Cut::first) != trace_.cuts.end();
    }

    // An arrow that ran through an event on its way would seem to end there, so its own end moves right.
    void place_columns() {
        constexpr int most_moves = 4;
        columns_ = {left_ + 50};
        for (std::size_t step = 0; step < count_; ++step) {
            const auto arrow = std::ranges::find(trace_.arrows, step, &Trace::Arrow::ended);
            for (int moves = 0; moves < most_moves && arrow != trace_.arrows.end() && grazes_event(*arrow);
                 ++moves)
                columns_.back() += column_ / 2;
            columns_.push_back(columns_.back() + (only_draws_cut(step) ? 0 : column_));
        }
    }

    [[nodiscard]] bool grazes_event(const Trace::Arrow& arrow) const {
        for (std::size_t index = arrow.sent + 1; index < arrow.ended; ++index) {
            const Trace::Step& step = trace_.steps[index];
            if (step.is_event && step.node != arrow.from && step.node != arrow.to &&
                Box{{x(index), y(step.node)}, 2 * radius, 2 * radius}.meets(course(arrow)))
                return true;
        }
        return false;
    }

    // Seen from step `first` on, and no more from step `end`.
    void add(const std::string& shapes, std::size_t first, std::size_t end = SIZE_MAX) {
        if (stepping_) {
            shapes_ += fmt::format("<g data-first=\"{}\" data-end=\"{}\">{}</g>\n", first,
                                   std::min(end, count_), shapes);
        } else if (end >= count_) {
            shapes_ += shapes + '\n';
        }
    }

    // Marks shapes that the page copies.
    [[nodiscard]] std::string part(std::string_view name, const std::string& shapes) const {
        return stepping_ ? fmt::format("<g data-part=\"{}\">{}</g>\n", name, shapes) : shapes + '\n';
    }

    void write(Point at, std::string_view text, std::string_view colour, double size, bool bold) {
        shapes_ += text_at(at, text, colour, "start", size, bold) + '\n';
        width_ = std::max(width_, at.x + 1.1 * width_of(text, size) + 20);
    }

    void draw_lanes() {
        for (std::size_t lane = 0; lane < trace_.nodes.size(); ++lane) {
            const double level = y(static_cast<Member>(lane));
            const Segment line{{left_, level}, {x(count_), level}};
            shapes_ += part("name", text_at({left_ - 14, level}, trace_.nodes[lane], ink, "end", 20, true)) +
                       stroke(line, ink) + '\n';
            layout_.occupy(Box{line.at(0.5), line.length(), 2 * radius});
            for (std::size_t step = 0; step < count_; ++step) {
                const Phase phase = trace_.steps[step].after.at(lane).phase;
                if (phase == Phase::idle) continue;
                phases_.insert(phase);
                const Segment span{{x(step), level}, {x(step + 1), level}};
                const Box bar{span.at(0.5), span.length() + 1, phase == Phase::holding ? 18. : 12.};
                if (phase == Phase::crashed)
                    add(rectangle(bar, "#fff") + stroke(span, wait_colour, true), step);
                if (phase == Phase::waiting) add(rectangle(bar, wait_colour), step);
                if (phase == Phase::holding)
                    add(rectangle(bar, trace_.steps[step].overlap ? red : hold_colour), step);
            }
        }
    }

    // A cut crosses each lane just after that node's last event inside it, and beside the cut before.
    void draw_cuts() {
        constexpr std::array shifts{0., -9., 9.};
        for (std::size_t drawn = 0; const Trace::Cut& cut : trace_.cuts) {
            const double shift = shifts.at(drawn % shifts.size());
            if (cut.end >= count_) ++drawn;
            const std::string_view colour = cut.consistent ? cut_colour : red;
            std::vector<Point> points;
            for (const std::size_t steps : cut.steps_inside) {
                const Point crossing{shift + (steps == 0 ? x(0) - column_ / 2 : x(steps - 1) + column_ / 2),
                                     y(static_cast<Member>(points.size() / 2))};
                for (const double rise : {-30., 30.}) points.push_back({crossing.x, crossing.y + rise});
            }
            for (std::size_t i = 1; i < points.size() && cut.end >= count_; ++i)
                layout_.occupy(Segment{points[i - 1], points[i]});
            add(band_along(points, colour), cut.first, cut.end);
            const std::string text = cut.label + (cut.consistent ? ": consistent" : ": inconsistent");
            const auto in_picture = [&](double middle) {
                return std::max(std::min(middle, width_ - width_of(text) / 2), left_ + width_of(text) / 2);
            };
            const std::vector<Point> places{{in_picture(points.front().x), points.front().y - 14},
                                            {in_picture(points.back().x), points.back().y + 10}};
            if (cut.end >= count_) label(text, places, colour, cut.first);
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
            layout_.occupy(Box{line.at(1 - 6 / line.length()), 8, 8});  // its head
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
            const auto label_beside = [&](const std::string& text, std::string_view colour) {
                std::vector<Point> places;
                for (const double shift : {0., -0.4, 0.4, -0.6, 0.6}) {
                    for (const double rise : {outward, -outward})
                        places.push_back({x(index) + shift * width_of(text), y(step.node) + rise});
                }
                label(text, places, colour, index);
            };
            if (!step.label.empty()) label_beside(step.label, ink);
            const std::string& vector = step.after.at(raw(step.node)).vector;
            if (!step.time.empty() && !vector.empty()) label_beside(vector, faint);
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
        shapes_ += text_at({10, axis}, "step", faint, "start");
        for (std::size_t index = 0; index < count_; ++index) {
            const Trace::Step& step = trace_.steps[index];
            const Trace::Status& status = step.after.at(raw(step.node));
            const Point at{x(index), y(step.node)};
            if (only_draws_cut(index)) continue;
            add(text_at({at.x, axis}, std::to_string(index + 1), faint, "middle"), index);
            if (step.is_event)
                add(status.phase == Phase::crashed
                        ? cross_at(at, ink)
                        : event_at(at, step.time.empty() ? status.clock : step.time),
                    index);
        }
    }

    void draw_legend(double level) {
        double next = 20;
        const auto entry = [&](const std::string& mark, std::string_view text) {
            shapes_ += part("legend", mark + text_at({next + 38, level}, text, faint, "start"));
            next += 62 + width_of(text);
            width_ = std::max(width_, next);
        };
        const auto middle = [&] { return Point{next + 16, level}; };
        const auto span = [&] { return Segment{{next, level}, {next + 32, level}}; };
        const auto any_arrow = [&](auto test) { return std::ranges::any_of(trace_.arrows, test); };
        const bool has_clocks = count_ > 0 && !trace_.steps.front().after.back().clock.empty();
        if (has_clocks) entry(event_at(middle(), "t"), "Lamport time");
        if (count_ > 0 && !trace_.steps.front().after.back().vector.empty())
            entry(text_at(middle(), "[…]", faint, "middle"), "vector time");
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

    // Returns the height that they take.
    double draw_verdicts(double level) {
        const auto draw = [&](const std::string& text, double at, std::size_t step) {
            add(text_at({20, at}, text, red, "start", 16, true), step, step + 1);
            width_ = std::max(width_, 40 + 1.1 * width_of(text, 16));
        };
        double height = 0;
        for (std::size_t index = stepping_ || count_ == 0 ? 0 : count_ - 1; index < count_; ++index) {
            if (trace_.steps[index].alarm.empty()) continue;
            draw(trace_.steps[index].alarm, level, index);
            height = 32;
        }
        if (trace_.failure.empty()) return height;
        draw(trace_.failure, level + height, std::max<std::size_t>(count_, 1) - 1);
        return height + 32;
    }

    const Trace& trace_;
    bool stepping_;
    std::size_t count_;
    double gap_;
    double column_ = 78;
    std::vector<double> columns_;  // where each step is, and then the end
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
    Picture picture{trace, true};
    std::string run =
        fmt::format("<header><h1>{}</h1> <span>{}</span></header>\n<main>{}</main>\n<section>\n",
                    escaped(trace.title), escaped(trace.subtitle), picture.svg());
    for (std::size_t index = 0; index < trace.steps.size(); ++index) {
        const Point place = picture.place_of(index);
        run += fmt::format(
            "<pre data-x=\"{:.0f}\" data-y=\"{:.0f}\" data-event=\"{}\" data-alarm=\"{}\">{}</pre>\n",
            place.x, place.y, trace.steps[index].is_event, escaped(trace.steps[index].alarm),
            escaped(tell_step(trace, index, Detail::tables)));
    }
    run += fmt::format("<div id=\"legend\"></div>\n</section>\n<p id=\"verdict\" data-failure=\"{}\"></p>\n",
                       escaped(trace.failure));
    return replaced(page_template, "@RUN@", run);
}

}  // namespace raa::lab
