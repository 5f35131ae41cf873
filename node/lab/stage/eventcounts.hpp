// Eventcounts (Reed and Kanodia, 1979) as messages. As on real nodes, one node keeps each count on its disk,
// and the others ask it. Here that is always the first node.
#pragma once

#include <map>
#include <set>

#include "node/lab/stage/narrator.hpp"

namespace raa::lab {

class Eventcounts {
public:
    static constexpr Member keeper{0};

    struct Outcome {
        std::vector<std::string> sentences;
        std::string label;
        std::vector<std::pair<Incarnation, CountMessage>> sends;
    };

    explicit Eventcounts(const Setup& setup) : words_{setup} {}

    Outcome call(Incarnation caller, Incarnation kept_by, CountMessage question);
    Outcome receive(Incarnation at, Incarnation from, const CountMessage& message);
    void crash(Member node);

    void check_used(const std::string& count) const;  // throws, so that a mistyped name does not count as 0
    [[nodiscard]] std::uint64_t value(const std::string& count) const;
    [[nodiscard]] std::uint64_t known_to(Member node, const std::string& count) const;  // it is at least this
    void add_to_status(Member node, Trace::Status& status) const;

private:
    struct Call {
        Incarnation caller;
        CountMessage question;
        bool parked{};  // an AWAIT that the keeper has received
    };

    void serve(Incarnation at, const Call& call, Outcome& outcome);
    void answer(Incarnation at, const Call& call, Outcome& outcome);
    void learn(Incarnation at, const CountMessage& told, Outcome& outcome);

    Narrator words_;
    std::set<std::string> used_;
    std::map<std::string, std::uint64_t> values_;
    std::map<std::pair<Member, std::string>, std::uint64_t> known_;
    std::map<std::size_t, Call> calls_;  // that have had no answer, by number
    std::size_t last_call_{};
};

}  // namespace raa::lab
