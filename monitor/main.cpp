// raa-monitor: a feed gives events to the checker, and the checker to the views that the options ask for.
#include <fmt/format.h>
#include <unistd.h>

#include <clocale>
#include <fstream>
#include <iostream>

#include "common/clock/host.hpp"
#include "common/text/text.hpp"
#include "monitor/feed/live.hpp"
#include "monitor/feed/recording.hpp"
#include "monitor/model/board.hpp"
#include "monitor/options.hpp"
#include "monitor/output.hpp"
#include "monitor/view/diagram/diagram.hpp"
#include "monitor/view/explanation.hpp"
#include "monitor/view/lines.hpp"
#include "monitor/view/metrics.hpp"
#include "monitor/view/terminal.hpp"
#include "monitor/view/words.hpp"

namespace raa::monitor {
namespace {

using namespace std::chrono_literals;

constexpr Duration frame_interval = 100ms;

// Stderr may be the same stuck pipe as stdout.
void say(std::string_view text) {
    if (writable(STDERR_FILENO, 500ms)) std::cerr << fmt::format("raa-monitor: {}\n", text);
}

// What the monitor proves itself with. Options come before the environment, and the user's own secret last.
std::variant<net::Secrets, net::ClientKeyFile> secrets_for(const Options& options) {
    if (options.insecure) return net::Secrets{};
    if (options.key_file) return net::ClientKeyFile{*options.key_file};
    net::Secrets secrets = net::load_secret(options.secret_file);
    if (options.also_secret_file) net::add_second_secret(secrets, *options.also_secret_file);
    if (!secrets.empty()) return secrets;
    if (const std::optional<std::string> key_file = net::key_file_from_environment())
        return net::ClientKeyFile{*key_file};
    // As for a node: a group that listens beyond loopback never has the user's own secret.
    if (std::ranges::any_of(net::resolve(options.nodes.front()).endpoints, &net::Endpoint::loopback))
        return net::Secrets{net::user_secret()};
    return net::Secrets{};
}

class Monitor {
public:
    explicit Monitor(Options options)
        : options_{std::move(options)},
          checker_{{options_.lock, options_.entries, !options_.replay}},
          board_{options_.lock},
          dashboard_{options_.replay ? std::optional{"replay"} : std::nullopt},
          out_{options_.format == Format::json ? dropped_json : dropped_text} {
        if (options_.format == Format::plain)
            checker_.attach(plain_.emplace(out_.text(), options_.lock, options_.verbose));
        if (options_.format == Format::json) checker_.attach(json_.emplace(out_.text(), options_.lock));
        if (options_.format == Format::sentences)
            checker_.attach(sentences_.emplace(out_.text(), options_.lock, options_.verbose));
        if (options_.record) checker_.attach(recorder_.emplace(recording_.emplace(*options_.record).text()));
        if (options_.metrics)
            checker_.attach(
                metrics_.emplace(metrics::endpoint_of(*options_.metrics, "--metrics"), options_.lock));
        if (options_.html) html_.emplace(*options_.html);
        if (options_.shiviz) shiviz_.emplace(*options_.shiviz);
        if (html_ || shiviz_) checker_.attach(excerpt_.emplace(options_.lock));
        if (pictured()) checker_.attach(board_);
    }

    // Returns the exit code.
    int run() {
        options_.replay ? replay_recording() : watch_group();
        terminal_.reset();
        if (options_.format == Format::dashboard)
            out_.text() += summary_text(checker_.summary(), checker_.group());
        if (html_) html_->text() = html_page(*excerpt_);
        if (shiviz_) shiviz_->text() = shiviz_log(*excerpt_);
        close_outputs();
        if (excerpt_ && !excerpt_->window().empty()) say(excerpt_->window());
        if (options_.lock && checker_.summary().entries == 0)
            say(fmt::format("warning: nobody entered {}; check the name after --lock",
                            quote(*options_.lock)));
        const Summary& summary = checker_.summary();
        if (!out_.cut()) return raw(summary.verdict());
        say(fmt::format("lines were lost, as stdout was not being read; verdict: {} ({})",
                        name_of(summary.verdict()), totals(summary)));
        return summary.alarm ? raw(Verdict::overlap) : raw(ExitCode::io);
    }

private:
    // The files do not wait for the reader of stdout, and a file that fails does not cost it the summary.
    void close_outputs() {
        try {
            for (std::optional<Output>* file : {&recording_, &html_, &shiviz_}) {
                if (*file) (*file)->close();
            }
        } catch (const Failure&) {
            out_.close();
            throw;
        }
        out_.close();
    }

