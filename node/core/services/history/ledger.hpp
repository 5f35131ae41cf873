// Turns a node's events into records of its holds.
#pragma once

#include <map>
#include <set>

#include "common/protocol/history.hpp"

namespace raa {

// What a store of history has yet to learn. It keeps a hold's beginning until the hold has ended, so that a
// crash leaves a trace. A hold that begins and ends between two takes has only its end here.
struct HistoryNews {
    std::vector<HoldRecord> ended;
    std::vector<std::uint64_t> closed;  // the requests whose beginnings are to go, which is done first
    std::map<std::uint64_t, HoldRecord> begun;  // by request
    bool some_lost{};                           // there were holds that no record covers

    [[nodiscard]] bool empty() const {
        return ended.empty() && closed.empty() && begun.empty() && !some_lost;
    }
};

class Ledger {
public:
    // The store has room for the beginnings of `most_open` holds. The oldest come first.
    explicit Ledger(std::size_t most_open) : most_open_{most_open} {}

    void note(const Event& event);
    void note_loss() { news_.some_lost = true; }

    [[nodiscard]] bool has_news() const { return !news_.empty() || (!untold_.empty() && has_room()); }
    [[nodiscard]] bool has_too_many_open() const { return !untold_.empty() && !has_room(); }
    HistoryNews take();

    void repeat_open();  // to a store that has lost their beginnings

private:
    struct Open {
        RequesterPtr client;
        std::optional<HoldRecord> hold;
    };

    [[nodiscard]] bool has_room() const { return told_.size() < most_open_; }
    void on_request(const Event& event, const event::Request& request);
    void on_enter(const Event& event, const event::Enter& enter);
    void on_exit(const Event& event, const event::Exit& exit);
    void on_freed(const Event& event, const event::Freed& freed);
    void on_released(const Event& event, const event::Released& it);
    void add_end(HoldRecord record);

    std::size_t most_open_;
    std::map<std::uint64_t, Open> open_;  // by request
    std::set<std::uint64_t> told_;        // the holds whose beginnings the store has been given
    std::set<std::uint64_t> untold_;
    HistoryNews news_;
};

}  // namespace raa
