#include "monitor/feed/contact.hpp"

#include "common/codec/codec.hpp"

namespace raa::monitor {
namespace {

using namespace std::chrono_literals;

// After a protocol error a socket never reconnects, and a name may have moved, so silence gets a new one.
constexpr Duration redial_after = 3s;
constexpr Duration try_next_endpoint_after = 1s;
// So that one busy node does not keep the others' events, which its own wait for, unread.
constexpr std::size_t messages_per_turn = 32;

}  // namespace

Contact::Contact(net::Network& network, Address address, bool trace, Instant now)
    : network_{&network}, address_{std::move(address)}, trace_{trace}, heard_{now}, redial_at_{now} {}

bool Contact::wants_dialling(Instant now) {
    if (now < redial_at_) return false;
    redial_at_ = now + redial_after;
    return true;
}

void Contact::dial(const net::Resolution& resolution, Instant now) {
    const std::vector<net::Endpoint>& endpoints = resolution.endpoints;
    if (endpoints.empty() || (queries_ && silence(now) < try_next_endpoint_after)) return;
    endpoint_ = endpoints[attempts_++ % endpoints.size()];
    queries_ = network_->dial(net::Dialler::query, endpoint_);
    publications_.reset();
    // Every other round is patient, for a node that is slow to answer.
    const bool hurry = endpoints.size() > 1 && (attempts_ - 1) / endpoints.size() % 2 == 0;
    redial_at_ = now + (hurry ? try_next_endpoint_after : redial_after);
    ask(Describe{});
}

void Contact::subscribe(std::uint16_t events_port) {
    if (publications_ && events_port == events_port_) return;
    events_port_ = events_port;
    publications_ = network_->dial(net::Dialler::subscriber, {endpoint_.ip, events_port});
    publications_->subscribe(publication_topic);
    if (trace_) publications_->subscribe(trace_topic);
}

void Contact::ask(const Query& query) {
    if (queries_) queries_->send(codec::encode(query));
}

Contact::Arrivals Contact::receive(Instant now) {
    Arrivals arrivals;
    const auto drain = [&](std::optional<net::Socket>& socket, const auto& decode) {
        if (!socket) return false;
        while (const auto outcome = socket->next_handshake()) {
            if (*outcome != net::Handshake::succeeded) arrivals.refusal = outcome;
        }
        for (std::size_t count = 0; count < messages_per_turn; ++count) {
            const std::optional<net::Message> message = socket->receive();
            if (!message) return false;
            try {
                decode(message->body);
                heard_ = now;
                redial_at_ = now + redial_after;
            } catch (const codec::Malformed& fault) {
                arrivals.junk = fault.what();
            }
        }
        return true;
    };
    arrivals.more = drain(publications_, [&](std::string_view body) {
        if (body.starts_with(publication_topic)) body.remove_prefix(publication_topic.size());
        arrivals.publications.push_back(codec::decode_publication(body));
    });
    drain(queries_, [&](std::string_view body) { arrivals.answers.push_back(codec::decode_answer(body)); });
    return arrivals;
}

void Contact::add_descriptors(std::vector<pollfd>& descriptors) const {
    for (const auto* socket : {&queries_, &publications_}) {
        if (*socket) descriptors.push_back({(*socket)->descriptor(), POLLIN, 0});
    }
    if (queries_) descriptors.push_back({queries_->handshake_descriptor(), POLLIN, 0});
}

}  // namespace raa::monitor
