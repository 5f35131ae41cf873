// Turns a node's events into records of its holds.
#pragma once

#include <map>
#include <set>

#include "common/protocol/history.hpp"

namespace raa {

// The holds that went on at one moment. A page must be judged by the moment up to which the store had been
// written, or a hold that has ended since would seem cut off.
struct OpenHolds {
    WallTime time;
    std::vector<std::pair<Token, Incarnation>> holds;

    // Marks those that go on, and leaves out the beginnings that the store could not judge by `since`.
    void complete(HistoryPage& page, std::optional<WallTime> since);
};

class Ledger {
public:
    void note(const Event& event);

    // What has happened since the last take. A hold that began and ended meanwhile has one record. The
    // beginning of any other is recorded too, so that a crash leaves a trace.
    [[nodiscard]] bool has_news() const { return !ended_.empty() || !begun_.empty(); }
    std::vector<HoldRecord> take();
    bool take_dropped();  // whether records were dropped since the last call, as nobody took them

    // Has the oldest holds recorded again, since they may outlast the file that has their beginning.
    void repeat_open(std::size_t most);
    [[nodiscard]] bool has_unrepeated() const { return !unrepeated_.empty(); }  // past `most`, and still open

    [[nodiscard]] OpenHolds open_holds(WallTime now) const;

private:
    struct Open {
        RequesterPtr client;
        std::optional<WallTime> queued;  // at a semaphore's turnstile
        std::optional<HoldRecord> hold;
    };

    void on_request(const Event& event, const event::Request& request);
    void on_enter(const Event& event, const event::Enter& enter);
    void on_exit(const Event& event, const event::Exit& exit);

    std::map<std::uint64_t, Open> open_;  // by request, and so oldest first
    std::set<std::uint64_t> begun_;
    std::set<std::uint64_t> unrepeated_;
    std::map<std::string, std::uint64_t> turnstiles_;  // the request that holds each
    std::vector<HoldRecord> ended_;
    bool dropped_{};
};

}  // namespace raa
