#include "node/core/base/storage.hpp"

#include <fmt/format.h>

#include "common/text/text.hpp"

namespace raa {

Storage::Storage(Io& io, const NodeConfig& config)
    : io_{io},
      exists_{!config.settings.ephemeral},
      draft_{config.stored.value_or(StoredState{})},
      stored_ceiling_{draft_.ceiling} {
    draft_.address = config.address;
}

StoredState& Storage::edit() {
    edited_ = Revision{raw(edited_) + 1};
    return draft_;
}

void Storage::when_stored(const void* part, std::function<void()> action) {
    actions_.push_back({edited_, part, std::move(action)});
}

void Storage::cancel_actions(const void* part) {
    std::erase_if(actions_, [&](const Action& action) { return action.part == part; });
}

bool Storage::run_actions() {
    bool acted = false;
    for (; !actions_.empty() && has(actions_.front().awaits); acted = true) {
        const Action due = std::move(actions_.front());
        actions_.pop_front();  // before it runs, since it may add or cancel actions
        due.run();
    }
    return acted;
}

// Until the file is written again, this node confirms no ceiling, and new actions wait. Exclusion never rests
// on the disk: a witness that restarts vouches for no silence before its start, whatever it finds there.
void Storage::lost() {
    stored_ceiling_ = Token{};
    edit();
}

Instant Storage::next_step() const {
    if (writing_ || has(edited_)) return never;
    return retry_at_.value_or(io_.now.steady);
}

StoredState* Storage::step() {
    if (io_.now.steady < next_step()) return nullptr;
    writing_ = {edited_, draft_.ceiling};
    return &io_.out.save.emplace(draft_);
}

void Storage::saved(const std::optional<std::string>& error, std::size_t registers) {
    if (!writing_) return;
    fault_ = error ? std::optional{clip(*error, limits::name_bytes)} : std::nullopt;
    if (error) {
        if (!retry_at_) {
            io_.problem(fmt::format(
                "cannot write the state directory: {}; until that is mended, this node vouches for no higher "
                "tokens and confirms no advances",
                *error));
        }
        // The event loop copies every register for each try, which must stay a small part of its time.
        retry_at_ =
            io_.now.steady + std::chrono::milliseconds{200} + std::chrono::microseconds{10} * registers;
    } else {
        if (retry_at_) io_.info("the state directory can be written again");
        retry_at_.reset();
        stored_ = writing_->revision;
        stored_ceiling_ = writing_->ceiling;
    }
    writing_.reset();
}

}  // namespace raa
