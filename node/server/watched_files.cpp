#include "node/server/watched_files.hpp"

#include <fmt/format.h>

#include "common/error.hpp"

namespace raa::server {

WatchedFiles::WatchedFiles(std::string_view what, std::function<Texts()> read, Poller& poller, Log& log,
                           std::function<void(const Texts&)> use, std::function<void()> on_failure)
    : what_{what},
      read_{std::move(read)},
      log_{&log},
      use_{std::move(use)},
      on_failure_{std::move(on_failure)},
      latest_{read_()} {
    use_(latest_.texts);
    poller.watch(worker_.descriptor(), [this] { worker_.run_completions(); });
}

void WatchedFiles::check() {
    if (std::exchange(reading_, true)) return;
    worker_.submit([this, read = read_]() -> Worker::Completion {
        Reading reading;
        try {
            reading.texts = read();
        } catch (const Failure& failure) {
            reading.failure = failure.what();
        }
        return [this, reading] { take(reading); };
    });
}

// Only what two readings agree on counts, since an editor may empty a file before it writes.
void WatchedFiles::take(Reading reading) {
    reading_ = false;
    if (reading != latest_) {
        latest_ = std::move(reading);
        acted_on_ = false;
        return;
    }
    if (std::exchange(acted_on_, true)) return;
    try {
        if (latest_.failure) throw Failure{ExitCode::damaged, *latest_.failure};
        use_(latest_.texts);
    } catch (const Failure& failure) {
        log_->problem(fmt::format("keeps its last good {}: {}", what_, failure.what()));
        on_failure_();
    }
}

}  // namespace raa::server
