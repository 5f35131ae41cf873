// The state directory as the pure code sees it: edit a draft, and learn later which edits are on disk.
// In an ephemeral group, every edit counts as stored at once.
#pragma once

#include "node/core/base/config.hpp"
#include "node/core/base/io.hpp"

namespace raa {

class Storage {
public:
    enum class Revision : std::uint64_t {};

    Storage(Io& io, const NodeConfig& config);

    [[nodiscard]] const StoredState& draft() const { return draft_; }
    StoredState& edit();

    [[nodiscard]] Revision revision() const { return edited_; }
    [[nodiscard]] bool has(Revision revision) const { return !exists_ || revision <= stored_; }
    [[nodiscard]] bool covers(Token ceiling) const { return !exists_ || ceiling <= stored_ceiling_; }
    [[nodiscard]] std::optional<Token> ceiling() const {
        return exists_ ? std::optional{stored_ceiling_} : std::nullopt;
    }
    [[nodiscard]] const std::optional<std::string>& fault() const { return fault_; }  // while writes fail

    // Puts the draft in the outbox if a write is due, and returns it there.
    StoredState* step();
    [[nodiscard]] Instant next_step() const;
    void saved(const std::optional<std::string>& error);
    void lost();

private:
    struct Write {
        Revision revision;
        Token ceiling;
    };

    Io& io_;
    bool exists_;
    StoredState draft_;
    Revision edited_{};
    Revision stored_{};
    Token stored_ceiling_;
    std::optional<Write> writing_;
    std::optional<Instant> retry_at_;  // set while writes fail
    std::optional<std::string> fault_;
};

}  // namespace raa
