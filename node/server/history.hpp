// Keeps a node's history from its event loop, which never waits for the store. The store has a worker of its
// own, since grants may wait for the state directory's.
#pragma once

#include <set>

#include "common/net/worker.hpp"
#include "node/core/node.hpp"
#include "node/core/services/history/ledger.hpp"
#include "node/server/history_store.hpp"
#include "node/server/log.hpp"
#include "node/server/poller.hpp"

namespace raa::server {

class History {
public:
    // With no directory it is kept in memory, and with no bytes not at all.
    History(const std::optional<std::string>& directory, std::uint64_t most_bytes, Node& node, Poller& poller,
            Log& log);
    History(const History&) = delete;
    History& operator=(const History&) = delete;
    ~History();  // writes the rest, unless the disk hangs

    // Call it in every turn, and at next_due().
    void carry_out(Instant now, const Outbox& outbox);
    [[nodiscard]] Instant next_due() const;

    [[nodiscard]] bool faulty() const { return written_.fault.has_value(); }

private:
    void write(Instant now);
    void on_written(HistoryStore::Written written);
    void read(const Outbox::HistoryRead& asked);
    [[nodiscard]] std::optional<std::string> gap() const;

    Node* node_;
    Log* log_;
    std::uint64_t most_bytes_;
    Ledger ledger_;
    HistoryStore::Written written_;
    Instant write_at_{};
    std::size_t writes_{};                 // under way
    std::set<Questioner> reads_;           // under way
    std::shared_ptr<HistoryStore> store_;  // the worker's, which may outlive this
    Worker worker_;
};

}  // namespace raa::server
