// The state directory as the pure code sees it: a part of the node edits a draft, and says what to do once
// that edit is on disk. In an ephemeral group, every edit counts as stored at once.
#pragma once

#include <deque>
#include <functional>

#include "node/core/base/config.hpp"
#include "node/core/base/io.hpp"

namespace raa {

class Storage {
public:
    Storage(Io& io, const NodeConfig& config);

    [[nodiscard]] const StoredState& draft() const { return draft_; }
    StoredState& edit();

    // Has `action` run once every edit so far is on disk. Actions run in the order in which they were given,
    // and only from `run_actions`, so never in the middle of the caller's work. `part` is the caller's
    // `this`.
    void when_stored(const void* part, std::function<void()> action);
    // Drops the waiting actions of `part`, for example because their incarnation or epoch is over.
    void cancel_actions(const void* part);
    bool run_actions();  // false if none was due

    [[nodiscard]] bool covers(Token ceiling) const { return !exists_ || ceiling <= stored_ceiling_; }
    [[nodiscard]] std::optional<Token> ceiling() const {
        return exists_ ? std::optional{stored_ceiling_} : std::nullopt;
    }
    [[nodiscard]] const std::optional<std::string>& fault() const { return fault_; }  // while writes fail

    // Puts the draft in the outbox if a write is due, and returns it there.
    StoredState* step();
    [[nodiscard]] Instant next_step() const;
    void saved(const std::optional<std::string>& error, std::size_t registers = 0);  // so many were in it
    void lost();  // the state file has vanished

private:
    enum class Revision : std::uint64_t {};  // counts the edits

    struct Action {
        Revision awaits;
        const void* part;
        std::function<void()> run;
    };
    struct Write {
        Revision revision;
        Token ceiling;
    };

    [[nodiscard]] bool has(Revision revision) const { return !exists_ || revision <= stored_; }

    Io& io_;
    bool exists_;
    StoredState draft_;
    Revision edited_{};
    Revision stored_{};
    Token stored_ceiling_;
    std::deque<Action> actions_;
    std::optional<Write> writing_;
    std::optional<Instant> retry_at_;  // set while writes fail
    std::optional<std::string> fault_;
};

}  // namespace raa
