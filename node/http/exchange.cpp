#include "node/http/exchange.hpp"

namespace raa::http {

Exchange::Exchange(Kind kind, std::string program) : kind_{kind} {
    calls_.emplace_back(call::Hello{.command = std::move(program)});
}

bool Exchange::heeds(const call::Reply& reply) {
    return std::visit(
        Overloaded{
            [](const OneOf<call::Stored, call::Value, call::Failed, call::Status> auto&) { return true; },
            [](const call::Directory& directory) { return directory.leave; },
            [](const auto& /*about the connection*/) { return false; }},
        reply);
}

void Exchange::hear(call::Reply reply) {
    if (ended_ || !heeds(reply)) return;
    std::visit(
        Overloaded{[&](const call::Stored& hold) { on_stored(hold); },
                   [&](const call::Value& value) { on_value(value.value); },
                   [&](const call::Failed& failed) { on_problem(problem_of(failed)); },
                   [&](call::Status& status) {
                       // Its empty list of locks would not mean that they are free.
                       status.readiness == Readiness::ready
                           ? on_status(std::move(status))
                           : on_problem({Code::unavailable, printable(status.summary)});
                   },
                   [&](const call::Directory& /*that says to leave*/) {
                       if (kind_ != Kind::wait) return;
                       fail({Code::unavailable,
                             "this node is starting, draining, stopping or out of touch with its group; "
                             "ask another"});
                   },
                   [](const auto& /*not heeded*/) {}},
        reply);
}

// The node passes over a remote waiter that has gone silent, and answers with its advice to leave, if any.
void Exchange::keep_alive() {
    if (kind_ == Kind::wait && !ended_) calls_.emplace_back(call::Renew{.id = ++last_id_});
}

void Exchange::hang_up() {
    if (open_call_ != 0)
        calls_.emplace_back(call::Release{.id = std::exchange(open_call_, 0), .unused = true});
}

void Exchange::fail(const Problem& problem) {
    if (ended_) return;
    if (kind_ == Kind::wait) hang_up();
    on_problem(problem);
}

void Exchange::answer(Response response) {
    ended_ = !response.streams;
    response_ = std::move(response);
}

}  // namespace raa::http
