// One HTTP request, as a remote client that lives until it is answered. Like the core it is pure: its owner
// carries its calls to a node, and brings back the replies.
#pragma once

#include <memory>
#include <utility>

#include "node/http/messages.hpp"

namespace raa::http {

class Exchange {
public:
    // Each kind has its own limit, so that waiters and readers can never crowd out a renewal.
    enum class Kind : std::uint8_t { wait, change, look };

    Exchange(const Exchange&) = delete;
    Exchange& operator=(const Exchange&) = delete;
    virtual ~Exchange() = default;

    static bool heeds(const call::Reply& reply);  // no other needs to be brought back
    void hear(call::Reply reply);
    void keep_alive();  // call it every renewal interval
    // The caller has hung up, and was sent nothing. A hold that this exchange has taken is given back.
    void hang_up();
    void fail(const Problem& problem);  // unless it has ended; it gives a hold back too

    std::vector<call::Request> take_calls() { return std::exchange(calls_, {}); }
    [[nodiscard]] Kind kind() const { return kind_; }
    [[nodiscard]] const std::optional<Response>& response() const { return response_; }
    [[nodiscard]] bool ended() const { return ended_; }
    // Of a response that streams. It is empty if there is none just now.
    virtual std::string take_event() { return ""; }

protected:
    // `program` is what status and history show as the command.
    explicit Exchange(Kind kind, std::string program = "http");

    // It has one call open at a time, and one of these gets the answer.
    void ask(auto question) {
        question.id = open_call_ = ++last_id_;
        calls_.emplace_back(std::move(question));
    }
    virtual void on_stored(const call::Stored& /*hold*/) {}
    virtual void on_value(std::int64_t /*value*/) {}
    virtual void on_status(call::Status&& /*status*/) {}  // of a node that is in touch with its group
    virtual void on_problem(const Problem& problem) { answer(response_of(problem)); }

    void answer(Response response);
    void end() { ended_ = true; }

private:
    Kind kind_;
    std::vector<call::Request> calls_;
    std::uint64_t last_id_{};
    std::uint64_t open_call_{};
    std::optional<Response> response_;
    bool ended_{};
};

// `new_owner` is for an acquire that names none. A request that is refused gives an exchange that has ended.
std::unique_ptr<Exchange> begin_exchange(const Request& request, const std::string& new_owner);

}  // namespace raa::http
