// Drives the durable holds of one owner at random. It has no process of its own, so each call may go to any
// host. It relies on a hold for as long as the slowest clock would let it.
#pragma once

#include "tests/sim/client.hpp"
#include "tests/sim/http_caller.hpp"
#include "tests/sim/plan.hpp"

namespace raa::sim {

class Owner {
public:
    Owner(World& world, const Plan& plan, std::string name);
    Owner(const Owner&) = delete;
    Owner& operator=(const Owner&) = delete;

    void wind_down() { winding_down_ = true; }  // from now on it only releases
    void retire() { retired_ = true; }
    [[nodiscard]] bool done() const { return done_; }

private:
    void rest();
    void act();
    void ask(Session::Question question);
    Client& some_client();
    void ask_over_http(const call::Durable& asked, const http::Request& request);
    void maybe_give_up(Action give_up);
    Duration socket_delay();
    void on_answer(const std::optional<call::Stored>& stored, std::optional<std::int64_t> value);
    void rely_on(const call::Stored& hold);
    void leave();

    World& world_;
    const Plan& plan_;
    Random& random_;
    Duration lease_;
    std::string name_;
    call::Durable terms_;                                        // of its acquires
    bool remote_ = plan_.remote_clients && random_.chance(0.5);  // always or never, as a key is another user
    std::map<std::size_t, Client*> clients_;
    HttpCaller http_{world_};  // for half of the calls of a remote owner

    Session::Question question_;
    std::uint64_t turn_ = 0;
    std::optional<Token> token_;  // of the latest hold that it was told of
    std::optional<Duration> inside_until_;
    std::set<Token> given_up_;      // a release or a forced break of these may still be on its way
    std::uint64_t disks_lost_ = 0;  // when it got that hold
    bool winding_down_ = false;
    bool done_ = false;
    bool retired_ = false;
};

}  // namespace raa::sim