    void watch_group() {
        const auto notify = [this](const std::string& text) { terminal_ ? board_.note(text) : say(text); };
        LiveFeed feed{{options_.nodes, secrets_for(options_), options_.trace(), notify}, checker_};
        catch_signals();
        if (options_.format == Format::dashboard) terminal_.emplace();

        do {
            feed.wait(until_next_frame(), keyboard());
            board_.set_time(host_instant());
            feed.turn();
            present();
        } while (!over() && !checker_.full() && !out_.unread());

        feed.stop();
        if (!feed.reached()) throw feed.why_unreached();
        checker_.finish();
    }

    // The dashboard and the metrics then show how it ended, until they are stopped.
    void replay_recording() {
        const std::string& path = *options_.replay;
        std::ifstream file{path == "-" ? "/dev/stdin" : path, std::ios::binary};
        if (!file) {
            throw Failure{
                errno == EACCES ? ExitCode::denied : ExitCode::usage,
                fmt::format("cannot read {}: {}; give a recording's file", quote(path), error_text())};
        }
        const auto drain = [this] {
            if (recording_) recording_->drain();
            out_.drain();
        };
        if (const auto warning = replay(file, path, checker_, drain)) say("warning: " + *warning);
        if (!pictured()) return;

        catch_signals();
        if (options_.format == Format::dashboard) terminal_.emplace();
        do {
            present();
            pollfd key{keyboard(), POLLIN, 0};
            ::poll(&key, 1, static_cast<int>(frame_interval / 1ms));
        } while (!over() && (metrics_ || keyboard() >= 0));
    }

    void present() {
        if (recording_) recording_->flush();
        const bool whole = !out_.cut();
        out_.flush();
        if (whole && out_.cut()) say("warning: stdout is not being read; dropping lines");
        const Instant now = host_instant();
        const bool due = now >= next_frame_;
        if (due && pictured()) take_picture();
        if (terminal_) update_terminal(now, due);
        if (!due) return;
        // With tens of thousands of locks in use, fewer frames leave the time for checking.
        const Duration cost = host_instant() - now;
        next_frame_ = now + std::max({frame_interval, std::min<Duration>(20 * cost, 1s), 4 * cost});
    }

    void take_picture() {
        Picture picture = board_.picture();
        if (metrics_) metrics_->publish(picture, checker_.summary());
        if (terminal_) dashboard_.show(std::move(picture));
    }

    void update_terminal(Instant now, bool due) {
        while (const std::optional<Keypress> press = terminal_->next_key()) {
            dashboard_.press(*press);
            due = true;
        }
        // A terminal that Ctrl-S has stopped would block the loop.
        if (due && writable(STDOUT_FILENO))
            terminal_->paint(dashboard_.draw(checker_.summary(), now - start_, Terminal::size()));
    }

    [[nodiscard]] bool pictured() const { return options_.format == Format::dashboard || options_.metrics; }
    [[nodiscard]] int keyboard() const { return terminal_ ? terminal_->descriptor() : -1; }
    [[nodiscard]] Instant deadline() const { return options_.duration ? start_ + *options_.duration : never; }
    [[nodiscard]] Duration until_next_frame() const {
        return std::min(frame_interval, std::min(next_frame_, deadline()) - host_instant());
    }
    [[nodiscard]] bool over() const {
        return stop_signalled() || dashboard_.quit() || host_instant() >= deadline() ||
               (terminal_ && terminal_->hung_up());
    }

    Options options_;
    Checker checker_;
    Board board_;
    Dashboard dashboard_;
    Output out_;
    std::optional<Output> recording_;
    std::optional<Output> html_;
    std::optional<Output> shiviz_;
    std::optional<PlainLines> plain_;
    std::optional<JsonLines> json_;
    std::optional<Explanation> sentences_;
    std::optional<Recorder> recorder_;
    std::optional<Excerpt> excerpt_;
    std::optional<Metrics> metrics_;
    std::optional<Terminal> terminal_;
    Instant start_ = host_instant();
    Instant next_frame_ = start_;
};

}  // namespace
}  // namespace raa::monitor

int main(int argc, char** argv) try {
    using namespace raa::monitor;
    // Names are UTF-8, whatever the environment says.
    std::setlocale(LC_CTYPE, "C.UTF-8");
    survive_failed_writes();
    return Monitor{parse_options({argv, static_cast<std::size_t>(argc)})}.run();
} catch (const raa::Answered&) {
    return 0;
} catch (const raa::Failure& failure) {
    raa::monitor::say(failure.what());
    return raa::raw(failure.code());
} catch (const std::exception& error) {
    // Any other code could pass for a verdict.
    raa::monitor::say(error.what());
    return raa::raw(raa::ExitCode::io);
}
