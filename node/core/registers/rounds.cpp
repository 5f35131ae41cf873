#include "node/core/registers/rounds.hpp"

namespace raa {
namespace {

constexpr int most_reads = 3;                    // before a read becomes a round
constexpr std::size_t most_unanswered = 65'536;  // a survey repeats the questions that are dropped

}  // namespace

Rounds::Rounds(Io& io, const NodeConfig& config, Group& group, Storage& storage, Tokens& tokens,
               Surveys& surveys, Replica& replica)
    : io_{io},
      timing_{config.settings.lease},
      group_{group},
      storage_{storage},
      tokens_{tokens},
      surveys_{surveys},
      replica_{replica} {
    group.add_listener(*this);
}

// The acceptor.
void Rounds::answer(Questioner from, const RoundQuery& query) {
    if (!replica_.whole()) return;  // rule 30
    if (query.key.empty() || unanswered_.contains(from) || unanswered_.size() >= most_unanswered) return;
    tokens_.observe(query.counter);
    RoundReport report{.counter = tokens_.counter()};
    if (query.verb == RoundVerb::prepare) report.refused = !replica_.promise(query.key, query.ballot);
    if (query.verb == RoundVerb::accept) {
        report.refused = !replica_.accept(query.key, query.ballot, query.value);
        const auto own = rounds_.find(query.key);
        if (own != rounds_.end() && !own->second.survey && own->second.yielded_to == query.ballot)
            due_.set(query.key, io_.now.steady);
    } else if (!report.refused) {
        report.copy = replica_.read(query.key);
        report.copy.key.clear();
    }
    report.highest = replica_.highest();
    if (report.refused || replica_.is_stored(query.key)) return surveys_.answer(from, std::move(report));
    unanswered_.insert(from);
    storage_.when_stored(this, [this, from, stored = std::move(report)]() mutable {
        unanswered_.erase(from);
        surveys_.answer(from, std::move(stored));
    });
}

OperationId Rounds::change(const std::string& key, Change apply, Done done) {
    const OperationId id{++last_id_};
    operations_.emplace(id, Operation{key, std::move(apply), std::move(done)});
    const auto [round, first] = rounds_.try_emplace(key);
    round->second.waiting.push_back(id);
    if (first) due_.set(key, io_.now.steady);
    return id;
}

// A round goes on all the same, so that it leaves no promise without a value. So does a read that may have
// found such a promise, or callers with little patience would never get it mended.
void Rounds::cancel(OperationId id) {
    const auto operation = operations_.extract(id);
    if (!operation) return;
    Round& round = rounds_.at(operation.mapped().key);
    std::erase(round.served, id);
    if (round.is_needed() || !round.survey || round.query.verb != RoundVerb::read) return;
    stop_asking(round);
    due_.set(round.query.key, io_.now.steady);
}

void Rounds::step() {
    if (!group_.started()) return;
    while (const std::optional<std::string> key = due_.pop(io_.now.steady)) {
        Round& round = rounds_.at(*key);
        round.survey ? back_off(round) : begin(*key, round);
    }
}

// Rule 28: a round counts only the answers of one epoch.
void Rounds::members_changed() {
    for (auto& [key, round] : rounds_) {
        stop_asking(round);
        due_.set(key, io_.now.steady);
    }
}

void Rounds::begin(const std::string& key, Round& round) {
    std::ranges::copy(std::exchange(round.waiting, {}), std::back_inserter(round.served));
    std::erase_if(round.served, [&](OperationId id) { return !operations_.contains(id); });
    if (!round.is_needed()) return static_cast<void>(rounds_.erase(key));
    if (yields(key, round)) return due_.set(key, io_.now.steady + 2 * round.patience);
    round.began = io_.now.steady;
    round.query = {.key = key};
    const auto changes = [&](OperationId id) { return operations_.at(id).apply != nullptr; };
    std::ranges::any_of(round.served, changes) ? prepare(round) : ask(round, RoundVerb::read);
}

// A node that has been outbid lets a round that is under way finish, rather than outbid it in turn.
bool Rounds::yields(const std::string& key, Round& round) {
    if (round.patience == Duration::zero()) return false;
    const Register copy = replica_.read(key);
    return copy.promised > copy.accepted && copy.promised.by != group_.self() &&
           std::exchange(round.yielded_to, copy.promised) != copy.promised;
}

void Rounds::prepare(Round& round) {
    round.unclear_reads = 0;
    round.query.ballot = {replica_.highest() + 1, group_.self()};
    replica_.observe(round.query.ballot.number);
    ask(round, RoundVerb::prepare);
}

// Rule 28: each phase must end within one lease. After that, a member that has answered may have lost its
// disk, and be copying the registers from the others.
void Rounds::ask(Round& round, RoundVerb verb) {
    round.query.verb = verb;
    round.query.counter = tokens_.counter();
    round.answered = {};
    round.latest.reset();
    round.unanimous = true;
    round.refused = false;
    round.survey = surveys_.begin(round.query, {.whom = group_.members().voters(),
                                                .deadline = io_.now.steady + timing_.lease,
                                                .on_answer =
                                                    [this, &round](Member from, const RoundReport& report) {
                                                        count(round, from, report);
                                                        return true;
                                                    },
                                                .on_end = [this, &round] { back_off(round); }});
}

void Rounds::count(Round& round, Member from, const RoundReport& report) {
    replica_.observe(report.highest);
    tokens_.observe(report.counter);
    if (report.refused && round.query.verb != RoundVerb::accept) return back_off(round);
    if (report.refused) {
        // A majority may accept all the same, and it gets as long for that as the round has taken so far.
        if (!std::exchange(round.refused, true))
            due_.set(round.query.key, io_.now.steady + (io_.now.steady - round.began));
        return;
    }

    const Register& copy = report.copy;
    const bool same = !round.latest || copy.accepted == round.latest->accepted;
    round.unanimous &= same && copy.promised <= copy.accepted;
    if (!round.latest || round.latest->accepted < copy.accepted) round.latest = copy;
    round.answered.insert(from);
    if (!group_.members().is_majority(round.answered)) return;

    stop_asking(round);
    RoundQuery& query = round.query;
    switch (query.verb) {
    case RoundVerb::read:
        if (round.unanimous) return finish(round, std::move(*round.latest));
        // The answers differ most often because a round is under way, which a new one would outbid.
        return ++round.unclear_reads < most_reads ? back_off(round) : prepare(round);
    case RoundVerb::prepare:
        query.value = std::move(round.latest->value);
        for (const OperationId id : round.served) {
            const auto operation = operations_.find(id);
            if (operation != operations_.end() && operation->second.apply)
                operation->second.apply(query.value, query.ballot);
        }
        return ask(round, RoundVerb::accept);
    case RoundVerb::accept:
        return finish(round, {{}, query.ballot, query.ballot, std::move(query.value)});
    }
}

void Rounds::finish(Round& round, Register result) {
    result.key = round.query.key;
    replica_.merge(result);
    const std::vector<OperationId> served = std::exchange(round.served, {});
    round.patience = {};
    round.unclear_reads = 0;
    due_.set(result.key, io_.now.steady);  // for those that wait, or to forget the round
    for (const OperationId id : served) {
        const auto operation = operations_.extract(id);
        if (operation && operation.mapped().done) operation.mapped().done(result.value);
    }
}

// Two nodes that tried again at the same pace could outbid each other for ever. How long this round has
// taken shows how long the other's may need.
void Rounds::back_off(Round& round) {
    stop_asking(round);
    const Duration taken = io_.now.steady - round.began;
    round.patience = std::min<Duration>(2 * std::max(taken, round.patience) + std::chrono::microseconds{250},
                                        timing_.lease / 4);
    const std::uint64_t chance = digest(std::to_string(group_.self().number + replica_.highest())) % 1024;
    // A round that has only run out of time was outbid by nobody.
    const bool outbid = round.refused || taken < timing_.lease;
    due_.set(round.query.key,
             io_.now.steady + (outbid ? round.patience * static_cast<int>(chance) / 1024 : Duration{}));
}

void Rounds::stop_asking(Round& round) {
    if (round.survey) surveys_.cancel(*std::exchange(round.survey, std::nullopt));
}

}  // namespace raa
