#include "node/server/client_list.hpp"

#include <fmt/format.h>

#include "common/text/text.hpp"

namespace raa::server {

ClientListFile::ClientListFile(std::string path, Poller& poller, Log& log,
                               std::function<void(net::ClientList)> on_list)
    : path_{std::move(path)},
      log_{&log},
      on_list_{std::move(on_list)},
      latest_{net::read_client_list(path_)} {
    on_list_(net::parse_client_list(latest_.text, path_));
    poller.watch(worker_.descriptor(), [this] { worker_.run_completions(); });
}

void ClientListFile::check() {
    if (std::exchange(reading_, true)) return;
    worker_.submit([this, path = path_]() -> Worker::Completion {
        Reading reading;
        try {
            reading = {net::read_client_list(path)};
        } catch (const Failure& failure) {
            reading = {failure.what(), true};
        }
        return [this, reading] { take(reading); };
    });
}

// Only what two readings agree on counts, since an editor may empty the file before it writes.
void ClientListFile::take(Reading reading) {
    reading_ = false;
    if (reading != latest_) {
        latest_ = std::move(reading);
        acted_on_ = false;
        return;
    }
    if (std::exchange(acted_on_, true)) return;
    try {
        if (latest_.failed) throw Failure{ExitCode::damaged, latest_.text};
        on_list_(net::parse_client_list(latest_.text, path_));
    } catch (const Failure& failure) {
        log_->problem(fmt::format("keeps its last good list of clients: {}", failure.what()));
    }
}

}  // namespace raa::server
