// A key with prefixes changes and sees only its own names.
#include "common/codec/codec.hpp"
#include "common/protocol/lock_names.hpp"
#include "tests/scenarios/scenario.hpp"

namespace raa::sim {
namespace {

// An admin's key with the prefixes "a/" and "c/". It has no Session, so it can send anything.
class TeamKey final : public Caller {
public:
    TeamKey(Scenario& world, std::size_t host) : world_{world}, host_{host} {
        world.hosts[host].clients[connection] = this;
        give([](Node& node, Now now) {
            node.connected(now, connection, {.user = "team", .remote = true},
                           {.privileged = true, .remote = true, .prefixes = call::Names{"a/", "c/"}});
            node.receive(now, connection, call::Hello{.reclaims = true, .deadlocks = true});
        });
    }

    void send(call::Request request) {
        answer_.reset();
        std::visit(Overloaded{[](call::Hello&) {}, [&](auto& it) { it.id = ++last_id_; }}, request);
        give([request](Node& node, Now now) { node.receive(now, connection, request); });
    }
    call::Reply answer() {
        world_.await([&] { return answer_.has_value(); });
        return answer_.value();
    }
    template <class Reply>
    Reply ask(call::Request request) {
        send(std::move(request));
        return std::get<Reply>(answer());
    }
    bool is_denied(call::Request request) {
        send(std::move(request));
        const call::Reply reply = answer();
        const auto* failed = std::get_if<call::Failed>(&reply);
        return failed != nullptr && failed->error == call::Error::denied;
    }
    [[nodiscard]] bool has_heard(std::string_view text) const {
        return heard_.find(text) != std::string::npos;
    }

    void hear(ClientId /*id*/, call::Reply reply) override {
        codec::append(heard_, reply);
        if (!std::holds_alternative<call::Directory>(reply)) answer_ = std::move(reply);
    }
    void hang_up(ClientId /*id*/) override {}

private:
    static constexpr ClientId connection{1'000'000};

    void give(std::function<void(Node&, Now)> input) {
        world_.input(host_, world_.hosts[host_].process, std::move(input));
    }

    Scenario& world_;
    std::size_t host_;
    std::uint64_t last_id_{};
    std::optional<call::Reply> answer_;
    std::string heard_;  // every byte
};

struct Teams : Scenario {
    Teams() : Scenario{3} {
        give_disks();
        start_group();
    }

    void run_job(const std::string& name) { call(1, call::Record{.record = {name, "key"}, .write = true}); }

