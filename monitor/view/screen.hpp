// Styled text in columns. It needs a UTF-8 locale to know how wide a character is.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace raa::monitor {

enum class Style : std::uint8_t {
    normal,
    faint,
    strong,
    heading,
    chosen_heading,
    holding,
    waiting,
    trouble,
    clean_banner,
    doubt_banner,
    alarm_banner,
};

int columns_of(std::string_view text);
// In pieces of at most `width` columns, and at least one character.
std::vector<std::string_view> wrap(std::string_view text, int width);

// Takes printable text only.
class Line {
public:
    struct Span {
        std::string text;
        Style style{};
    };

    Line& add(std::string_view text, Style style = Style::normal);
    // Exactly `width` columns, padded or cut short. `left` and `right` then add a gap of two.
    Line& fill(std::string_view text, int width, Style style = Style::normal);
    Line& left(std::string_view text, int width, Style style = Style::normal);
    Line& right(std::string_view text, int width, Style style = Style::normal);
    void cut(int width);

    [[nodiscard]] int columns() const { return columns_; }
    [[nodiscard]] const std::vector<Span>& spans() const { return spans_; }

private:
    std::vector<Span> spans_;
    int columns_{};
};

using Screen = std::vector<Line>;

struct Size {
    int columns{};
    int rows{};
};

}  // namespace raa::monitor
