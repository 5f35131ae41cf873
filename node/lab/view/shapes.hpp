// The SVG elements of which a picture is made.
#pragma once

#include "node/lab/view/geometry.hpp"
#include "node/lab/view/words.hpp"

namespace raa::lab::shapes {

// The monitor's colours.
inline constexpr std::string_view ink = "#1c2430";
inline constexpr std::string_view faint = "#5f6b7a";
inline constexpr std::string_view red = "#d21f26";
inline constexpr std::string_view wait_colour = "#c9d6e6";
inline constexpr std::string_view hold_colour = "#1f3a5f";
inline constexpr std::string_view cut_colour = "#0b7285";
inline constexpr auto arrow_colours =
    name_list("#1565c0", "#1b7f4b", "#7b4fa3", "#b85c00");  // by Trace::Kind

inline constexpr double radius = 12;
inline constexpr double font = 14;

inline std::string escaped(std::string_view text) {
    return replaced(replaced(replaced(replaced(text, "&", "&amp;"), "<", "&lt;"), ">", "&gt;"), "\"",
                    "&quot;");
}

// An estimate: the font is the viewer's.
inline double width_of(std::string_view text, double size = font) {
    const auto capitals =
        std::ranges::count_if(text, [](char letter) { return letter >= '@' && letter <= 'Z'; });
    return size * (0.55 * static_cast<double>(characters(text)) + 0.15 * static_cast<double>(capitals));
}

inline std::string text_at(Point middle, std::string_view text, std::string_view colour,
                           std::string_view anchor, double size = font, bool bold = false) {
    return fmt::format(R"(<text x="{:.1f}" y="{:.1f}" fill="{}" text-anchor="{}" font-size="{}"{}>{}</text>)",
                       middle.x, middle.y + 0.35 * size, colour, anchor, size,
                       bold ? R"( font-weight="bold")" : "", escaped(text));
}

inline std::string rectangle(const Box& box, std::string_view colour) {
    return fmt::format(R"(<rect x="{:.1f}" y="{:.1f}" width="{:.1f}" height="{:.1f}" fill="{}"/>)",
                       box.centre.x - box.width / 2, box.centre.y - box.height / 2, box.width, box.height,
                       colour);
}

inline std::string stroke(const Segment& line, std::string_view colour, bool dashed = false) {
    return fmt::format(
        R"(<line x1="{:.1f}" y1="{:.1f}" x2="{:.1f}" y2="{:.1f}" stroke="{}" stroke-width="2"{}/>)",
        line.from.x, line.from.y, line.to.x, line.to.y, colour, dashed ? R"( stroke-dasharray="6 5")" : "");
}

inline std::string arrow_along(const Segment& line, std::string_view colour, bool dashed = false) {
    const Point base = line.at(1 - 12 / line.length());
    const Point side{(line.to.y - base.y) * 0.4, (base.x - line.to.x) * 0.4};
    return stroke({line.from, base}, colour, dashed) +
           fmt::format(R"(<polygon points="{:.1f},{:.1f} {:.1f},{:.1f} {:.1f},{:.1f}" fill="{}"/>)",
                       line.to.x, line.to.y, base.x + side.x, base.y + side.y, base.x - side.x,
                       base.y - side.y, colour);
}

inline std::string band_along(const std::vector<Point>& points, std::string_view colour) {
    std::string list;
    for (const Point point : points) list += fmt::format("{:.1f},{:.1f} ", point.x, point.y);
    return fmt::format(
        R"(<polyline points="{}" fill="none" stroke="{}" stroke-width="7" stroke-opacity="0.4"/>)", list,
        colour);
}

inline std::string cross_at(Point at, std::string_view colour) {
    return stroke({{at.x - 7, at.y - 7}, {at.x + 7, at.y + 7}}, colour) +
           stroke({{at.x - 7, at.y + 7}, {at.x + 7, at.y - 7}}, colour);
}

inline std::string event_at(Point at, std::string_view clock) {
    return fmt::format(
               R"(<circle cx="{:.1f}" cy="{:.1f}" r="{}" fill="#fff" stroke="{}" stroke-width="1.5"/>)", at.x,
               at.y, radius, ink) +
           text_at(at, clock, ink, "middle",
                   clock.size() < 3 ? font : 36 / static_cast<double>(clock.size()));
}

}  // namespace raa::lab::shapes
