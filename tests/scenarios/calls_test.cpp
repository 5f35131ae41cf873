// What all calls have in common: limits, giving up, time-outs, and the surveys that carry them to members.
#include "tests/scenarios/scenario.hpp"

namespace raa::sim {
namespace {

struct Calls : Scenario {
    Calls() : Scenario{3} {
        give_disks();
        start_group();
    }

    // The simulated hosts keep no history, so such a call stays open until its time is over.
    call::History history() { return {.member = hosts[1].config.address}; }
    static call::Record record() { return {.record = {"job", "key"}, .wait = 10 * lease}; }

    Client& asking(Session::Question question) {
        Client& client = add_client(0);
        client.ask(std::move(question));
        return client;
    }

    std::vector<Client*> fill(std::size_t count, const Session::Question& question) {
        std::vector<Client*> clients;
        while (clients.size() < count) clients.push_back(&asking(question));
        run_for(10ms);
        CHECK(std::ranges::all_of(clients, &Client::busy));
        return clients;
    }

    bool is_refused(const Session::Question& question) {
        Client& client = asking(question);
        run_for(10ms);
        const bool refused = client.failed && client.failed->error == call::Error::limit;
        client.die();
        run_for(10ms);
        return refused;
    }

    void lose_answers() {
        network = [](std::size_t, std::size_t, const PeerMessage& message) {
            return body<SurveyAnswer>(message) != nullptr ? Delays{} : Delays{1ms};
        };
    }
};

TEST_CASE_METHOD(Calls, "calls: one that is given up, or whose client dies, frees its place at once") {
    lose_answers();
    const std::vector<Client*> open = fill(call::Record::rules().most_open, record());
    CHECK(is_refused(record()));
    CHECK_FALSE(is_refused(history()));
    GENERATE(true, false) ? open.front()->release() : open.front()->die();
    CHECK_FALSE(is_refused(record()));
}

TEST_CASE_METHOD(Calls, "calls: one whose work cannot be stopped keeps its place until that has ended") {
    for (Client* client : fill(call::History::rules().most_open, history())) client->release();
    CHECK(is_refused(history()));
    run_for(10s);
    CHECK_FALSE(is_refused(history()));
}

TEST_CASE_METHOD(Calls, "calls: one that gets no answer ends at its time, and is asked no more") {
    lose_answers();
    call::Record hasty = record();
    hasty.wait = 300ms;
    const Client& client = asking(hasty);
    CHECK(await([&] { return !client.busy(); }) < 310ms);
    CHECK(client.failed.value().error == call::Error::unavailable);

    std::size_t questions = 0;
    network = [&](std::size_t, std::size_t, const PeerMessage& message) {
        questions += question<RoundQuery>(message) != nullptr ? 1U : 0U;
        return Delays{1ms};
    };
    run_for(2 * lease);
    CHECK(questions == 0);
}

TEST_CASE_METHOD(Calls,
                 "surveys: a lost question is repeated, and only to the member that has not answered") {
    holder(1);
    std::array<std::size_t, 3> questions{};
    network = [&](std::size_t, std::size_t to, const PeerMessage& message) {
        const bool lost = question<StatusQuery>(message) != nullptr && ++questions.at(to) == 1 && to == 1;
        return lost ? Delays{} : Delays{1ms};
    };
    const call::Status status = call(0, call::Inspect{}).status.value();
    CHECK(status.claims.size() == 1);
    CHECK(status.unanswered.empty());
    CHECK(questions == std::array<std::size_t, 3>{0, 2, 1});
}

TEST_CASE_METHOD(Calls, "surveys: a member that is out of touch is neither asked nor awaited for long") {
    crash(1);
    run_for(lease / 2);
    std::size_t questions = 0;
    network = [&](std::size_t, std::size_t to, const PeerMessage& message) {
        questions += to == 1 && body<SurveyQuestion>(message) != nullptr ? 1U : 0U;
        return Delays{1ms};
    };
    const Client& status = asking(call::Inspect{});
    CHECK(await([&] { return !status.busy(); }) < 10ms);
    CHECK(status.status.value().unanswered == std::vector{Member{1}});

    const Client& pages = asking(history());
    CHECK(await([&] { return !pages.busy(); }) < 1510ms);
    CHECK(pages.failed.value().text == "it is down or out of reach");
    CHECK(questions == 0);
}

TEST_CASE_METHOD(Calls, "surveys: a break waits for a member that drops out of touch for a moment") {
    const Client& held = holder(1);
    cut(0, 1);
    run_for(lease / 5);
    const Client& breaker = asking(call::Break{.lock = "a", .token = held.token});
    run_for(lease / 4);
    cut(0, 1, true);
    await([&] { return !breaker.busy(); });
    CHECK(breaker.value == 1);
}

TEST_CASE_METHOD(Calls, "surveys: an answer that comes after the deadline does not count") {
    run_for(2 * lease);  // every member has copied the records by then
    network = [](std::size_t, std::size_t, const PeerMessage& message) {
        return Delays{body<SurveyAnswer>(message) != nullptr ? Duration{lease + 10ms} : 1ms};
    };
    const Client& client = asking(record());
    CHECK_FALSE(run_until([&] { return !client.busy(); }, 5 * lease));
    network = [](std::size_t, std::size_t, const PeerMessage&) { return Delays{1ms}; };
    await([&] { return !client.busy(); });
    CHECK(client.value == 0);
}

}  // namespace
}  // namespace raa::sim
