// GET /v1/status and /v1/watch.
#include <deque>

#include "node/http/calls.hpp"
#include "node/http/fields.hpp"
#include "node/show/deadlock_search.hpp"
#include "node/show/holder_news.hpp"
#include "node/show/json_output.hpp"
#include "node/show/spellings.hpp"

namespace raa::http {
namespace {

class StatusExchange final : public Exchange {
public:
    explicit StatusExchange(std::optional<std::string> lock) : Exchange{Kind::look}, lock_{std::move(lock)} {
        ask(call::Inspect{.lock = lock_});
    }

private:
    void on_status(call::Status&& status) override {
        if (search_) {
            search_->see(std::move(status.claims));
        } else {
            status_ = std::move(status);
            search_.emplace(status_.claims, !lock_);
        }
        if (search_->wants_all_claims()) return ask(call::Inspect{});
        arrange_claims(status_.claims, lock_);
        answer({.body = to_json(status_, search_->found(), TokenForm::text) + '\n'});
    }

    std::optional<std::string> lock_;
    call::Status status_;
    std::optional<DeadlockSearch> search_;
};

// Server-sent events. Each is written only when the connection has room for it.
class WatchExchange final : public Exchange {
public:
    explicit WatchExchange(std::string lock) : Exchange{Kind::wait}, lock_{std::move(lock)} {
        ask(call::Inspect{.lock = lock_, .watch = true});
    }

    std::string take_event() override {
        if (unsent_.empty()) return std::exchange(last_words_, {});
        const std::string event =
            "data: " + holders_to_json(lock_, unsent_.front(), TokenForm::text) + "\n\n";
        unsent_.pop_front();
        return event;
    }

private:
    static constexpr std::size_t most_unsent = 32;

    void on_status(call::Status&& status) override {
        if (!response()) answer({.type = "text/event-stream", .streams = true});
        std::erase_if(status.claims, [](const Claim& claim) { return !claim.token; });
        if (!news_.is_news(status)) return;
        if (unsent_.size() == most_unsent) {
            unsent_.clear();
            status.skipped = true;
        }
        unsent_.push_back(std::move(status));
    }

    void on_problem(const Problem& problem) override {
        if (!response()) return Exchange::on_problem(problem);
        last_words_ = "event: problem\ndata: " + response_of(problem).body + '\n';
        end();
    }

    std::string lock_;
    HolderNews news_;
    std::deque<call::Status> unsent_;
    std::string last_words_;
};

}  // namespace

std::unique_ptr<Exchange> status(const Request& request) {
    const Fields fields = Fields::of_query(request);
    fields.allow_only({"lock"});
    return std::make_unique<StatusExchange>(fields.name("lock"));
}

std::unique_ptr<Exchange> watch(const Request& request) {
    const Fields fields = Fields::of_query(request);
    fields.allow_only({"lock"});
    return std::make_unique<WatchExchange>(fields.required_name("lock"));
}

}  // namespace raa::http
