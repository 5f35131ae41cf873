#include "tests/sim/owner.hpp"

namespace raa::sim {

using call::DurableOperation;

Owner::Owner(World& world, const Plan& plan, std::string name)
    : world_{world}, plan_{plan}, random_{world.random}, lease_{plan.settings.lease}, name_{std::move(name)} {
    terms_ = {.lock = std::string(1, static_cast<char>('a' + random_.below(plan_.lock_names))),
              .owner = name_};
    if (random_.chance(0.3)) terms_.mode = Mode::shared;
    if (plan.compounds && random_.chance(0.6))
        terms_.remarks.limit = random_.pick<std::uint8_t>({1, 2, 2, 3});
    world_.after(random_.up_to(lease_ * 2), [this] { act(); });
}

// It goes on when it is done, because an acquire that it has given up may still take effect.
void Owner::rest() {
    world_.after(done_ ? lease_ : random_.up_to(lease_ / random_.pick({1, 4, 20, 200})),
                 [this, turn = ++turn_] {
                     if (turn == turn_ && !retired_) act();
                 });
}

void Owner::act() {
    call::Durable asked{
        .operation = DurableOperation::release, .lock = terms_.lock, .owner = name_, .wait = lease_};
    const std::size_t choice = winding_down_ ? 0 : random_.below(inside_until_ ? 10 : 20);
    if (token_ && !winding_down_ && random_.chance(0.5)) asked.token = token_;
    if (choice < 4) {
        leave();
    } else if (choice < 7) {
        asked.operation = DurableOperation::renew;
    } else if (choice == 7 && token_ && plan_.breaks) {
        const bool force = random_.chance(0.5);
        if (force) leave();
        if (force) given_up_.insert(*token_);
        return ask(call::Break{.lock = terms_.lock, .token = *token_, .force = force});
    } else {
        asked = terms_;
        asked.wait = random_.chance(0.4) ? 0us : random_.up_to(3 * lease_);
        if (random_.chance(0.8)) asked.ttl = lease_ / 20 + random_.up_to(lease_ * random_.pick({1, 3}));
    }
    ask(asked);
}

Client& Owner::some_client() {
    const std::size_t host = world_.some_member();
    const auto [entry, is_new] = clients_.try_emplace(host);
    if (!is_new) return *entry->second;
    Client& client = *(entry->second = &world_.add_client(host));
    client.on_notice = [this, &client](const Notice& /*notice*/) { on_answer(client.stored, client.value); };
    client.socket_delay = [this] { return socket_delay(); };
    // A release that it sends may arrive after it has given the call up, so it notes which hold that names.
    client.tamper = [this](const call::Request& request) {
        const auto* asked = std::get_if<call::Durable>(&request);
        if (asked != nullptr && asked->operation == DurableOperation::release && asked->token)
            given_up_.insert(*asked->token);
    };
    client.remote = remote_;
    return client;
}

Duration Owner::socket_delay() {
    return plan_.slow_sockets && !winding_down_ && random_.chance(0.08) ? random_.up_to(lease_ * 3 / 2)
                                                                        : 50us;
}

void Owner::ask(Session::Question question) {
    question_ = question;
    ++turn_;
    const auto* asked = std::get_if<call::Durable>(&question);
    if (asked != nullptr && remote_ && random_.chance(0.5)) {
        if (const std::optional<http::Request> request = request_for(*asked))
            return ask_over_http(*asked, *request);
    }
    Client& client = some_client();
    if (asked != nullptr)
        world_.log("{} asks n{} to {} {}", name_, client.node(), name_of(asked->operation), asked->lock);
    maybe_give_up([&client] { client.die(); });
    client.ask(std::move(question));
}

void Owner::ask_over_http(const call::Durable& asked, const http::Request& request) {
    const std::size_t host = world_.some_member();
    world_.log("{} sends n{} {} {}", name_, host, request.path, request.body);
    const bool releases = asked.operation == DurableOperation::release;
    if (releases) given_up_.insert(asked.token.value());
    http_.delay = [this] { return socket_delay(); };
    http_.on_response = [this, releases, sent = world_.now()] {
        const http::Response& response = http_.response.value();
        world_.log("{} gets {} {}", name_, response.status, trim(response.body));
        // A hold that was broken without force still protects its owner.
        if (response.status == 410 && response.body.find("stop using it") == std::string::npos)
            return on_answer({}, 0);
        if (response.status != 200) return on_answer({}, {});
        if (releases) return on_answer({}, 1);
        world_.coverage.reach(Path::durable_over_http);
        on_answer(hold_in(response, (world_.now() - sent) * 895 / 1000), {});  // by the slowest clock
    };
    maybe_give_up([this] { http_.give_up(); });
    http_.send(host, request);
}

// Most often this is within the few round trips in which a hold is stored.
void Owner::maybe_give_up(Action give_up) {
    if (!plan_.bad_clients || winding_down_ || !random_.chance(0.3)) return;
    world_.after(random_.up_to(random_.pick({8 * plan_.latency, lease_})),
                 [this, give_up = std::move(give_up), turn = turn_] {
                     if (turn != turn_) return;
                     give_up();
                     rest();
                 });
}

void Owner::on_answer(const std::optional<call::Stored>& stored, std::optional<std::int64_t> value) {
    rest();
    const auto* asked = std::get_if<call::Durable>(&question_);
    if (asked == nullptr && value == 1) world_.coverage.reach(Path::durable_broken);
    if (asked == nullptr) return;
    if (stored) {
        const bool acquires = asked->operation == DurableOperation::acquire;
        const bool again = stored->token == token_;
        world_.coverage.reach(!acquires ? Path::durable_renewed
                              : again   ? Path::durable_found_again
                                        : Path::durable_hold);
        if (!again) disks_lost_ = world_.coverage[Path::disk_lost];
        if (disks_lost_ < world_.coverage[Path::disk_lost] && world_.oracle.promises.registers_kept)
            world_.coverage.reach(Path::durable_kept_through_lost_disk);
        return rely_on(*stored);
    }
    if (!value) return;
    if (*value == 1) world_.coverage.reach(Path::durable_released);
    if (token_) world_.oracle.told_gone(name_, terms_.lock, raw(*token_));
    done_ |= winding_down_ && asked->operation == DurableOperation::release && !asked->token;
}

void Owner::rely_on(const call::Stored& hold) {
    Oracle& oracle = world_.oracle;
    oracle.told_held(name_, terms_.lock, raw(hold.token));
    if (token_ && token_ != hold.token) oracle.told_gone(name_, terms_.lock, raw(*token_));
    token_ = hold.token;
    if (hold.span == 0us || given_up_.contains(hold.token)) return;
    if (!inside_until_) {
        world_.log("{} is INSIDE {} with token {}", name_, terms_.lock, raw(hold.token));
        const std::optional<std::uint8_t> limit = terms_.remarks.limit;
        oracle.enter_durably(name_, terms_.lock, !terms_.mode && !limit, raw(hold.token), world_.now());
        if (limit) world_.coverage.reach(Path::durable_slot);
        if (limit && oracle.promises.registers_kept)
            oracle.take_slot(name_, terms_.lock, hold.slot.value_or(0), *limit);
    }
    const Duration left = hold.span ? *hold.span * 1000 / 895 - 5us : 1000 * lease_;
    inside_until_ = std::max(inside_until_.value_or(0us), world_.now() + left);
    world_.after(std::max(left, 0us), [this] {
        if (inside_until_ <= world_.now()) leave();
    });
}

void Owner::leave() {
    if (!std::exchange(inside_until_, std::nullopt)) return;
    world_.log("{} is out of {}", name_, terms_.lock);
    world_.oracle.leave(name_, terms_.lock);
}

}  // namespace raa::sim
