// Following the nodes. members.cpp and catch_up.cpp have the rest of LiveFeed.
#include "monitor/feed/live.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <thread>

#include "common/clock/host.hpp"
#include "common/text/text.hpp"

namespace raa::monitor {
namespace {

using namespace std::chrono_literals;

constexpr Duration longest_turn = 250ms;
// Under load, waking for every publication would cost more than checking it.
constexpr Duration batching_pause = 10ms;
// Every member must answer within this time of the first, or else the monitor has a blind spot.
constexpr Duration time_to_find_all = 3s;

net::Secrets secrets_in(const LiveFeed::Config& config) {
    const auto* file = std::get_if<net::ClientKeyFile>(&config.secrets);
    return file != nullptr ? net::secrets_of(file->key()) : std::get<net::Secrets>(config.secrets);
}

}  // namespace

LiveFeed::LiveFeed(Config config, Checker& checker)
    : config_{std::move(config)},
      checker_{&checker},
      network_{secrets_in(config_)},
      host_time_{host_instant()} {
    for (const Address& seed : config_.seeds) nodes_.push_back({{network_, seed, config_.trace, now_}, true});
}

void LiveFeed::wait(Duration longest, int also) const {
    if (hurry_) return;
    if (busy_) std::this_thread::sleep_for(batching_pause);
    std::vector<pollfd> descriptors{{also, POLLIN, 0}, {resolver_.descriptor(), POLLIN, 0}};
    for (const Node& node : nodes_) node.contact.add_descriptors(descriptors);
    if (!wants_.empty()) longest = std::min<Duration>(longest, 20ms);
    const auto timeout = std::chrono::ceil<std::chrono::milliseconds>(std::max<Duration>(longest, 0s));
    ::poll(descriptors.data(), descriptors.size(), static_cast<int>(timeout.count()));
}

// A monitor that was stopped must not take its own pause for the silence of every node.
void LiveFeed::advance_clock() {
    const Instant before = std::exchange(host_time_, host_instant());
    now_ += std::min(host_time_ - before, longest_turn);
}

void LiveFeed::turn() {
    advance_clock();
    hurry_ = busy_ = false;
    for (const net::Resolution& resolution : resolver_.take()) {
        if (auto* file = std::get_if<net::ClientKeyFile>(&config_.secrets); file && file->read_again())
            network_.dial_with(secrets_in(config_));
        for (Node& node : nodes_) {
            if (node.contact.address() != resolution.address) continue;
            if (resolution.endpoints.empty()) complain(node, printable(resolution.error));
            node.contact.dial(resolution, now_);
        }
    }
    for (Node& node : nodes_) dial(node);
    fill_holes();
    for (Node& node : nodes_) receive(node);
    if (hurry_) match_members();
    look_for_blind_spots(false);

    if (!reached_ && now_ > Instant{1s} && !std::exchange(said_waiting_, true)) {
        config_.notify(fmt::format("waiting for a node at {}", config_.seeds.front().text()));
    }
}

void LiveFeed::dial(Node& node) {
    if (node.contact.wants_dialling(now_)) resolver_.ask(node.contact.address());
    // A node that sends no heartbeats is forming, or has restarted with another events port, or that port is
    // closed to us.
    const bool unsure =
        !node.heartbeat || now_ - node.heartbeat_at > 3 * heartbeat_interval || !node.undescribed.empty();
    // A busy node is always behind, so a doubt about its list of members cannot wait until it is not.
    if (node.contact.may_describe(now_) && ((unsure && !node.behind) || list_in_doubt(node)))
        node.contact.describe(node.next_page(), now_);
}

std::uint64_t LiveFeed::Node::next_page() const {
    if (heartbeat || from_start) return std::numeric_limits<std::uint64_t>::max();
    return partial ? partial->open.back()->seq : 0;
}

void LiveFeed::receive(Node& node) {
    const Contact::Arrivals arrivals = node.contact.receive(now_);
    node.behind = arrivals.more;
    busy_ = busy_ || !arrivals.publications.empty();
    // An answer leads to calls on sockets, after which they must be read again.
    hurry_ = hurry_ || arrivals.more || !arrivals.answers.empty();
    for (const Publication& publication : arrivals.publications)
        std::visit([&](const auto& it) { take(node, it); }, publication);
    for (const Answer& answer : arrivals.answers) std::visit([&](const auto& it) { take(node, it); }, answer);

    if (arrivals.junk) complain(node, "its message cannot be read: " + *arrivals.junk);
    if (const std::optional<net::Handshake>& refusal = arrivals.refusal)
        note_refusal(node, std::string{net::explain(*refusal)}, net::about_secret(*refusal));
}

void LiveFeed::take(Node& node, const Refusal& refusal) {
    note_refusal(node, printable(refusal.text), true);
}

void LiveFeed::note_refusal(Node& node, const std::string& reason, bool locked_out) {
    node.locked_out = locked_out;
    if (!reached_ && node.locked_out) {
        throw Failure{ExitCode::denied,
                      fmt::format("cannot talk to {}: {}", node.contact.address().text(), reason)};
    }
    complain(node, reason);
}

void LiveFeed::complain(Node& node, const std::string& trouble) {
    if (std::exchange(node.trouble, trouble) == trouble) return;
    config_.notify(fmt::format("cannot watch {}: {}", node.contact.address().text(), trouble));
}

Failure LiveFeed::why_unreached() const {
    std::vector<std::string> addresses;
    std::string advice = "start one there, or give the address of one that runs";
    for (const Node& node : nodes_) {
        addresses.push_back(node.contact.address().text());
        if (node.contact.connected()) {
            advice = "it accepts connections, so it is frozen or overloaded; see its log";
        }
        if (!node.trouble.empty()) advice = node.trouble;
    }
    return {ExitCode::unavailable,
            fmt::format("no node answered at {}; {}", fmt::join(addresses, ", "), advice)};
}

void LiveFeed::see(const EventPtr& event) {
    const auto* drop = std::get_if<event::Drop>(&event->what);
    if (is<event::Bye>(*event) || (drop != nullptr && drop->bye)) {
        const Incarnation who = drop != nullptr ? drop->peer : event->by;
        if (Node* node = node_of(who.member)) node->left = who;
    }
    if (is<event::LeaseExpired, event::Bye>(*event)) hear_again(event->by);
    checker_->see(event);
}

void LiveFeed::take(Node& node, const Batch& batch) {
    for (const EventPtr& event : batch.events) {
        if (node.heartbeat && event->by == node.heartbeat->by) {
            node.streamed = event->seq;
            see(event);
            // Ask at once about an unknown member: if it replaces this node, the node will soon be gone.
            const auto* add = std::get_if<event::Add>(&event->what);
            const Group& group = checker_->group();
            if (add != nullptr && (!group.has_seat(add->peer.member) || group.removed(add->peer.member))) {
                node.contact.describe(node.next_page(), now_);
                hurry_ = true;
            }
        } else if (node.undescribed.size() < limits::history_events) {
            if (node.undescribed.empty() && !node.partial) node.contact.describe_soon();
            node.undescribed.push_back(event);
            hurry_ = true;
        }
    }
}

void LiveFeed::take(Node& node, const Heartbeat& heartbeat) {
    if (!node.heartbeat || heartbeat.by != node.heartbeat->by) {
        node.heartbeat_at = Instant{};
        return;
    }
    node.heartbeat = heartbeat;
    node.heartbeat_at = now_;
    hear_again(heartbeat.by);
    checker_->see(heartbeat);
}

void LiveFeed::take(Node& node, const Description& description) {
    if (description.members.size() > limits::members) return;
    if (!reached_ && said_waiting_) config_.notify(fmt::format("found {}", node.contact.address().text()));
    reached_ = node.answered = true;
    node.identity = description.address;
    node.locked_out = false;
    std::vector<EventPtr> undescribed = std::exchange(node.undescribed, {});
    if (!adopt(node, description)) {
        complain(node, "it belongs to another group");
        node.contact.unsubscribe();
        return;
    }
    node.trouble.clear();
    node.written_off = false;
    node.contact.subscribe(description.events_port);
    if (!description.snapshot) {
        node.from_start = true;
        seen_forming_ = seen_forming_ || !formed_;
        return;
    }
    const Snapshot& snapshot = *description.snapshot;
    if (!node.heartbeat && !node.partial) meet(node, snapshot.heartbeat);
    node.from_start = node.from_start || added_since_start(snapshot.heartbeat.by.member);
    const Epoch epoch = snapshot.heartbeat.epoch.value_or(Epoch{});
    // In a new epoch the node may have inherited eventcounts, and no event says so.
    if (node.heartbeat && epoch > node.epoch) {
        for (const EventcountValue& count : snapshot.eventcounts)
            checker_->show(snapshot.heartbeat.by.member, count);
    }
    node.epoch = std::max(node.epoch, epoch);
    if (node.heartbeat || node.from_start) {
        if (!node.heartbeat || node.heartbeat->by != snapshot.heartbeat.by) begin(node, snapshot);
    } else if (add_page(node, snapshot)) {
        begin(node, *node.partial);
    } else {
        node.undescribed = std::move(undescribed);
        node.answered = false;
        return;
    }
    node.partial.reset();
    node.heartbeat = snapshot.heartbeat;
    for (const EventPtr& event : undescribed) see(event);
    hear_again(snapshot.heartbeat.by);
    checker_->see(snapshot.heartbeat);
}

void LiveFeed::meet(Node& node, const Heartbeat& first) {
    if (!outset_) outset_ = Outset{now_, first.time};
    node.found_late = now_ > outset_->at + time_to_find_all;
    if (node.found_late) return;
    for (const VectorClock::Entry& entry : first.vector.entries()) outset_->listed.insert(entry.of);
}

// True once the snapshot is complete. It shows the node as of its first page, and leaves out a request that
// ends before its own page is read. If it were as of the last page, it would have requests from earlier pages
// whose ends we never see.
bool LiveFeed::add_page(Node& node, const Snapshot& page) {
    if (node.partial && node.partial->heartbeat.by != page.heartbeat.by) node.partial.reset();
    if (!page.page || page.page->after != node.next_page()) return false;  // It is not the page we need.
    if (!node.partial) node.partial = Snapshot{page.heartbeat, {}, page.eventcounts};

    const Heartbeat& first = node.partial->heartbeat;
    std::vector<EventPtr>& open = node.partial->open;
    const std::size_t before = open.size();
    for (const EventPtr& event : page.open) {
        if (event->seq <= first.vector.at(first.by)) open.push_back(event);
    }
    const bool more = page.page->more && !page.open.empty() && open.size() == before + page.open.size();
    if (!more || open.size() >= limits::list_items) return true;
    node.contact.describe(node.next_page(), now_);
    return false;
}

// An incarnation that ran before the monitor did is checked from this snapshot, any other from its start.
void LiveFeed::begin(Node& node, const Snapshot& snapshot) {
    const Heartbeat& heartbeat = snapshot.heartbeat;
    const bool in_history = heartbeat.vector.at(heartbeat.by) < limits::history_events / 2;
    const bool waited_for = seen_forming_ || now_ > Instant{1s} || heartbeat.readiness != Readiness::ready;
    const bool from_start = node.heartbeat || node.from_start || (waited_for && in_history);
    // A late snapshot skips what the node did while the monitor ran. And if the node was taken for dead, the
    // requests that it still has open have been skipped already.
    if ((!from_start && node.found_late) || (node.given_up == heartbeat.by && !snapshot.open.empty()))
        checker_->see(BlindSpot::found_late);
    if (from_start) {
        for (const EventcountValue& count : snapshot.eventcounts) checker_->show(heartbeat.by.member, count);
        // Fetch at once the events from before our subscription, because they are gone if the node stops.
        node.contact.ask(Fetch{heartbeat.by, 1});
    } else {
        checker_->see(snapshot);
    }
    // No heartbeat will reveal what PUB dropped of an expired incarnation's last events.
    if (node.heartbeat) node.contact.ask(Fetch{node.heartbeat->by, node.streamed + 1});
    node.streamed = heartbeat.vector.at(heartbeat.by);
    node.heartbeat_at = now_;
}

}  // namespace raa::monitor
