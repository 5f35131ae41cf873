#include "monitor/view/terminal.hpp"

#include <fmt/format.h>
#include <poll.h>
#include <unistd.h>

#include <cstdlib>

#include "common/error.hpp"
#include "common/text/text.hpp"

#define NCURSES_NOMACROS
#include <curses.h>

namespace raa::monitor {
namespace {

struct Look {
    attr_t plain{};  // without colour
    attr_t coloured{};
    short foreground = -1;
    short background = -1;
};

Look look_of(Style style) {
    switch (style) {
    case Style::faint:
        return {A_DIM, A_DIM};
    case Style::strong:
        return {A_BOLD, A_BOLD};
    case Style::heading:
        return {A_UNDERLINE, A_UNDERLINE, COLOR_CYAN};
    case Style::chosen_heading:
        return {A_UNDERLINE | A_BOLD, A_UNDERLINE | A_BOLD, COLOR_CYAN};
    case Style::holding:
        return {A_BOLD, A_BOLD, COLOR_GREEN};
    case Style::waiting:
        return {A_NORMAL, A_NORMAL, COLOR_YELLOW};
    case Style::trouble:
        return {A_BOLD, A_BOLD, COLOR_RED};
    case Style::clean_banner:
        return {A_REVERSE, A_NORMAL, COLOR_BLACK, COLOR_GREEN};
    case Style::doubt_banner:
        return {A_REVERSE, A_NORMAL, COLOR_BLACK, COLOR_YELLOW};
    case Style::alarm_banner:
        return {A_REVERSE | A_BOLD, A_BOLD, COLOR_WHITE, COLOR_RED};
    case Style::normal:
        break;
    }
    return {};
}

std::string_view variable(const char* name) {
    const char* value = std::getenv(name);
    return value != nullptr ? value : "";
}

Key key_of(int code) {
    switch (code) {
    case KEY_UP:
        return Key::up;
    case KEY_DOWN:
        return Key::down;
    case KEY_PPAGE:
        return Key::page_up;
    case KEY_NPAGE:
        return Key::page_down;
    case KEY_HOME:
        return Key::home;
    case KEY_END:
        return Key::end;
    case '\t':
        return Key::tab;
    case '\n':
    case KEY_ENTER:
        return Key::enter;
    case '\x1b':
        return Key::escape;
    case '\b':
    case '\x7f':
    case KEY_BACKSPACE:
        return Key::erase;
    default:
        return Key::none;
    }
}

}  // namespace

Terminal::Terminal()
    : screen_{newterm(nullptr, stdout, stdin)}, keyboard_{isatty(STDIN_FILENO) != 0 ? STDIN_FILENO : -1} {
    if (screen_ == nullptr) {
        throw Failure{ExitCode::usage,
                      fmt::format("the terminal type {} is unknown; set TERM=xterm, or use --plain",
                                  quote(variable("TERM")))};
    }
    cbreak();
    noecho();
    keypad(stdscr, true);
    nodelay(stdscr, true);
    set_escdelay(25);
    typeahead(-1);
    curs_set(0);
    colour_ = has_colors() && variable("NO_COLOR").empty();
    if (!colour_) return;
    start_color();
    use_default_colors();
    for (short pair = 1; pair <= raw(Style::alarm_banner); ++pair) {
        const Look look = look_of(static_cast<Style>(pair));
        init_pair(pair, look.foreground, look.background);
    }
}

Terminal::~Terminal() {
    endwin();
    delscreen(screen_);
}

Size Terminal::size() {
    return {COLS, LINES};
}

void Terminal::paint(const Screen& lines) const {
    erase();
    int row = 0;
    for (const Line& line : lines) {
        move(row++, 0);
        for (const Line::Span& span : line.spans()) {
            const Look look = look_of(span.style);
            const auto pair = static_cast<short>(colour_ ? span.style : Style::normal);
            attr_set(colour_ ? look.coloured : look.plain, pair, nullptr);
            addstr(span.text.c_str());
        }
    }
    refresh();
}

std::optional<Keypress> Terminal::next_key() {
    constexpr int last_byte = 255;
    for (int code = getch(); code != ERR && keyboard_ >= 0; code = getch()) {
        if (const Key key = key_of(code); key != Key::none) return Keypress{key};
        if (code >= ' ' && code <= last_byte) return Keypress{Key::none, static_cast<char>(code)};
    }
    return std::nullopt;
}

bool Terminal::hung_up() const {
    pollfd state{keyboard_, 0, 0};
    return ::poll(&state, 1, 0) > 0;
}

}  // namespace raa::monitor
