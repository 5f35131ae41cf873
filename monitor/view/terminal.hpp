// The only part that knows ncurses. The terminal is as it was once this is destroyed.
#pragma once

#include "monitor/view/dashboard.hpp"

struct screen;  // ncurses's

namespace raa::monitor {

class Terminal {
public:
    Terminal();  // throws Failure
    Terminal(const Terminal&) = delete;
    Terminal& operator=(const Terminal&) = delete;
    ~Terminal();

    [[nodiscard]] static Size size();
    void paint(const Screen& lines) const;

    // Readable when a key waits; -1 if keys cannot come.
    [[nodiscard]] int descriptor() const { return keyboard_; }
    // It also takes up a new size.
    std::optional<Keypress> next_key();
    [[nodiscard]] bool hung_up() const;

private:
    screen* screen_;
    int keyboard_;
    bool colour_{};
};

}  // namespace raa::monitor
