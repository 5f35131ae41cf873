// raa::Client, raa::Eventcount, and the rest of client_parts.hpp.
#include <fstream>

#include "common/clock/host.hpp"
#include "common/text/text.hpp"
#include "node/client/bridge.hpp"
#include "node/client/client_parts.hpp"
#include "node/client/program_name.hpp"

namespace raa {
namespace {

// A program that sets its title may have put its whole command line into the first word.
std::string own_name() {
    std::string first_word;
    std::getline(std::ifstream{"/proc/self/cmdline"}, first_word, '\0');
    return program_name(first_word);
}

std::optional<std::string> unless_empty(const std::string& text) {
    return text.empty() ? std::nullopt : std::optional{text};
}

}  // namespace

void throw_exception(const call::Failed& failed) {
    switch (forms_of(failed.error).thrown) {
    case Thrown::denied:
        throw Denied{failed.text};
    case Thrown::value_lost:
        throw ValueLost{failed.text};
    case Thrown::invalid_argument:
        throw std::invalid_argument{failed.text};
    default:
        throw Unavailable{failed.text};
    }
}

std::string checked_name(std::string name, std::string_view what) {
    translated([&] { check_name(name, what); });
    return name;
}

std::uint8_t checked_limit(int limit) {
    if (limit < 1 || limit > int{limits::slots})
        throw std::invalid_argument{"a semaphore's limit is from 1 to " + std::to_string(limits::slots)};
    return static_cast<std::uint8_t>(limit);
}

std::optional<std::string> checked_label(std::string label) {
    if (label.size() > limits::label_bytes || !is_utf8(label))
        throw std::invalid_argument{"a label is UTF-8 text of at most " +
                                    std::to_string(limits::label_bytes) + " bytes"};
    return label.empty() ? std::nullopt : std::optional{std::move(label)};
}

Client::Parts::Parts(Destination node, std::optional<Duration> lease)
    : channel{std::move(node), own_name(), lease} {}

std::shared_ptr<Client::Parts> Client::Parts::make(std::optional<std::string> node,
                                                   const std::optional<std::string>& key_file,
                                                   std::optional<Timeout> lease) {
    const auto destroy = [](const Parts* parts) {
        const Uncancellable destroying;
        if (!parts->channel.inherited()) delete parts;
    };
    const Uncancellable making;
    const auto checked = lease ? std::optional{checked_lease(lease->get())} : std::nullopt;
    const Destination destination = destination_of(std::move(node), key_file, make_bridge);
    std::shared_ptr<Parts> parts{new Parts{destination, checked}, destroy};
    if (std::holds_alternative<RemoteNodes>(destination)) {
        // Ask for a sign of life, so that a wrong key or address fails here, as a missing local node does.
        SharedChannel::Guard guard = parts->channel.guard();
        expect<call::Value>(parts->channel.call(guard, call::Renew{}));
    }
    return parts;
}

SharedChannel::Guard Client::Parts::begin() {
    if (channel.inherited())
        throw Unavailable{"a Client does not survive fork(); make a new one in the child"};
    return channel.guard();
}

Notice Client::Parts::call(SharedChannel::Guard& guard, Session::Question question) {
    Notice answer = translated([&] { return channel.call(guard, std::move(question)); });
    const auto* failed = std::get_if<call::Failed>(&answer.what);
    if (failed != nullptr && failed->error != call::Error::busy) throw_exception(*failed);
    return answer;
}

std::optional<std::int64_t> Client::Parts::count(call::Count question, std::optional<Timeout> timeout) {
    if (timeout) question.wait = timeout->get();
    SharedChannel::Guard guard = begin();
    if (question.operation == call::Operation::advance) {
        // An owner remembers only a caller's latest advance, so two that are open need two callers.
        if (idle_callers.empty()) idle_callers.push_back(new_caller());
        question.advance = idle_callers.back();
        idle_callers.pop_back();
        ++question.advance->number;
        question.advance->began = host_now().wall;
    }
    const Notice answer = call(guard, question);
    if (const auto* value = std::get_if<call::Value>(&answer.what)) {
        // After a failure the advance may still be on its way, so that caller is not used again.
        if (question.advance) idle_callers.push_back(*question.advance);
        return value->value;
    }
    if (question.operation == call::Operation::await) return std::nullopt;
    throw_exception(std::get<call::Failed>(answer.what));
}

Client::Client() : parts_{translated([] { return Parts::make(std::nullopt); })} {}

Client::Client(const std::string& node) : Client{node, ""} {}

Client::Client(const std::string& nodes, const std::string& key_file)
    : parts_{translated([&] { return Parts::make(nodes, unless_empty(key_file)); })} {}

Client::Client(const std::string& nodes, const std::string& key_file, Timeout lease)
    : parts_{translated([&] { return Parts::make(unless_empty(nodes), unless_empty(key_file), lease); })} {}

Eventcount::Eventcount(const Client& client, std::string name)
    : client_{client.parts_}, name_{checked_name(std::move(name), "an eventcount's name")} {}

std::int64_t Eventcount::advance(std::optional<Timeout> timeout) {
    return client_->count({.operation = call::Operation::advance, .name = name_}, timeout).value();
}

std::int64_t Eventcount::read(std::optional<Timeout> timeout) {
    return client_->count({.operation = call::Operation::read, .name = name_}, timeout).value();
}

std::int64_t Eventcount::await(std::int64_t value) {
    return client_->count({.operation = call::Operation::await, .name = name_, .value = value}, {}).value();
}

std::optional<std::int64_t> Eventcount::await_for(std::int64_t value, Timeout timeout) {
    return client_->count({.operation = call::Operation::await, .name = name_, .value = value}, timeout);
}

}  // namespace raa
