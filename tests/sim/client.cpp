#include "tests/sim/client.hpp"

namespace raa::sim {

void Client::ask(Session::Question question) {
    if (const auto* options = std::get_if<call::Acquire>(&question)) {
        world_.log("{} asks for {} ({})", name_, options->lock, name_of(options->mode));
    }
    warned = lost = false;
    failed.reset();
    value.reset();
    status.reset();
    stored.reset();
    progress.clear();
    broken.reset();
    question_ = std::move(question);
    if (!std::exchange(begun_, true)) session_ = new_session();
    pump();
    if (given_.empty() && connections_.empty() && world_.hosts[node_].node) connect();
    call_ = session_.ask(now(), question_);
    pump();
}

void Client::fail_over_among(std::vector<Address> given) {
    remote = true;
    given_ = std::move(given);
}

void Client::fail_over(const std::vector<std::size_t>& given) {
    std::vector<Address> addresses;
    addresses.reserve(given.size());
    for (const std::size_t host : given) addresses.push_back(world_.hosts[host].config.address);
    fail_over_among(std::move(addresses));
}

Session Client::new_session() {
    const call::Hello hello{.reclaims = true, .lease = lease};
    // Secrets are numbered, so that drawing one changes no other choice of the run.
    const Withdrawals withdrawals{[this] { return fmt::format("{} {:016}", name_, ++secrets_); }};
    return Session{hello, given_.empty() ? std::nullopt : std::optional{Failover{AddressBook{given_, host_}}},
                   remote && withdraws ? withdrawals : Withdrawals{}};
}

void Client::release() {
    if (!call_ || silent_) return;
    leave();
    session_.release(*std::exchange(call_, std::nullopt));
    pump();
}

void Client::say_goodbye() {
    if (silent_) return;
    session_.say_goodbye(now());
    pump();
}

void Client::enter(const notice::Held& held) {
    const auto* compound = std::get_if<Compound>(&question_);
    const call::Acquire& options =
        compound != nullptr ? compound->acquire : std::get<call::Acquire>(question_);
    token = held.token;
    slot = held.slot;
    inside_ = compound != nullptr ? compound->also : std::vector<std::string>{};
    inside_.push_back(options.lock);
    for (const std::string& lock : inside_) {
        world_.log("{} is INSIDE {} with token {}", name_, lock, raw(token));
        const bool semaphore = options.remarks.limit && lock == options.lock;
        world_.oracle.enter(name_, lock, options.mode == Mode::exclusive && !semaphore, raw(token),
                            world_.now());
        if (semaphore) world_.oracle.take_slot(name_, lock, slot.value_or(0), *options.remarks.limit);
    }
}

void Client::leave() {
    for (const std::string& lock : std::exchange(inside_, {})) {
        world_.log("{} is out of {}", name_, lock);
        world_.oracle.leave(name_, lock);
    }
}

void Client::move_to(std::size_t node) {
    if (silent_) return;
    world_.log("{} MOVES to n{}", name_, node);
    close_all();
    session_.disconnected(now());
    node_ = node;
    pump();
}

void Client::die() {
    world_.log("{} DIES", name_);
    leave();
    close_all();
    ++life_;
    session_ = new_session();
    call_.reset();
    silent_ = false;
}

void Client::fall_silent() {
    world_.log("{} falls SILENT", name_);
    silent_ = true;
    leave_by_deadline();
}

void Client::leave_by_deadline() {
    if (!silent_ || !holding()) return;
    const Duration left = world_.until(host_, session_.deadline(*call_).value_or(Instant{}));
    left == 0us ? leave() : world_.after(left, [this] { leave_by_deadline(); });
}

void Client::clock_changed() {
    leave_by_deadline();
    pump();
}

void Client::pump() {
    if (silent_ || !begun_) return;
    if (given_.empty() && session_.wants_connection() && connections_.empty() && world_.hosts[node_].node)
        connect();
    session_.step(now());
    Session::Output output = std::exchange(session_.output(), {});
    if (!given_.empty()) {
        for (Order& order : std::exchange(session_.orders(), {})) carry_out(std::move(order));
    }
    for (call::Request& request : output.requests) {
        if (tamper) tamper(request);
        const auto* release = std::get_if<call::Release>(&request);
        if (release != nullptr && release->unused && call_) world_.coverage.reach(Path::stale_grant);
        send(given_.empty() ? latest_ : session_.connection(), std::move(request));
    }
    for (const Notice& each : output.notices) notice(each);

    Instant next = session_.next_step();
    if (session_.wants_connection()) next = std::min(next, now() + 100ms);
    if (next == never) return;
    if (const Duration wake = world_.now() + world_.until(host_, next); wake < wake_) {
        wake_ = wake;
        world_.after(wake - world_.now(), [this] {
            if (wake_ != world_.now()) return;
            wake_ = Duration::max();
            pump();
        });
    }
}

void Client::notice(const Notice& notice) {
    if (notice.call != call_) return;
    std::visit(Overloaded{[&](const notice::Held& held) { enter(held); },
                          [&](const notice::Ending& ending) {
                              warned = true;
                              if (ending.broken) broken = ending.broken;
                          },
                          [&](const notice::Lost&) {
                              lost = true;
                              leave();
                              session_.release(notice.call);  // the other parts of a Compound
                              world_.after(0us, [this] { pump(); });
                          },
                          [](const call::Holds&) {}, [&](const call::Stored& it) { stored = it; },
                          [&](const call::JobList& it) { jobs = it.jobs; },
                          [&](const call::Value& it) { value = it.value; },
                          [&](const call::Failed& it) {
                              world_.log("{} is told: {}", name_, it.text);
                              failed = it;
                          },
                          [&](const call::Progress& it) {
                              world_.log("{} is told: {}", name_, it.text);
                              progress.push_back(it.text);
                          },
                          [&](const call::Status& it) { status = it; }},
               notice.what);
    const bool watching = std::holds_alternative<call::Status>(notice.what) && status->watching;
    if (!holding() && !watching && !std::holds_alternative<call::Progress>(notice.what)) call_.reset();
    if (on_notice) on_notice(notice);
}

}  // namespace raa::sim
