#include "monitor/feed/contact.hpp"

#include "common/clock/host.hpp"
#include "common/codec/codec.hpp"

namespace raa::monitor {
namespace {

using namespace std::chrono_literals;

// After a protocol error a socket never reconnects, and a name may have moved, so silence gets a new one.
constexpr Duration redial_after = 3s;
constexpr Duration try_next_endpoint_after = 1s;
constexpr Duration describe_interval = 200ms;
constexpr Duration describe_again_after = 1s;  // with no answer
// A node that wants a secret hangs up, and so does one that is overloaded. Only the first does it at once,
// and every time.
constexpr Duration prompt_refusal = 2s;
constexpr int refusals_to_believe = 2;
// One busy node must not keep us from reading the others, since its events cannot be checked without theirs.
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
    open_queries();
    publications_.reset();
    // Every other round through the addresses waits longer, for a node that is slow to answer.
    const bool hurry = endpoints.size() > 1 && (attempts_ - 1) / endpoints.size() % 2 == 0;
    redial_at_ = now + (hurry ? try_next_endpoint_after : redial_after);
}

void Contact::open_queries() {
    if (queries_) secret_ = queries_->secret();
    queries_ = network_->dial(net::Dialler::query, endpoint_, secret_);
    dialled_at_ = host_instant();
    describe_at_ = {};
    connected_ = false;
}

void Contact::subscribe(std::uint16_t events_port) {
    if (publications_ && events_port == events_port_) return;
    events_port_ = events_port;
    publications_ = network_->dial(net::Dialler::subscriber, {endpoint_.ip, events_port}, secret_);
    publications_->subscribe(publication_topic);
    if (trace_) publications_->subscribe(trace_topic);
}

void Contact::ask(const Query& query) {
    if (queries_) queries_->send(codec::encode(query));
}

void Contact::describe(std::uint64_t after, Instant now) {
    describe_at_ = now + describe_again_after;
    ask(Describe{after});
}

void Contact::read_handshakes(Arrivals& arrivals) {
    // The query port has admitted us, and a node has one secret for both ports. So the secret is not at
    // fault.
    while (const auto outcome = publications_ ? publications_->next_handshake() : std::nullopt) {
        if (*outcome == net::Handshake::not_raa) arrivals.refusal = outcome;
    }
    while (const auto outcome = queries_ ? queries_->next_handshake() : std::nullopt) {
        connected_ = *outcome == net::Handshake::succeeded;
        if (connected_) {
            refusals_ = 0;
            // Turning to the other secret has dropped the question.
            if (queries_->secret() != secret_) describe_soon();
            secret_ = queries_->secret();
            continue;
        }
        if (net::about_secret(*outcome) && refusals_ < refusals_to_believe) {
            refusals_ = host_instant() - dialled_at_ < prompt_refusal ? refusals_ + 1 : 0;
            if (refusals_ < refusals_to_believe) {
                open_queries();
                continue;
            }
        }
        arrivals.refusal = outcome;
    }
}

Contact::Arrivals Contact::receive(Instant now) {
    Arrivals arrivals;
    read_handshakes(arrivals);
    const auto drain = [&](std::optional<net::Socket>& socket, const auto& decode) {
        if (!socket) return false;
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
    drain(queries_, [&](std::string_view body) {
        Answer& answer = arrivals.answers.emplace_back(codec::decode_answer(body));
        if (auto* description = std::get_if<Description>(&answer)) {
            describe_at_ = now + describe_interval;
            // Drop the fingerprints: they would go stale here, and recordings are passed around.
            for (MemberView& member : description->members) {
                member.fingerprints = {};
                member.clients.reset();
            }
        }
    });
    return arrivals;
}

void Contact::add_descriptors(std::vector<pollfd>& descriptors) const {
    for (const auto* socket : {&queries_, &publications_}) {
        if (!*socket) continue;
        descriptors.push_back({(*socket)->descriptor(), POLLIN, 0});
        descriptors.push_back({(*socket)->handshake_descriptor(), POLLIN, 0});
    }
}

}  // namespace raa::monitor
