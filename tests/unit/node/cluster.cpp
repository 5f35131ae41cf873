#include "tests/unit/node/cluster.hpp"

#include <fmt/format.h>

#include <stdexcept>
#include <utility>

#include "common/clock/lamport.hpp"

namespace raa::test {
namespace {

int number(Incarnation node) {
    return raw(node.member);
}

std::string describe(int from, int to, const Payload& payload) {
    const auto* message = std::get_if<LockMessage>(&payload);
    return fmt::format("n{}->n{} {}", from, to, message != nullptr ? name_of(message->verb) : PeerHello::tag);
}

void append(std::string& list, const std::string& item) {
    list += (list.empty() ? "" : ", ") + item;
}

}  // namespace

class Cluster::Process final : public mutex::Context {
public:
    Process(Cluster& cluster, int node)
        : cluster_{cluster}, self_{static_cast<Member>(node), ++cluster.births_} {
        algorithm = mutex::make_algorithm(cluster.settings_, *this);
    }

    [[nodiscard]] Incarnation self() const override { return self_; }
    [[nodiscard]] const std::vector<Incarnation>& view() const override { return peers; }

    void send(Incarnation to, Verb verb, const LockRequest& about) override {
        if (to == self_) return own_messages.push_back({verb, about});
        ++cluster_.messages_;
        cluster_.post(number(self_), number(to), {clock.time(), LockMessage{verb, about}});
        if (verb == Verb::request) cluster_.said_ += fmt::format(" t={}", raw(about.stamp.time));
    }
    void permitted(const LockRequest& request) override { cluster_.enter(number(self_), request); }
    void refused(const LockRequest& /*request*/) override {
        cluster_.say(fmt::format("n{} is refused", number(self_)));
        append(cluster_.verdicts_, fmt::format("n{} is refused", number(self_)));
    }
    void answers(const LockRequest& /*request*/, std::string_view /*why*/) override {}
    void defers(const LockRequest& request, std::string_view /*why*/) override {
        cluster_.say(fmt::format("n{} defers n{}", number(self_), number(request.stamp.by)));
    }

