// POST /v1/acquire, /v1/renew and /v1/release.
#include <fmt/format.h>

#include "node/http/calls.hpp"
#include "node/http/fields.hpp"

namespace raa::http {
namespace {

using call::DurableOperation;
using std::chrono::milliseconds;

constexpr std::int64_t longest_ms = call::Durable::longest_ttl / milliseconds{1};

class HoldExchange final : public Exchange {
public:
    explicit HoldExchange(const call::Durable& asked)
        : Exchange{asked.operation == DurableOperation::acquire ? Kind::wait : Kind::change}, asked_{asked} {
        ask(asked);
    }

private:
    // The span is not stretched by the time in the queue. So it is safe to count it from the sending, and
    // nearly right if somebody counts it from the answer.
    void on_stored(const call::Stored& hold) override {
        Json body{{"token", std::to_string(raw(hold.token))},
                  {"owner", hold.owner},
                  {"valid_for_ms", hold.span ? Json(*hold.span / milliseconds{1}) : Json()}};
        if (hold.slot) body["slot"] = *hold.slot;
        answer({.body = line_of(body)});
    }

    void on_value(std::int64_t released) override {
        if (released != 0) return answer({.body = line_of(Json::object())});
        on_problem({Code::gone,
                    fmt::format("{} has no hold with that token; it has expired, or been released or broken",
                                quote(asked_.lock))});
    }

    void on_problem(const Problem& problem) override {
        // A wait may also run out because a member has just gone silent. A try tells the two apart.
        if (problem.code == Code::busy && std::exchange(asked_.wait, Duration::zero()) != Duration::zero())
            return ask(asked_);
        // To its holder, a broken hold is as good as gone.
        const bool gone = problem.code == Code::broken && kind() == Kind::change;
        Exchange::on_problem({gone ? Code::gone : problem.code, problem.detail});
    }

    call::Durable asked_;
};

}  // namespace

std::unique_ptr<Exchange> acquire(const Request& request, const std::string& new_owner) {
    const Fields fields = Fields::of_body(request);
    fields.allow_only({"lock", "ttl_ms", "owner", "wait_ms", "shared", "limit", "label"});
    call::Durable asked{.lock = fields.required_name("lock"),
                        .owner = fields.name("owner").value_or(new_owner),
                        .wait = milliseconds{fields.number("wait_ms", 0, longest_ms).value_or(0)},
                        .remarks = {.label = fields.text("label")}};
    fields.require("ttl_ms",
                   "give the milliseconds after which a forgotten hold ends, or null for one that only a "
                   "release may end");
    if (const std::optional<std::int64_t> ttl = fields.number("ttl_ms", 1, longest_ms))
        asked.ttl = milliseconds{*ttl};
    if (fields.flag("shared")) asked.mode = Mode::shared;
    if (const std::optional<std::int64_t> limit = fields.number("limit", 1, limits::slots))
        asked.remarks.limit = static_cast<std::uint8_t>(*limit);
    if (asked.mode && asked.remarks.limit) {
        throw Problem{
            Code::invalid,
            "'limit' already lets several in, and 'shared' would let in any number; give one of them"};
    }
    if (asked.remarks.label && asked.remarks.label->size() > limits::label_bytes)
        throw Problem{Code::invalid,
                      fmt::format("'label' has at most {} bytes; shorten it", limits::label_bytes)};
    return std::make_unique<HoldExchange>(asked);
}

// With no wait, a node that is out of touch says so at once, and the caller has time to ask another.
std::unique_ptr<Exchange> renew_or_release(const Request& request, DurableOperation operation) {
    const Fields fields = Fields::of_body(request);
    fields.allow_only({"lock", "token"});
    return std::make_unique<HoldExchange>(call::Durable{.operation = operation,
                                                        .lock = fields.required_name("lock"),
                                                        .token = fields.token(),
                                                        .wait = Duration::zero()});
}

}  // namespace raa::http
