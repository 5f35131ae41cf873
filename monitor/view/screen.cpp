#include "monitor/view/screen.hpp"

#include <utf8cpp/utf8.h>

#include <algorithm>
#include <cwchar>
#include <utility>

namespace raa::monitor {
namespace {

int columns_of(char32_t letter) {
    const int columns = wcwidth(static_cast<wchar_t>(letter));
    return columns < 0 ? 1 : columns;
}

// At most `width` columns, ending in an ellipsis if it lost any.
std::string shorten(std::string_view text, int width) {
    if (monitor::columns_of(text) <= width) return std::string{text};
    if (width <= 0) return "";
    const auto* end = text.begin();
    for (const auto* next = end; (width -= columns_of(utf8::next(next, text.end()))) > 0;) end = next;
    return std::string{text.begin(), end} + "…";
}

std::string blanks(int count) {
    std::string text(static_cast<std::size_t>(std::max(0, count)), ' ');
    return text;
}

}  // namespace

int columns_of(std::string_view text) {
    int columns = 0;
    for (const auto* next = text.begin(); next != text.end();)
        columns += columns_of(utf8::next(next, text.end()));
    return columns;
}

std::vector<std::string_view> wrap(std::string_view text, int width) {
    std::vector<std::string_view> pieces;
    const auto* start = text.begin();
    int used = 0;
    for (const auto* next = start; next != text.end();) {
        const auto* letter = next;
        const int columns = columns_of(utf8::next(next, text.end()));
        if (used > 0 && used + columns > width) {
            pieces.emplace_back(std::exchange(start, letter), letter);
            used = 0;
        }
        used += columns;
    }
    pieces.emplace_back(start, text.end());
    return pieces;
}

Line& Line::add(std::string_view text, Style style) {
    if (spans_.empty() || spans_.back().style != style) spans_.push_back({"", style});
    spans_.back().text += text;
    columns_ += columns_of(text);
    return *this;
}

Line& Line::fill(std::string_view text, int width, Style style) {
    const std::string shown = shorten(text, width);
    return add(shown + blanks(width - columns_of(shown)), style);
}

Line& Line::left(std::string_view text, int width, Style style) {
    return fill(text, width, style).add("  ", style);
}

Line& Line::right(std::string_view text, int width, Style style) {
    return left(blanks(width - columns_of(text)) + std::string{text}, width, style);
}

void Line::cut(int width) {
    while (columns_ > width && !spans_.empty()) {
        std::string& text = spans_.back().text;
        columns_ -= columns_of(text);
        text.erase(text.find_last_not_of(' ') + 1);
        if (columns_ >= width) {
            spans_.pop_back();
        } else {
            text = shorten(text, width - columns_);
            columns_ += columns_of(text);
        }
    }
}

}  // namespace raa::monitor
