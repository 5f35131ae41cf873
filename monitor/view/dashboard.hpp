// Lays a picture out as a screen of text, and answers keys. terminal.hpp puts that on a terminal.
#pragma once

#include "monitor/view/panels.hpp"

namespace raa::monitor {

enum class Key : std::uint8_t { none, up, down, page_up, page_down, home, end, tab, enter, escape, erase };

// A special key, or else a byte of text.
struct Keypress {
    Key key{};
    char byte{};
};

class Dashboard {
public:
    // `source` stands where the time would, as for a replay.
    explicit Dashboard(std::optional<std::string> source = {}) : source_{std::move(source)} {}

    void press(Keypress press);
    [[nodiscard]] bool quit() const { return quit_; }

    // A pause holds the picture, and never the verdict.
    void show(Picture picture);
    Screen draw(const Summary& summary, Duration elapsed, Size size);

private:
    enum Place : std::uint8_t { locks, nodes, eventcounts, news, places };

    void edit_filter(Keypress press);
    void scroll(int rows);
    void draw_verdict(Screen& screen, const Summary& summary, Duration elapsed, Size size) const;
    void draw_panels(Screen& screen, Size size);
    [[nodiscard]] Line keys(int columns) const;

    std::optional<std::string> source_;
    Picture picture_;
    std::string filter_;
    std::array<int, places> scrolled_{};  // rows from the top; for the news, from the bottom
    std::array<int, places> heights_{};
    Place chosen_ = nodes;
    int most_lock_rows_{};  // so that the panels below do not jump as a queue grows and shrinks
    bool paused_{};
    bool typing_{};
    bool helping_{};
    bool quit_{};
};

}  // namespace raa::monitor
