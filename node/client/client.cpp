// raa::Client and raa::Eventcount.
#include <algorithm>
#include <fstream>

#include "common/clock/host.hpp"
#include "common/error.hpp"
#include "common/text/text.hpp"
#include "node/client/bridge.hpp"
#include "node/client/client_parts.hpp"
#include "node/client/program_name.hpp"

namespace raa {
namespace {

// The commands' failures become the library's exceptions.
template <class Action>
auto translated(const Action& action) {
    try {
        return action();
    } catch (const Failure& failure) {
        if (failure.code() == ExitCode::usage || failure.code() == ExitCode::damaged)
            throw std::invalid_argument{failure.what()};
        if (failure.code() == ExitCode::denied) throw Denied{failure.what()};
        throw Unavailable{failure.what()};
    }
}

// A program that sets its title may have put its whole command line into the first word.
std::string own_name() {
    std::string first_word;
    std::getline(std::ifstream{"/proc/self/cmdline"}, first_word, '\0');
    return program_name(first_word);
}

}  // namespace

std::string checked_name(std::string name, std::string_view what) {
    translated([&] { check_name(name, what); });
    return name;
}

CallbackThread::~CallbackThread() {
    if (!thread_.joinable()) return;
    {
        const std::lock_guard guard{queue_->mutex};
        queue_->closing = true;
    }
    queue_->changed.notify_one();
    if (thread_.get_id() == std::this_thread::get_id()) {
        thread_.detach();
    } else {
        thread_.join();
    }
}

void CallbackThread::start() {
    const std::lock_guard starting{queue_->mutex};
    if (thread_.joinable()) return;
    thread_ = start_quiet_thread([queue = queue_] {
        while (true) {
            std::unique_lock guard{queue->mutex};
            queue->changed.wait(guard, [&] { return queue->closing || !queue->callbacks.empty(); });
            if (queue->closing) return;
            const std::function<void()> callback = std::move(queue->callbacks.front());
            queue->callbacks.pop_front();
            guard.unlock();
            callback();
        }
    });
}

void CallbackThread::post(std::function<void()> callback) {
    const std::lock_guard guard{queue_->mutex};
    if (!thread_.joinable()) return;
    queue_->callbacks.push_back(std::move(callback));
    queue_->changed.notify_one();
}

Client::Parts::Parts(Destination node) : channel{std::move(node), own_name()} {}

std::shared_ptr<Client::Parts> Client::Parts::make(std::optional<std::string> node,
                                                   const std::optional<std::string>& key_file) {
    const auto destroy = [](const Parts* parts) {
        const Uncancellable destroying;
        if (!parts->channel.inherited()) delete parts;
    };
    const Uncancellable making;
    const Destination destination =
        translated([&] { return destination_of(std::move(node), key_file, make_bridge); });
    std::shared_ptr<Parts> parts{translated([&] { return new Parts{destination}; }), destroy};
    if (std::holds_alternative<RemoteNodes>(destination)) {
        SharedChannel::Guard guard = parts->begin();
        parts->call(guard,
                    call::Renew{});  // so that a wrong key or address fails here, as a missing node does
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
    if (failed == nullptr || failed->error == call::Error::busy) return answer;
    if (failed->error == call::Error::invalid) throw std::invalid_argument{failed->text};
    if (failed->error == call::Error::denied) throw Denied{failed->text};
    if (failed->error == call::Error::value_lost) throw ValueLost{failed->text};
    throw Unavailable{failed->text};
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
    throw Unavailable{std::get<call::Failed>(answer.what).text};
}

Client::Client() : parts_{Parts::make(std::nullopt)} {}

Client::Client(const std::string& node) : parts_{Parts::make(node)} {}

Client::Client(const std::string& nodes, const std::string& key_file)
    : parts_{Parts::make(nodes, key_file.empty() ? std::nullopt : std::optional{key_file})} {}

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
