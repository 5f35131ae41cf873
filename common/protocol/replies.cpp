#include "common/protocol/replies.hpp"

#include <fmt/format.h>

#include "common/limits.hpp"

namespace raa {

std::optional<std::string> Replies::note(const Event& event) {
    std::optional<std::string> count;
    std::visit(Overloaded{[&](const event::Request& it) {
                              end(event.by, it.subject);
                              if (stamps_.size() > limits::requests_per_node)
                                  *this = {};  // their ends were missed
                              const Stamp stamp{event.lamport, event.by};
                              stamps_[{event.by, it.subject.request}] = stamp;
                              tallies_[stamp] = {.exclusive = it.subject.mode == Mode::exclusive};
                          },
                          [&](const event::Send& it) {
                              Tally* tally = tally_of(event, it);
                              if (tally == nullptr) return;
                              if (says(it, Verb::request, Verb::reclaim)) tally->asked.insert(it.peer);
                              if (says(it, Verb::relinquish)) tally->agreed.erase(it.peer);
                          },
                          [&](const event::Receive& it) {
                              Tally* tally =
                                  says(it, Verb::reply, Verb::vote) ? tally_of(event, it) : nullptr;
                              if (tally == nullptr || !tally->asked.contains(it.peer)) return;
                              tally->agreed.insert(it.peer);
                              count = fmt::format("{} of {}", tally->agreed.size(), tally->asked.size());
                              if (says(it, Verb::vote) && tally->lacks_own_vote)
                                  *count += ", but not its own vote";
                          },
                          [&](const event::Decide& it) {
                              if (takes_back_own_vote(event.by, it))
                                  count = "it took the vote back from its own request";
                          },
                          [&](const event::Enter& it) { end(event.by, it.subject); },
                          [&](const event::Exit& it) { end(event.by, it.subject); },
                          [&](const event::Withdraw& it) { end(event.by, it.subject); },
                          [&](const event::Drop& it) {
                              forget(it.peer);
                              for (auto& [stamp, tally] : tallies_) {
                                  if (stamp.by != event.by) continue;
                                  tally.asked.erase(it.peer);
                                  tally.agreed.erase(it.peer);
                              }
                          },
                          [](const auto&) {}},
               event.what);
    return count;
}

Replies::Tally* Replies::tally_of(const Event& event, const event::Passage& message) {
    const auto found = message.stamp ? tallies_.find({*message.stamp, event.by}) : tallies_.end();
    return found == tallies_.end() ? nullptr : &found->second;
}

// A vote for an exclusive request is the only one, so whoever gets the next has got that one.
bool Replies::takes_back_own_vote(Incarnation by, const event::Decide& decision) {
    bool taken = false;
    if (const auto given = decision.deferred ? own_votes_.end() : own_votes_.find({by, decision.lock});
        given != own_votes_.end()) {
        taken = true;
        if (const auto loser = tallies_.find(given->second); loser != tallies_.end())
            loser->second.lacks_own_vote = true;
        own_votes_.erase(given);
    }
    if (const auto own = tallies_.find(decision.stamp); decision.stamp.by == by && own != tallies_.end()) {
        own->second.lacks_own_vote = decision.deferred;
        if (!decision.deferred && own->second.exclusive) own_votes_[{by, decision.lock}] = decision.stamp;
    }
    return taken;
}

void Replies::end(Incarnation by, const event::Subject& subject) {
    const auto stamp = stamps_.extract({by, subject.request});
    if (!stamp) return;
    tallies_.erase(stamp.mapped());
    std::erase_if(own_votes_, [&](const auto& it) { return it.second == stamp.mapped(); });
}

void Replies::forget(Incarnation who) {
    std::erase_if(stamps_, [&](const auto& it) { return it.second.by == who; });
    std::erase_if(tallies_, [&](const auto& it) { return it.first.by == who; });
    std::erase_if(own_votes_, [&](const auto& it) { return it.second.by == who; });
}

}  // namespace raa
