#include "node/server/history.hpp"

#include <fmt/format.h>

#include <utility>

#include "common/clock/host.hpp"

namespace raa::server {
namespace {

// A quiet node writes at once, so that a crash loses nothing. A busy one gathers, to spare the wake-ups.
constexpr Duration between_history_writes = std::chrono::milliseconds{100};
constexpr int history_writes_in_a_burst = 64;
constexpr Duration between_history_retries = std::chrono::seconds{1};
constexpr Duration patience_for_last_write = std::chrono::seconds{1};

// So the beginnings of open holds, which are never dropped, take a small part of the room.
constexpr std::size_t history_bytes_per_open_hold = 4 * limits::kib;

}  // namespace

History::History(const std::optional<std::string>& directory, std::uint64_t most_bytes, Node& node,
                 Poller& poller, Log& log)
    : node_{&node},
      log_{&log},
      most_bytes_{most_bytes},
      ledger_{most_bytes / history_bytes_per_open_hold},
      store_{std::make_shared<HistoryStore>(directory, most_bytes)} {
    poller.watch(worker_.descriptor(), [this] { worker_.run_completions(); });
    worker_.submit([store = store_, now = node.time()] {
        store->start(now);
        return Worker::Completion{};
    });
    if (most_bytes_ > 0) write(host_instant());
}

History::~History() {
    if (most_bytes_ > 0) {
        write(host_instant());
        worker_.submit([store = store_] {
            store->close();
            return Worker::Completion{};
        });
    }
    worker_.drain(patience_for_last_write);
}

void History::carry_out(Instant now, const Outbox& outbox) {
    if (most_bytes_ > 0) {
        for (const EventPtr& event : outbox.events) ledger_.note(*event);
        if (outbox.members_left) ledger_.note_loss();
    }
    if (now >= next_due()) write(now);
    for (const Outbox::HistoryRead& asked : outbox.history_reads) {
        // A survey repeats its question, so a read that is left out here is asked for again.
        if (reads_.size() >= call::History::rules().most_open || !reads_.insert(asked.asked_by).second)
            continue;
        if (most_bytes_ > 0) write(now);  // so that the page has all that has happened
        read(asked);
    }
}

Instant History::next_due() const {
    return writes_ == 0 && (ledger_.has_news() || faulty()) ? write_at_ : never;
}

void History::write(Instant now) {
    write_at_ = std::max(write_at_, now - history_writes_in_a_burst * between_history_writes);
    write_at_ = std::min(write_at_, now) + between_history_writes;
    ++writes_;
    worker_.submit([this, store = store_, news = ledger_.take(), time = node_->time()]() mutable {
        return Worker::Completion{
            [this, written = store->write(std::move(news), time)] { on_written(written); }};
    });
}

void History::on_written(HistoryStore::Written written) {
    --writes_;
    if (written.fault) write_at_ = host_instant() + between_history_retries;
    if (written.fault && written.fault != written_.fault)
        log_->problem(fmt::format("{}; history is held back, and locks go on", *written.fault));
    if (!written.fault && written_.fault) log_->info("writes its history again");
    if (written.repeat_open) ledger_.repeat_open();
    written_ = std::move(written);
}

void History::read(const Outbox::HistoryRead& asked) {
    worker_.submit([this, store = store_, asked, time = node_->time()] {
        HistoryPage found = store->read(asked.filter, time);
        return Worker::Completion{[this, asked, page = std::move(found)]() mutable {
            reads_.erase(asked.asked_by);
            if (!page.gap && !page.next) page.gap = gap();
            if (page.gap) page.may_lack_before(node_->time());
            node_->history_read(host_now(), asked.asked_by, std::move(page));
        }};
    });
}

std::optional<std::string> History::gap() const {
    if (most_bytes_ == 0) return "keeps no history, as its --history-size is 0";
    if (written_.fault) return written_.fault;
    if (ledger_.has_too_many_open())
        return "has more open holds than its --history-size can keep; raise that";
    return std::nullopt;
}

}  // namespace raa::server