    std::unique_ptr<mutex::MutexAlgorithm> algorithm;
    std::vector<Incarnation> peers;
    std::vector<LockRequest> open;
    std::deque<LockMessage> own_messages;
    LamportClock clock;
    bool alive = true;

private:
    Cluster& cluster_;
    Incarnation self_;
};

Cluster::Cluster(Algorithm algorithm, int size)
    : settings_{.size = static_cast<std::uint8_t>(size), .algorithm = algorithm} {
    for (int node = 0; node < size; ++node) processes_.push_back(std::make_unique<Process>(*this, node));
    for (const auto& one : processes_) {
        for (const auto& other : processes_) {
            if (other != one) one->peers.push_back(other->self());
        }
        one->algorithm->joined();
    }
}

Cluster::~Cluster() = default;

std::string Cluster::acquire(int node, const Options& options) {
    Process& it = process(node);
    it.open.push_back({options.lock, {it.clock.tick(), it.self()}, options.mode, options.trying});
    it.algorithm->request(it.open.back());
    return finish(node);
}

std::string Cluster::reenter(int node) {
    Process& it = process(node);
    const LockRequest request{Options{}.lock, {it.clock.tick(), it.self()}};
    if (!it.algorithm->reenter(request)) return "it must ask";
    it.open.push_back(request);
    enter(node, request);
    return finish(node);
}

std::string Cluster::release(int node, std::size_t nth) {
    Process& it = process(node);
    const LockRequest request = it.open.at(nth);
    const auto same = [&](const LockRequest& other) { return other.stamp == request.stamp; };
    std::erase_if(it.open, same);
    if (std::erase_if(inside_, same) != 0) it.clock.tick();
    it.algorithm->release(request);
    return finish(node);
}

void Cluster::enter(int node, const LockRequest& request) {
    for (const LockRequest& holder : inside_) {
        if (holder.lock != request.lock || (holder.mode == Mode::shared && request.mode == Mode::shared))
            continue;
        throw std::logic_error{fmt::format("mutual exclusion broken: n{} entered while n{} held", node,
                                           number(holder.stamp.by))};
    }
    inside_.push_back(request);
    entries_.push_back(request.stamp);
    say(fmt::format("n{} enters", node));
    append(verdicts_, fmt::format("n{} enters", node));
}

void Cluster::post(int from, int to, Post message) {
    say(describe(from, to, message.payload));
    if (process(to).alive) links_[{from, to}].push_back(std::move(message));
}

std::string Cluster::deliver(const std::string& message) {
    for (const auto& [ends, posts] : links_) {
        if (describe(ends.first, ends.second, posts.front().payload) == message)
            return deliver(ends.first, ends.second);
    }
    throw std::logic_error{fmt::format("{} is not first on its link; in flight: {}", message, in_flight())};
}

std::string Cluster::deliver(int from, int to) {
    std::deque<Post>& link = links_.at({from, to});
    const Post message = std::move(link.front());
    link.pop_front();
    if (link.empty()) links_.erase({from, to});

    Process& receiver = process(to);
    const Incarnation sender = process(from).self();
    receiver.clock.observe(message.timestamp);
    if (const auto* hello = std::get_if<PeerHello>(&message.payload)) {
        if (std::ranges::count(receiver.peers, sender) == 0) introduce(to, from);
        receiver.algorithm->peer_joined(sender, hello->holds);
    } else {
        receiver.algorithm->receive(sender, std::get<LockMessage>(message.payload));
    }
    return finish(to);
}

std::string Cluster::settle() {
    verdicts_.clear();
    for (int steps = 0; !links_.empty(); ++steps) {
        if (steps == 100'000) throw std::logic_error{"the messages never end"};
        deliver(links_.begin()->first.first, links_.begin()->first.second);
    }
    return verdicts_;
}

void Cluster::crash(int node) {
    process(node).alive = false;
    std::erase_if(links_,
                  [&](const auto& link) { return link.first.first == node || link.first.second == node; });
    std::erase_if(inside_, [&](const LockRequest& hold) { return number(hold.stamp.by) == node; });
}

std::string Cluster::drop(int at, int dead) {
    const Incarnation peer = process(dead).self();
    std::erase(process(at).peers, peer);
    process(at).algorithm->peer_left(peer);
    return finish(at);
}

void Cluster::restart(int node) {
    processes_.at(static_cast<std::size_t>(node)) = std::make_unique<Process>(*this, node);
}

void Cluster::introduce(int at, int peer) {
    process(at).peers.push_back(process(peer).self());
    post(at, peer, {process(at).clock.time(), PeerHello{process(at).algorithm->holds()}});
}

std::string Cluster::add(int at, int peer) {
    introduce(at, peer);
    return finish(at);
}

std::string Cluster::join(int node) {
    process(node).algorithm->joined();
    return finish(node);
}

void Cluster::say(const std::string& text) {
    append(said_, text);
}

// A node's messages to itself arrive within the same step.
std::string Cluster::finish(int node) {
    Process& it = process(node);
    for (; !it.own_messages.empty(); it.own_messages.pop_front())
        it.algorithm->receive(it.self(), it.own_messages.front());
    return std::exchange(said_, {});
}

std::string Cluster::in_flight() const {
    std::string list;
    for (const auto& [ends, posts] : links_) {
        for (const Post& message : posts) append(list, describe(ends.first, ends.second, message.payload));
    }
    return list;
}

bool Cluster::holds(int node) const {
    return std::ranges::any_of(inside_,
                               [&](const LockRequest& hold) { return number(hold.stamp.by) == node; });
}

std::size_t Cluster::remembered() const {
    std::size_t total = 0;
    for (const auto& each : processes_) total += each->alive ? each->algorithm->remembered().size() : 0;
    return total;
}

}  // namespace raa::test