    // Every place in which a call can give a name.
    std::vector<call::Request> calls_on(const std::string& name, Token token = Token{1}) {
        const Duration wait = 100ms;
        const Remarks alias{.given_as = name};
        const Ticket ticket{.token = token};
        std::vector<call::Request> calls{
            call::Acquire{.lock = name, .wait = wait},
            call::Acquire{.lock = slot_of(name, 1), .wait = wait},
            call::Acquire{.lock = "a/1", .wait = wait, .remarks = alias},
            call::Acquire{
                .lock = "a/2", .wait = wait, .remarks = {.limit = 2}, .slots_of = call::Names{"a/2", name}},
            call::Reclaim{.lock = name, .ticket = ticket, .wait = wait},
            call::Reclaim{.lock = "a/3", .ticket = ticket, .wait = wait, .remarks = alias},
            call::Reclaim{.lock = "a/4", .ticket = ticket, .wait = wait, .slots_of = call::Names{name}},
            call::Durable{.lock = "a/5", .owner = "ann", .wait = wait, .remarks = alias},
            call::Withdraw{.released = std::vector{call::Released{name, ticket}}},
            call::Inspect{.lock = name},
            call::History{.member = {"nobody", 1}, .filter = {.lock = name}},
            call::Break{.lock = name, .token = token, .force = true},
            call::Record{.record = {name, "key"}},
            call::Record{.record = {name, "next"}, .write = true},
            call::Jobs{.name = name},
            call::Forget{.name = name}};
        for (const auto operation : {call::DurableOperation::acquire, call::DurableOperation::renew,
                                     call::DurableOperation::release})
            calls.emplace_back(call::Durable{
                .operation = operation, .lock = name, .owner = "ann", .token = token, .wait = wait});
        calls.emplace_back(
            call::Count{.operation = call::Operation::advance, .name = name, .advance = AdvanceId{7, 1}});
        calls.emplace_back(call::Count{.operation = call::Operation::read, .name = name});
        calls.emplace_back(
            call::Count{.operation = call::Operation::await, .name = name, .value = 1, .wait = wait});
        calls.emplace_back(call::Inspect{.lock = name, .watch = true});
        return calls;
    }
};

TEST_CASE_METHOD(Teams, "prefixes: these tests make every call that gives a name") {
    std::vector<call::Request> calls{call::Hello{}, call::Release{},    call::Renew{},
                                     call::Drain{}, call::Checkpoint{}, call::Change{}};
    std::ranges::copy(calls_on("x"), std::back_inserter(calls));
    std::set<std::size_t> kinds;
    for (const call::Request& request : calls) kinds.insert(request.index());
    CHECK(kinds.size() == std::variant_size_v<call::Request>);
}

TEST_CASE_METHOD(Teams, "prefixes: every call on another name is denied, and changes nothing") {
    const std::string name = GENERATE("b/x", "a", "A/x", "b/a/x", "/a/x");
    run_job(name);
    const Token token = call(1, call::Durable{.lock = name, .owner = "ann"}).stored.value().token;
    run_for(lease);
    TeamKey key{*this, 0};
    std::size_t events = 0;
    on_event = [&](std::size_t, const Event&) { ++events; };
    for (const call::Request& request : calls_on(name, token)) {
        CAPTURE(request.index());
        CHECK(key.is_denied(request));
    }
    CHECK(events == 0);
    on_event = {};
    CHECK(call(2, call::Inspect{}).status.value().claims.at(0).token == token);
    CHECK(call(2, call::Jobs{}).jobs.at(0).runs.size() == 1);
    CHECK(call(2, call::Count{.operation = call::Operation::read, .name = name}).value == 0);
}

TEST_CASE_METHOD(Teams, "prefixes: no call on a name of its own is denied") {
    TeamKey key{*this, 0};
    for (const call::Request& request : calls_on(GENERATE("a/x", "c/"))) {
        CAPTURE(request.index());
        CHECK_FALSE(key.is_denied(request));
    }
}

TEST_CASE_METHOD(Teams, "prefixes: a status has the key's own names and no others") {
    for (const std::string team : {"a/", "hidden/"}) {
        for (std::size_t host = 0; host < 3; ++host) holder(host, team + std::to_string(host));
        call(1, call::Durable{.lock = team + "durable", .owner = team + "owner"});
        run_job(team + "job");
        for (std::uint64_t number = 1; number <= 9; ++number) {
            call(0, call::Count{.name = team + std::to_string(number),
                                .advance = AdvanceId{digest(team), number}});
        }
    }
    Client& aliased = add_client(1);
    aliased.ask(call::Acquire{.lock = "a/0", .remarks = {.given_as = "hidden/alias"}});
    run_for(lease);

    // Both ask at once, so they would share a census if they could.
    Client& unlimited = add_client(0);
    TeamKey key{*this, 0};
    unlimited.ask(call::Inspect{});
    const auto own = key.ask<call::Status>(call::Inspect{});
    await([&] { return !unlimited.busy(); });
    const call::Status& all = unlimited.status.value();
    CHECK((own.claims.size() == 5 && all.claims.size() == 9));
    CHECK((own.records.value().size() == 1 && all.records.value().size() == 2));
    CHECK((!own.eventcounts.empty() && own.eventcounts.size() < all.eventcounts.size()));
    CHECK(key.ask<call::Status>(call::Inspect{.lock = "a/0"}).claims.size() == 2);
    CHECK(key.ask<call::Status>(call::Inspect{.lock = ""}).prefixes == call::Names{"a/", "c/"});
    CHECK(key.ask<call::Status>(call::Inspect{.lock = "a/0", .watch = true}).claims.size() == 1);
    CHECK_FALSE(key.has_heard("hidden"));
}

TEST_CASE_METHOD(Teams,
                 "prefixes: others' holds neither crowd a key's out of a status nor count as omitted") {
    const std::size_t host = GENERATE(0U, 1U);
    holder(host, "c/own");
    call(1, call::Durable{.lock = "c/durable", .owner = "ann"});  // which halves the limit
    input(host, hosts[host].process, [](Node& node, Now now) {
        const ClientId crowd{2'000'000};
        node.connected(now, crowd, {});
        node.receive(now, crowd, call::Hello{});
        for (std::uint64_t id = 1; id <= limits::status_claims / 2; ++id)
            node.receive(now, crowd, call::Acquire{.id = id, .lock = "b/" + std::to_string(id)});
    });
    run_for(1s);
    CHECK(call(0, call::Inspect{}).status.value().omitted > 0);
    TeamKey key{*this, 0};
    const auto own = key.ask<call::Status>(call::Inspect{});
    CHECK((own.claims.size() == 2 && own.omitted == 0));
}

TEST_CASE_METHOD(Teams, "prefixes: the pages of jobs are full of the key's own") {
    for (int number = 100; number < 400; ++number) {
        for (const std::string team : {"a/", "b/hidden"}) run_job(team + std::to_string(number));
    }
    run_job("c/last");
    TeamKey key{*this, 0};
    const auto first = key.ask<call::JobList>(call::Jobs{});
    const auto second = key.ask<call::JobList>(call::Jobs{.after = first.jobs.back().name});
    CHECK((first.more && !second.more));
    CHECK(first.jobs.size() + second.jobs.size() == 301);
    CHECK(key.ask<call::JobList>(call::Jobs{.after = "b/"}).jobs.at(0).name == "c/last");
    CHECK_FALSE(key.has_heard("hidden"));
}

TEST_CASE_METHOD(Teams, "prefixes: a member is asked only for the key's history, and no more is passed on") {
    std::optional<SurveyId> survey;
    network = [&](std::size_t, std::size_t, const PeerMessage& message) {
        if (const auto* query = question<HistoryQuery>(message)) {
            CHECK(query->filter.prefixes == call::Names{"a/", "c/"});
            survey = body<SurveyQuestion>(message)->survey;
        }
        return Delays{1ms};
    };
    TeamKey key{*this, 0};
    key.send(call::History{.member = hosts[1].config.address});
    await([&] { return survey.has_value(); });
    input(1, hosts[1].process, [&](Node& node, Now now) {
        const auto client = std::make_shared<const Requester>(Requester{.remarks = {.given_as = "hidden"}});
        node.history_read(
            now, {Member{0}, survey.value()},
            {.records = {{.lock = "hidden", .client = client}, {.lock = "a/x", .client = client}}});
    });
    CHECK(std::get<call::Holds>(key.answer()).page.records.size() == 1);
    CHECK_FALSE(key.has_heard("hidden"));
}

TEST_CASE_METHOD(Teams, "prefixes: a break leaves what --at-least keeps of the job's other locks") {
    Client& job = add_client(1);
    job.ask(Compound{{.lock = "a/x", .at_least = 24h}, {"b/x", "c/x"}});
    await([&] { return job.holding(); });
    TeamKey key{*this, 0};
    const Token token = key.ask<call::Status>(call::Inspect{.lock = "a/x"}).claims.at(0).token.value();
    CHECK(key.ask<call::Value>(call::Break{.lock = "a/x", .token = token}).value == 1);
    job.release();
    holder(2, "a/x");
    holder(2, "c/x");
    CHECK(stays_out(waiter(2, "b/x")));
}

TEST_CASE_METHOD(Teams, "prefixes: a waiter hears of a deadlock, but of no other name in it") {
    const std::string middle = GENERATE("c/x", "hidden");
    const auto nest = [&](const std::string& outer, Token token, const std::string& inner) {
        return call::Acquire{.lock = inner, .remarks = {.within = std::vector{hold_id(outer, token)}}};
    };
    const Token first = holder(1, "a/1").token;
    const Token second = holder(1, "a/2").token;
    const Token third = holder(1, middle).token;
    add_client(1).ask(nest("a/2", second, middle));
    add_client(2).ask(nest(middle, third, "a/1"));
    TeamKey key{*this, 0};
    const std::string text = key.ask<call::Progress>(nest("a/1", first, "a/2")).text;
    CHECK(text.starts_with("deadlock: "));
    CHECK(key.has_heard(middle) == (middle == "c/x"));
}

TEST_CASE_METHOD(Teams, "a status has the list of clients of each member that is in touch") {
    const auto shown = [&](std::size_t member) {
        return call(0, call::Inspect{}).status.value().members.at(member).clients;
    };
    hosts[0].node->set_client_list({"0a"});
    hosts[1].node->set_client_list({"1b", true});
    CHECK(shown(0).value().fingerprint == "0a");
    run_for(lease / 2);
    CHECK((shown(1).value().fingerprint == "1b" && shown(1).value().stale));
    CHECK((shown(2).value().fingerprint == "none" && !shown(2).value().stale));
    crash(1);
    run_for(lease / 2);
    CHECK_FALSE(shown(1));
}

}  // namespace
}  // namespace raa::sim
