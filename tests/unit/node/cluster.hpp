// Algorithms on perfect links, where nothing moves until a test delivers it. Each action returns what it
// caused, as text, and throws if two conflicting requests hold.
#pragma once

#include <deque>
#include <map>
#include <string>

#include "node/core/mutex/algorithm.hpp"

namespace raa::test {

struct Options {
    std::string lock = "a";
    Mode mode = Mode::exclusive;
    bool trying = false;
};
inline const Options to_share{.mode = Mode::shared};
inline const Options to_try{.trying = true};

class Cluster {
public:
    Cluster(Algorithm algorithm, int size);
    Cluster(const Cluster&) = delete;
    Cluster& operator=(const Cluster&) = delete;
    ~Cluster();

    std::string acquire(int node, const Options& options = {});
    std::string reenter(int node);                       // by retention, if the algorithm allows it
    std::string release(int node, std::size_t nth = 0);  // of its open requests, oldest first

    std::string deliver(const std::string& message);  // "n1->n0 REQUEST", which must be first on its link
    std::string deliver(int from, int to);
    std::string settle();  // delivers everything; returns only who entered or was refused

    void crash(int node);
    std::string drop(int at, int dead);
    void restart(int node);  // a new incarnation, with an empty view, not yet joined
    std::string add(int at, int peer);
    std::string join(int node);

    [[nodiscard]] std::string in_flight() const;
    [[nodiscard]] bool in_flight(int from, int to) const { return links_.contains({from, to}); }
    [[nodiscard]] bool holds(int node) const;
    [[nodiscard]] std::size_t messages() const { return messages_; }
    [[nodiscard]] std::size_t remembered() const;
    [[nodiscard]] const std::vector<Stamp>& entries() const { return entries_; }

private:
    class Process;
    struct Post {
        LamportTime timestamp{};
        Payload payload;
    };

    Process& process(int node) { return *processes_.at(static_cast<std::size_t>(node)); }
    void post(int from, int to, Post message);
    void introduce(int at, int peer);
    void enter(int node, const LockRequest& request);
    void say(const std::string& text);
    std::string finish(int node);

    Settings settings_;
    std::vector<std::unique_ptr<Process>> processes_;
    std::map<std::pair<int, int>, std::deque<Post>> links_;  // none is empty
    std::vector<LockRequest> inside_;
    std::vector<Stamp> entries_;
    std::string said_;
    std::string verdicts_;
    std::size_t messages_ = 0;
    std::uint64_t births_ = 0;
};

}  // namespace raa::test
