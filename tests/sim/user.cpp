#include "tests/sim/user.hpp"

#include <numeric>

#include "node/core/services/checkpoint/global_state.hpp"

namespace raa::sim {

User::User(World& world, const Plan& plan, std::size_t host)
    : world_{world},
      plan_{plan},
      random_{world.random},
      lease_{plan.settings.lease},
      client_{world.add_client(host)},
      advance_{random_.next()} {
    client_.on_notice = [this](const Notice& notice) { on_notice(notice); };
    client_.socket_delay = [this] {
        return plan_.slow_sockets && !winding_down_ && random_.chance(0.08) ? random_.up_to(lease_ * 3 / 2)
                                                                            : 50us;
    };
    client_.remote = plan.remote_clients && random_.chance(0.6);
    client_.withdraws = random_.chance(0.9);
    // A short lease is of no use on a slow socket.
    if (!plan.slow_sockets && random_.chance(0.15)) client_.lease = plan.shorter_lease() / 2;
    if (client_.remote && random_.chance(0.5)) {
        wander();
    } else if (client_.remote) {
        std::vector<std::size_t> given(plan.hosts);
        std::iota(given.begin(), given.end(), 0);
        std::ranges::rotate(given, given.begin() + static_cast<std::ptrdiff_t>(host));
        random_.chance(0.3) ? use_balancer() : client_.fail_over(given);
        client_.look_up_time = random_.chance(0.2) ? random_.up_to(plan.shorter_lease()) : 50us;
        client_.handshake_time = random_.chance(0.2) ? random_.up_to(plan.shorter_lease() / 4) : 200us;
        lose_contact();
    }
    later(random_.up_to(lease_ * 2), [this] { act(); });
}

// The client reaches only one address, which leads to any of the nodes.
void User::use_balancer() {
    const Address balancer{"balancer", 1};
    client_.route = [this, balancer](const Address& numbers) -> std::optional<std::size_t> {
        if (numbers != balancer) return std::nullopt;
        return random_.below(world_.hosts.size());
    };
    client_.fail_over_among({balancer});
}

// Whether or not its node lives, and also in the middle of a reclaim.
void User::wander() {
    world_.after(random_.up_to(lease_ / random_.pick({1, 1, 10, 100})), [this] {
        if (winding_down_) return;
        client_.move_to(random_.below(plan_.hosts));
        wander();
    });
}

// With its node, or with several, while they stay in touch with each other.
void User::lose_contact() {
    world_.after(random_.up_to(lease_), [this] {
        if (winding_down_) return;
        if (random_.chance(0.5)) client_.unreachable.clear();
        if (random_.chance(0.6)) client_.unreachable.insert(client_.node());
        if (random_.chance(0.1)) client_.reset_connections();
        lose_contact();
    });
}

void User::later(Duration delay, Action action) {
    world_.after(delay, [this, turn = turn_, action = std::move(action)] {
        if (turn == turn_) action();
    });
}

void User::rest() {
    ++turn_;
    later(random_.up_to(lease_ / random_.pick({2, 10, 50})), [this] { act(); });
}

void User::act() {
    last_ = winding_down_;
    asked_ = world_.now();
    if (!last_ && plan_.eventcounts && random_.chance(0.5)) {
        ask_for_count();
    } else if (!last_ && plan_.records && random_.chance(0.4)) {
        ask_about_record();
    } else if (!last_ && plan_.checkpoints && random_.chance(0.15)) {
        question_ = call::Checkpoint{};
    } else {
        ask_for_lock();
    }
    if (!last_ && plan_.bad_clients && random_.chance(0.25))
        later(random_.up_to(lease_ / 2), [this] { misbehave(); });
    client_.ask(question_);
}

void User::ask_for_lock() {
    call::Acquire options{.lock = std::string(1, static_cast<char>('a' + random_.below(plan_.lock_names))),
                          .mode = random_.chance(0.3) ? Mode::shared : Mode::exclusive};
    if (!last_ && random_.chance(0.35)) options.wait = random_.chance(0.5) ? 0us : random_.up_to(lease_);
    if (!last_ && plan_.owners > 0 && random_.chance(0.15)) {
        options.at_least = 1us + random_.up_to(lease_ / 3);
        options.caller = random_.next();
    }
    question_ = options;
    if (!plan_.compounds || random_.chance(0.4)) return;
    const bool together = random_.chance(0.3);
    if (!together || random_.chance(0.3)) options.remarks.limit = random_.pick<std::uint8_t>({1, 2, 2, 2, 3});
    question_ = options;
    if (together) question_ = Compound{options, {options.lock == "a" ? "b" : "a"}};
}

const call::Acquire* User::acquire() const {
    const auto* compound = std::get_if<Compound>(&question_);
    return compound != nullptr ? &compound->acquire : std::get_if<call::Acquire>(&question_);
}

// Keys change with time, so that some are written before any fault and read after several.
void User::ask_about_record() {
    const auto newest = static_cast<std::size_t>(world_.now() / (lease_ / 4));
    const bool write = random_.chance(0.3);
    const call::Record question{.record = {"job", std::to_string(write ? newest : random_.below(newest + 1))},
                                .write = write,
                                .wait = 2 * lease_};
    if (write) world_.oracle.record_begun(question.record.key);
    was_recorded_ = world_.oracle.is_recorded(question.record.key);
    question_ = question;
}

// From any host. The client stays inside for as long as it may.
void User::break_own_hold() {
    const std::size_t host = random_.below(plan_.hosts);
    world_.log("{}'s hold is BROKEN from n{}", name(), host);
    const Duration grace = random_.chance(0.5) ? 0us : random_.up_to(2 * lease_);
    world_.add_client(host).ask(call::Break{.lock = acquire()->lock, .token = client_.token, .grace = grace});
}

void User::ask_for_count() {
    call::Count count{.operation = random_.pick({call::Operation::advance, call::Operation::advance,
                                                 call::Operation::read, call::Operation::await}),
                      .name = random_.pick({"x", "y"})};
    at_least_ = world_.oracle.highest_told(count.name);
    if (count.operation == call::Operation::advance) {
        ++advance_.number;
        ++at_least_;
        count.advance = advance_;
        world_.oracle.advance_begun(count.name);
    } else if (count.operation == call::Operation::await) {
        count.value = ++at_least_;
    }
    if (count.operation == call::Operation::await || random_.chance(0.3)) count.wait = random_.up_to(lease_);
    question_ = count;
}

void User::misbehave() {
    if (last_ || winding_down_) return;
    if (random_.chance(0.3)) {
        ++turn_;
        silent_ = true;
        client_.fall_silent();
        return later(random_.up_to(2 * lease_), [this] {
            silent_ = false;
            client_.die();
            rest();
        });
    }
    random_.chance(0.5) ? client_.die() : client_.release();
    rest();
}

void User::wind_down() {
    winding_down_ = true;
    client_.unreachable.clear();
    if (!silent_ && !client_.holding()) return;
    std::exchange(silent_, false) ? client_.die() : client_.release();
    rest();
}

void User::leave_if_removed() {
    if (world_.is_member(client_.node())) return;
    done_ = true;
    ++turn_;
    client_.die();
}

void User::on_notice(const Notice& notice) {
    if (std::holds_alternative<notice::Held>(notice.what)) return on_held();
    if (std::holds_alternative<notice::Ending>(notice.what)) {
        if (std::get<notice::Ending>(notice.what).grace) world_.coverage.reach(Path::grace);
        if (client_.broken) world_.coverage.reach(Path::broken_hold);
        if (plan_.calm) throw Violation{fmt::format("{} is about to lose its lock, with no fault", name())};
        return;
    }
    if (client_.value) on_value(*client_.value);
    if (client_.failed) {
        const call::Acquire* options = acquire();
        if (options != nullptr && client_.failed->error != call::Error::broken && !options->wait &&
            client_.failed->text.find("was removed") == std::string::npos &&
            !client_.failed->text.starts_with("no node serves"))  // and none has yet, as if none ran here
            throw Violation{fmt::format("{} would wait for ever, and was refused", name())};
        if (client_.failed->error == call::Error::value_lost) {
            world_.coverage.reach(Path::lost_value);
            world_.oracle.told_lost(std::get<call::Count>(question_).name);
        }
    }
    rest();
}

void User::on_held() {
    const call::Acquire& options = *acquire();
    const auto* compound = std::get_if<Compound>(&question_);
    if (client_.slot) world_.coverage.reach(Path::slot);
    if (compound != nullptr && !compound->also.empty()) world_.coverage.reach(Path::locks_together);
    if (plan_.breaks && !winding_down_ && random_.chance(0.3))
        later(random_.up_to(lease_ / 10), [this] { break_own_hold(); });
    if (options.at_least) world_.coverage.reach(Path::at_least);
    // It was stored after it was asked for, and a fast clock may count it short.
    if (options.at_least && !plan_.breaks && options.mode == Mode::exclusive && !options.remarks.limit)
        world_.oracle.keep_until(options.lock, asked_ + *options.at_least * (plan_.drift ? 89 : 99) / 100);
    // Long holds are the ones that faults catch.
    const bool brief = winding_down_ || random_.chance(0.75);
    later(random_.up_to(brief ? lease_ / 20 : lease_ * 5 / 2), [this] {
        client_.release();
        if (client_.remote && random_.chance(0.2)) client_.say_goodbye();
        done_ = last_;
        if (!done_) rest();
    });
}

void User::on_value(std::int64_t value) {
    if (const auto* asked = std::get_if<call::Record>(&question_)) {
        if (value != 0) world_.coverage.reach(asked->write ? Path::record_written : Path::record_found);
        return world_.oracle.told_of_record(asked->record.key, value != 0, was_recorded_);
    }
    if (const auto* count = std::get_if<call::Count>(&question_)) {
        const bool advanced = count->operation == call::Operation::advance;
        if (count->operation != call::Operation::read)
            world_.coverage.reach(advanced ? Path::advance : Path::await);
        return world_.oracle.told(count->name, value, at_least_, advanced);
    }
    std::vector<LocalState> states;
    for (const auto& [host, state] : world_.checkpoints[static_cast<LamportTime>(value)])
        states.push_back(state);
    // A host that has since been removed may have left one from an attempt that was abandoned.
    const auto epoch_of = [](const LocalState& state) { return state.members().epoch; };
    const Epoch latest = epoch_of(std::ranges::max(states, {}, epoch_of));
    std::erase_if(states, [&](const LocalState& state) { return epoch_of(state) != latest; });
    Oracle::check_cut(states,
                      plan_.changes ? states.at(0).members().addresses().size() : plan_.settings.size);
    if (const GlobalState global = assemble(states); !global.problems.empty())
        throw Violation{global.problems.front()};
    world_.coverage.reach(Path::checkpoint);
}

}  // namespace raa::sim
