// A script under a live dashboard.
#pragma once

#include <clocale>

#include "monitor/model/board.hpp"
#include "monitor/view/dashboard.hpp"
#include "tests/unit/catch.hpp"
#include "tests/unit/monitor/script.hpp"

namespace raa::monitor {

struct Watched : Script {
    Watched() {
        std::setlocale(LC_CTYPE, "C.UTF-8");
        checker.attach(board);
        checker.see(group());
        pass(0s, {a.heartbeat(), b.heartbeat(), c.heartbeat()});
    }

    void pass(Duration duration, std::vector<Heartbeat> heartbeats) {
        feed(checker, std::exchange(events, {}));
        time += duration;
        board.set_time(Instant{time.time_since_epoch()});
        for (Heartbeat& heartbeat : heartbeats) {
            heartbeat.time = time;
            checker.see(heartbeat);
        }
    }

    void type(std::string_view keys) {
        for (const char byte : keys) dashboard.press({Key::none, byte});
    }

    Screen draw(Size size) {
        feed(checker, std::exchange(events, {}));
        dashboard.show(board.picture());
        return dashboard.draw(checker.summary(), 42s, size);
    }

    // With each run of spaces as one.
    std::string screen() {
        std::string text;
        for (const Line& line : draw({80, 24})) {
            for (const Line::Span& span : line.spans()) text += span.text;
            text += '\n';
        }
        const auto rest =
            std::ranges::unique(text, [](char one, char next) { return one == ' ' && next == ' '; });
        text.erase(rest.begin(), rest.end());
        return text;
    }

    bool shows(std::string_view part) {
        const std::string text = screen();
        UNSCOPED_INFO(text);
        return text.find(part) != std::string::npos;
    }

    Checker checker;
    Board board{{}};
    Dashboard dashboard;
};

}  // namespace raa::monitor
