// A recording, through the checker and into every view that makes text.
#include <sstream>

#include "monitor/feed/recording.hpp"
#include "monitor/model/board.hpp"
#include "monitor/view/dashboard.hpp"
#include "monitor/view/diagram/diagram.hpp"
#include "monitor/view/lines.hpp"
#include "tests/fuzz/targets.hpp"
#include "tests/fuzz/trio.hpp"

namespace raa::fuzz {
namespace {

using namespace monitor;

bool run_recording(std::string_view input) {
    std::string plain;
    std::string json;
    PlainLines plain_lines{plain, std::nullopt, true};
    JsonLines json_lines{json, std::nullopt};
    Recorder recorder{json};
    Board board{std::nullopt};
    Excerpt excerpt{std::nullopt, 24};
    Checker checker{{.endless = false}};
    for (Observer* view : std::array<Observer*, 5>{&plain_lines, &json_lines, &recorder, &board, &excerpt}) {
        checker.attach(*view);
    }

    std::istringstream in{std::string{input}};
    try {
        replay(in, "input", checker);
    } catch (const Failure& failure) {
        expect(failure.code() == ExitCode::damaged, "damage is reported as damage");
        expect_printable(failure.what());
        return false;
    }

    Dashboard dashboard;
    dashboard.show(board.picture());
    for (const Line& line : dashboard.draw(checker.summary(), {}, {80, 24})) {
        for (const Line::Span& span : line.spans()) expect_printable(span.text);
    }
    const std::string page = html_page(excerpt);
    expect(page.find("\"</script>") == std::string::npos, "no name ends the page's script");
    for (const std::string& text : {plain, json, shiviz_log(excerpt)}) {
        for (const std::string& line : split(text, Syntax::json_lines)) expect_printable(line);
    }
    return true;
}

std::string record(const Trio& trio, const Description& start, std::size_t first_event) {
    std::string text;
    Recorder recorder{text};
    Checker checker;
    checker.attach(recorder);
    checker.see(Group{start.settings, start.members});
    if (first_event > 0) checker.see(start.snapshot.value());
    for (std::size_t i = 0; i < trio.events.size(); ++i) {
        if (i >= first_event || trio.events[i]->by.member != Member{0}) checker.see(trio.events[i]);
    }
    checker.show(start.snapshot.value().heartbeat);
    checker.finish();
    return text;
}

std::vector<std::string> recording_seeds() {
    std::vector<std::string> recordings;
    for (int scenario = 0; scenario < Trio::scenarios; ++scenario) {
        Trio trio{scenario == 0 ? Algorithm::none : Algorithm::ricart_agrawala};
        const Description start = trio.nodes[0]->describe(trio.now);
        const std::size_t before = trio.events.size();
        for (std::optional<Node>& node : trio.nodes) node->trace(scenario == 3);
        trio.act_out(scenario);
        recordings.push_back(record(trio, start, scenario % 2 == 0 ? 0 : before));
    }
    return recordings;
}

}  // namespace

const Target recording{"recording", Syntax::json_lines, run_recording, recording_seeds};

}  // namespace raa::fuzz
