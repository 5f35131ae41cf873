// Rule 39, at a remote client: remembers what each connection may have left at its node, and says when that
// can be withdrawn. All the requests of a connection carry one secret, so they are withdrawn together.
#pragma once

#include <deque>
#include <functional>
#include <map>

#include "common/protocol/client.hpp"

namespace raa {

class Withdrawals {
public:
    using NewSecret = std::function<std::string()>;  // random, also across fork()
    enum class Trail : std::uint64_t {};             // the requests that carry one secret

    Withdrawals() = default;  // for a local client, which has no secrets and withdraws nothing
    explicit Withdrawals(NewSecret new_secret) : new_secret_{std::move(new_secret)} {}
    [[nodiscard]] Withdrawals successor() const { return Withdrawals{new_secret_}; }

    // About the present connection.
    std::optional<std::string> secret_for_request();
    std::optional<Trail> granted(Token token);
    void answered(std::uint64_t id);  // so the node has read every request before that one
    void renewed(Instant now, bool idle, Duration lease);
    void leave();  // No grant under the present secret may be accepted after this.

    // A hold no longer rests on the claim that was granted on that trail.
    void ended(Trail trail);
    // Call one of these first if the hold has passed its deadline, or was released after the request
    // `last_id`.
    void lost(Trail trail);
    void released(Trail trail, call::Released hold, Instant since, std::uint64_t last_id);

    [[nodiscard]] bool has_traces() const { return !trails_.empty(); }
    [[nodiscard]] bool has_due() const { return !due_.empty(); }
    call::Withdraw take_due(Instant now);

private:
    struct Release {
        call::Released hold;
        Instant since;
        std::uint64_t after{};
    };
    struct Traces {
        std::string secret;
        Token token{};  // the highest that was granted
        std::size_t holds{};
        bool in_doubt{};             // so it is never withdrawn
        std::deque<Release> unread;  // that the node may not have read
    };

    void check(Trail trail);

    NewSecret new_secret_;
    std::map<Trail, Traces> trails_;
    Trail present_{1};  // it is in `trails_` only once a request has been made
    Instant idle_since_ = never;
    std::vector<Traces> due_;
};

}  // namespace raa
