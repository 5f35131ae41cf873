// The calls of clients that this node has yet to answer. This one table keeps their limits and time-outs, and
// tells a service when a client has given a call up or has gone.
//
// Requests for locks are not here but in locks/request_table.hpp, because a hold outlives its answer.
#pragma once

#include <functional>
#include <map>
#include <set>

#include "node/core/locks/session_table.hpp"

namespace raa {

class OpenCalls;

// A service's handle on a call. It may be copied, and no copy may be used once the call has ended.
class OpenCall {
public:
    OpenCall(OpenCalls& table, Caller caller) : table_{&table}, caller_{caller} {}

    // These two end the call.
    void reply(auto answer) const {
        answer.id = caller_.id;
        send(std::move(answer), true);
    }
    void fail(call::Error error, std::string text) const { reply(call::Failed{{}, error, std::move(text)}); }
    // This one ends it with no answer, because Locks takes it over.
    void pass_on() const;
    // This one sends news, and the call stays open.
    void tell(auto news) const {
        news.id = caller_.id;
        send(std::move(news), false);
    }

    // Runs `action` at that time, unless the call has ended by then.
    void time_out_at(Instant time, std::function<void()> action) const;
    // If the client gives the call up or goes away, the call ends and `action` runs. A call without such an
    // action stays open until it is answered, so that its work counts against the limits for all that time.
    void if_given_up(std::function<void()> action) const;
    [[nodiscard]] bool is_wanted() const;  // false once it has been given up

    [[nodiscard]] Caller caller() const { return caller_; }
    [[nodiscard]] const Prefixes& prefixes() const;  // of the caller's key

private:
    void send(call::Reply reply, bool ends) const;

    OpenCalls* table_;
    Caller caller_;
};

class OpenCalls {
public:
    explicit OpenCalls(Io& io) : io_{io} {}

    // If it returns nothing, it has told the client why.
    std::optional<OpenCall> open(Caller caller, const ClientSession& session, const call::Rules& rules);
    void give_up(Caller caller);
    void client_gone(ClientId client);

    void step();
    [[nodiscard]] Instant next_step() const { return timers_.empty() ? never : timers_.begin()->first; }

private:
    friend class OpenCall;

    struct Entry {
        std::string_view kind;
        std::optional<std::string> key;  // the name of a remote client's
        Prefixes prefixes;
        bool wanted = true;
        Instant due = never;
        std::function<void()> on_time_out;
        std::function<void()> on_given_up;
    };
    using Share = std::pair<std::string_view, std::optional<std::string>>;  // a kind, of one key or of all

    [[nodiscard]] std::optional<std::string> over_limit(ClientId client, const Entry& entry,
                                                        const call::Rules& rules) const;
    [[nodiscard]] std::size_t count_of(const Share& share) const;
    Entry& at(Caller caller);
    void count(const Entry& entry, int change);
    void close(Caller caller);

    Io& io_;
    std::map<Caller, Entry> entries_;
    std::map<Share, std::size_t> counts_;
    std::set<std::pair<Instant, Caller>> timers_;
};

}  // namespace raa
