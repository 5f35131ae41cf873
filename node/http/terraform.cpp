// LOCK and UNLOCK, as the HTTP backend of Terraform and OpenTofu sends them. A run's lock is a durable hold
// with no TTL, since Terraform renews nothing. Its owner is the run's lock ID behind a prefix, so that
// force-unlock cannot end another program's hold.
#include <fmt/format.h>

#include "common/text/date.hpp"
#include "node/http/calls.hpp"
#include "node/http/fields.hpp"

namespace raa::http {
namespace {

using call::DurableOperation;

constexpr std::string_view program = "terraform";
constexpr std::string_view owner_prefix = "terraform:";
constexpr unsigned locked = 423;

bool is_terraforms(const Claim& claim) {
    return claim.durable && claim.durable->owner.starts_with(owner_prefix);
}

std::string owner_of(const Fields& info) {
    return std::string{owner_prefix} + info.required_name("ID");
}

// "OperationTypeApply 1.8.0 by ann@web1". People read it in `raa status`, and info_of takes it apart again.
std::string label_of(const Fields& info) {
    const auto word = [&](std::string_view key) {
        const std::string text = info.text(key).value_or("");
        return clip(text.substr(0, text.find(' ')), 32);
    };
    return clip(fmt::format("{} {} by {}", word("Operation"), word("Version"), info.text("Who").value_or("")),
                limits::label_bytes);
}

// Terraform shows these fields to whoever it keeps out.
Json info_of(const Claim& holder, WallTime now) {
    const Requester& client = *holder.client;
    const std::string label = client.remarks.label.value_or("");
    Json info{
        {"ID", is_terraforms(holder) ? holder.durable->owner.substr(owner_prefix.size()) : "not Terraform's"},
        {"Operation", client.command},
        {"Info", label},
        {"Who", client.user + '@' + client.host},
        {"Version", ""},
        {"Created", utc_date(now - holder.age)},
        {"Path", holder.lock}};
    const std::size_t space = label.find(' ');
    const std::size_t by = label.find(" by ", space + 1);
    if (is_terraforms(holder) && by != std::string::npos) {
        info.update({{"Operation", label.substr(0, space)},
                     {"Version", label.substr(space + 1, by - space - 1)},
                     {"Who", label.substr(by + 4)},
                     {"Info", ""}});
    }
    // Terraform prints them as they are.
    for (Json& field : info) field = printable(field.get<std::string>());
    return info;
}

const Claim* holder_in(const call::Status& status) {
    const auto found =
        std::ranges::find_if(status.claims, [](const Claim& it) { return it.token.has_value(); });
    return found == status.claims.end() ? nullptr : &*found;
}

class LockExchange final : public Exchange {
public:
    explicit LockExchange(const call::Durable& asked)
        : Exchange{Kind::wait, std::string{program}}, asked_{asked} {
        ask(asked);
    }

private:
    void on_stored(const call::Stored& /*hold*/) override { answer({.body = line_of(Json::object())}); }

    void on_problem(const Problem& problem) override {
        if (problem.code != Code::busy) return Exchange::on_problem(problem);
        ask(call::Inspect{.lock = asked_.lock});
    }

    // What kept it out may have been an earlier attempt of the same run.
    void on_status(call::Status&& status) override {
        const Claim* holder = holder_in(status);
        if (holder != nullptr && (!holder->durable || holder->durable->owner != asked_.owner))
            return answer({locked, line_of(info_of(*holder, status.time))});
        if (--tries_left_ > 0) return ask(asked_);
        Exchange::on_problem({Code::unavailable, "the lock is just changing hands; ask again"});
    }

    call::Durable asked_;
    int tries_left_ = 5;
};

// It finds the hold's token, and releases that. If it finds no hold to release, the answer depends on whether
// somebody else has one: an UNLOCK may be repeated, but one with a wrong ID must not seem to have worked.
class UnlockExchange final : public Exchange {
public:
    // Terraform's force-unlock may send no ID, and means whichever run has the lock. Arriving late, it could
    // end the next run's hold. So it is given up with its caller, like a wait, and it spares a young hold. It
    // begins with a look-up too, which brings this node's copy of the holds up to date.
    UnlockExchange(std::string lock, const std::optional<std::string>& owner)
        : Exchange{owner ? Kind::change : Kind::wait, std::string{program}},
          lock_{std::move(lock)},
          forces_{!owner} {
        release({.owner = owner.value_or(std::string{owner_prefix})});
    }

private:
    void release(call::Durable asked) {
        asked.operation = DurableOperation::release;
        asked.lock = lock_;
        asked.wait = Duration::zero();
        ask(std::move(asked));
    }

    void on_stored(const call::Stored& hold) override { release({.token = hold.token}); }

    void on_value(std::int64_t released) override {
        released != 0 ? answer({.body = line_of(Json::object())}) : ask(call::Inspect{.lock = lock_});
    }

    void on_status(call::Status&& status) override {
        const Claim* holder = holder_in(status);
        if (holder == nullptr) return answer({.body = line_of(Json::object())});
        if (std::exchange(forces_, false) && is_terraforms(*holder) &&
            holder->age >= 3 * status.settings.lease)
            return release({.token = holder->token});
        answer({locked, line_of(info_of(*holder, status.time))});
    }

    std::string lock_;
    bool forces_;
};

}  // namespace

std::unique_ptr<Exchange> terraform_lock(const Request& request, const std::string& lock) {
    const Fields info = Fields::of_body(request);
    return std::make_unique<LockExchange>(call::Durable{.lock = lock,
                                                        .owner = owner_of(info),
                                                        .wait = Duration::zero(),
                                                        .remarks = {.label = label_of(info)}});
}

std::unique_ptr<Exchange> terraform_unlock(const Request& request, const std::string& lock) {
    return std::make_unique<UnlockExchange>(
        lock, request.body.empty() ? std::nullopt : std::optional{owner_of(Fields::of_body(request))});
}

}  // namespace raa::http
