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
                              tallies_[stamp] = {};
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

void Replies::end(Incarnation by, const event::Subject& subject) {
    if (const auto stamp = stamps_.extract({by, subject.request})) tallies_.erase(stamp.mapped());
}

void Replies::forget(Incarnation who) {
    std::erase_if(stamps_, [&](const auto& it) { return it.second.by == who; });
    std::erase_if(tallies_, [&](const auto& it) { return it.first.by == who; });
}

}  // namespace raa
