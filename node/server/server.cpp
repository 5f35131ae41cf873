#include "node/server/server.hpp"

#include <fmt/format.h>

#include <csignal>

#include "common/clock/host.hpp"
#include "common/clock/pacer.hpp"
#include "common/codec/codec.hpp"
#include "common/fair_queue.hpp"
#include "common/net/socket_path.hpp"
#include "common/text/duration.hpp"
#include "common/text/text.hpp"
#include "node/core/membership/wording.hpp"
#include "node/server/clients.hpp"
#include "node/server/history.hpp"
#include "node/server/http/clients.hpp"
#include "node/server/metrics.hpp"
#include "node/server/peers.hpp"
#include "node/server/process.hpp"
#include "node/server/publisher.hpp"
#include "node/server/remote_clients.hpp"
#include "node/server/state_directory.hpp"

namespace raa::server {
namespace {

using namespace std::chrono_literals;

// A terminal and a supervising script may each pass on the same Ctrl-C.
constexpr Duration same_signal_within = 1s;

// How soon a removed socket or state file is noticed, or a revoked key. A look costs an idle node a third of
// the work of a round of PINGs.
Duration between_file_checks(const Options& options) {
    return options.clients_file ? 500ms : std::clamp<Duration>(options.node.settings.lease / 2, 500ms, 5s);
}

constexpr std::size_t most_queries_of_a_monitor = 64;  // it asks again for those that are dropped

// A peer takes two connections each way and six ZeroMQ sockets. The rest is for files and monitors.
std::size_t descriptors_for(const Settings& settings, const Options& options) {
    return 96 + 11 * std::size_t{settings.size} + (options.metrics ? NodeMetrics::most_connections : 0) +
           (options.http ? HttpDaemon::most_descriptors() : 0);
}

bool renews_lease(const PeerMessage& message) {
    const auto* frame = std::get_if<Frame>(&message);
    return frame != nullptr &&
           (std::holds_alternative<Ping>(frame->body) || std::holds_alternative<Pong>(frame->body));
}

// A client that found its key refused, while the node loads its state, would give up.
net::Socket listen_for_callers(net::Network& network, const Options& options) {
    if (options.clients_file) network.admit(options.clients);
    return network.listen(net::ListenerKind::router, options.listen);
}

net::Socket listen_for_monitors(net::Network& network, const Options& options) {
    try {
        return network.listen(net::ListenerKind::publisher, {options.listen.ip, options.events_port});
    } catch (const Failure& failure) {
        throw Failure{failure.code(),
                      fmt::format("{} (it is the port for events, which --events sets)", failure.what())};
    }
}

// Under --join: the group has these. Sockets are tuned to the lease, so the server starts again.
struct GroupSettings {
    Settings settings;
};

void take_settings(Options& options, const Settings& theirs) {
    Settings& ours = options.node.settings;
    ours = {options.given.group ? ours.group : theirs.group, theirs.size,
            options.given.algorithm ? ours.algorithm : theirs.algorithm,
            options.given.lease ? ours.lease : theirs.lease, ours.ephemeral};
    if (!options.loop && theirs.algorithm == Algorithm::none)
        throw Failure{ExitCode::settings,
                      "the group runs -a none, which excludes nobody, so `raa serve` does not join it"};
    if (ours.ephemeral != theirs.ephemeral) {
        throw Failure{
            ExitCode::settings,
            theirs.ephemeral
                ? "the group is ephemeral, and this node has a state directory; start it with --ephemeral"
                : "the group's members have state directories, and this node is ephemeral; start it with "
                  "--state-dir"};
    }
    if (ours != theirs) {
        throw Failure{ExitCode::settings,
                      fmt::format("the group runs with {}, and this node with {}; leave that out, and name "
                                  "members of one group in --join",
                                  differing_options(theirs, ours), differing_options(ours, theirs))};
    }
    options.delay.check_against(ours.lease);
    options.given = {true, true, true};
}

class Server {
public:
    Server(const Options& options, const Descriptor& signals)
        : options_{options},
          between_file_checks_{between_file_checks(options)},
          delay_line_{options.delay, random_number()},
          log_{options.verbosity, options.log_format, options.node.name},
          network_{options.secrets, options.node.settings.lease},
          router_{listen_for_callers(network_, options), poller_, log_},
          publisher_{listen_for_monitors(network_, options), poller_, log_},
          state_{options.state_dir ? open_state(*options.state_dir) : nullptr},
          node_{make_node(options.node)},
          history_{options.state_dir, options.history_bytes, node_, poller_, log_},
          socket_{options.socket_path ? *options.socket_path : prepare_socket_path(options.listen.port),
                  options.socket_group, poller_, log_},
          clients_{socket_, descriptors_for(options.node.settings, options), node_, poller_, log_},
          peers_{network_, poller_, log_},
          witnesses_{network_, poller_, log_} {
        poller_.watch(signals.get(), [this, &signals] { on_signal(signals); });
        log_.set_clock_ahead(options.node.clock_offset);
        if (options.metrics) metrics_.emplace(*options.metrics, node_, history_, poller_);
        if (options.http) http_.emplace(*options.http, options.clients, node_, poller_, log_);
        introduce(options);
        if (options.clients_file) watch_client_list(*options.clients_file);
        if (!notify_started())
            log_.problem(
                fmt::format("cannot tell systemd that it is up: {}; check NOTIFY_SOCKET", error_text()));
        if (options.loop) loop_.emplace(node_, *options.loop, this_process("the demo loop"));
    }

    void run() {
        for (Instant deadline = at_once;; deadline = next_due()) {
            // Finished writes and signals reach the node in here. A short hold ends at once.
            poller_.wait(deadline, steps_since_grant_ < 2);
            router_.drain([this](const net::Message& message) { on_message(message); });
            publisher_.read_subscriptions();
            if (const bool wanted = options_.verbosity == Verbosity::messages || publisher_.wants_trace() ||
                                    first_events_left_ > 0;
                wanted != tracing_) {
                node_.trace(tracing_ = wanted);
            }
            clients_.run_due();
            remote_clients_.run_due();
            if (http_) http_->run_due();
            if (loop_) loop_->step();
            check_files();

            const Now now = host_now();
            Outbox& outbox = node_.step(now);
            if (outbox.settings) throw GroupSettings{*outbox.settings};
            first_events_left_ = now.steady < found_by_ ? first_events_left_ - std::ssize(outbox.events) : 0;
            const bool ending = outbox.stopped || outbox.refused || impatient_;
            ending ? delay_line_.flush(outbox.mail) : delay_line_.pass(now.steady, outbox.mail);
            if (state_ && (outbox.handed_over || impatient_)) state_->abandon_writes();
            carry_out(now, outbox);
            if (ending) {
                publisher_.finish();
                if (outbox.refused) throw Failure{*outbox.refused};
                return;
            }
            outbox.clear();
            publisher_.publish_due(now, node_);
            answer_a_monitor();
        }
    }

private:
    std::unique_ptr<StateDirectory> open_state(const std::string& path) {
        return std::make_unique<StateDirectory>(path, poller_, [this] {
            log_.problem(fmt::format("the state in {} was removed or changed; writing it again",
                                     quote(state_->path())));
            node_.state_lost(host_now());
        });
    }

    void watch_client_list(const std::string& path) {
        client_list_.emplace(
            "list of clients", [path] { return WatchedFiles::Texts{net::read_client_list(path)}; }, poller_,
            log_,
            [this, path](const WatchedFiles::Texts& texts) {
                net::ClientList list = net::parse_client_list(texts.front(), path);
                network_.admit(list);
                if (http_) http_->set_list(list);
                list_in_force_ = {};
                if (!list.empty()) list_in_force_.fingerprint = net::fingerprint_of_list(list);
                node_.set_client_list(list_in_force_);
                remote_clients_.set_list(std::move(list));
            },
            [this] {
                node_.set_client_list({list_in_force_.fingerprint, true});
            });
    }

    Node make_node(NodeConfig config) {
        config.boot = boot_name();
        config.seed = random_number();
        config.ticket_key = fmt::format("{:016x}{:016x}", random_number(), random_number());
        config.events_port = publisher_.port();
        std::vector<Register> registers;
        if (state_) config.stored = state_->load(registers);
        if (config.join && config.stored && config.stored->agreement) {
            const Settings& stored = config.stored->agreement->settings;
            if (!stored.same_but_for_size(config.settings)) throw GroupSettings{stored};
        }
        return Node{std::move(config), host_now(), std::move(registers)};
    }

    void introduce(const Options& options) {
        const Settings settings = node_.settings();
        log_.info(fmt::format("listens on {}{}, for monitors on port {}, and for clients at {}",
                              options.listen.text(), options.secrets.empty() ? "" : " with a secret",
                              publisher_.port(), printable(socket_.path())));
        if (options.metrics)
            log_.info(fmt::format("serves /metrics and its health checks on {}", options.metrics->text()));
        if (options.http) {
            log_.info(fmt::format("serves the HTTP API at {}://{}/v1/", options.http->tls ? "https" : "http",
                                  options.http->endpoint.text()));
        }
        if (!options.node.join || node_.heartbeat(host_now()))
            log_.info(fmt::format("runs {} in the group {} of {}, with a lease of {}",
                                  name_of(settings.algorithm), quote(settings.group), settings.size,
                                  exactly(settings.lease)));
        if (options.delay.most() > 0s) {
            log_.info(fmt::format("delays what it sends to its peers by {}{}", exactly(options.delay.least),
                                  options.delay.jitter > 0s ? " to " + exactly(options.delay.most()) : ""));
        }
        for (const net::Secret& secret : options.secrets) {
            const bool first = &secret == &options.secrets.front();
            log_.info(fmt::format("{} the secret with the fingerprint {}, from {}",
                                  first ? "has" : "also tries", secret.fingerprint, quote(secret.file)));
        }
        if (state_) log_.info(fmt::format("keeps its state in {}", quote(state_->path())));
    }

    [[nodiscard]] Instant next_due() const {
        if (router_.unread()) return at_once;
        return std::min({node_.next_step(), loop_ ? loop_->next_step() : never, publisher_.next_due(),
                         clients_.next_due(), pacer_.next_turn(!queries_.empty()), check_files_at_,
                         history_.next_due(), remote_clients_.next_due(), delay_line_.next_due(),
                         http_ ? http_->next_due() : never});
    }

    void check_files() {
        const Instant now = host_instant();
        // A little early, if a round of PINGs has woken the node anyway.
        if (now < check_files_at_ - between_file_checks_ / 6) return;
        check_files_at_ = now + between_file_checks_;
        socket_.check();
        // The group may have grown.
        clients_.reserve(descriptors_for(node_.settings(), options_) + remote_clients_.size());
        remote_clients_.close_silent();
        router_.check();
        publisher_.check();
        if (client_list_) client_list_->check();
        if (http_) http_->check_files();
        if (state_) state_->check();
    }

    void on_signal(const Descriptor& signals) {
        const int number = take_signal(signals);
        const Now now = host_now();
        if (!asked_to_stop_) {
            asked_to_stop_ = now.steady;
            number == SIGUSR2 ? node_.hand_over(now) : node_.stop(now);
        } else if (now.steady - *asked_to_stop_ > same_signal_within) {
            log_.problem("stops without waiting for its holders; the others will wait out its lease");
            impatient_ = true;
        }
    }

    std::vector<codec::Inbound> decode(const net::Message& message) {
        try {
            if (message.extra_frames) throw codec::Malformed{"it has several frames"};
            return codec::decode_inbound(message.body);
        } catch (const codec::OtherVersion& other) {
            std::string why = fmt::format(
                "refused a message from {}: it speaks protocol version {}, and this "
                "node version {}; run one release of raa on every host",
                router_.socket().sender(), other.theirs(), other.ours());
            log_.complain("version", why);
            const bool from_member =
                other.ours() == codec::node_protocol_version && !router_.socket().client_key();
            if (from_member) node_.refused_version(host_now(), std::move(why));
        } catch (const codec::Malformed& malformed) {
            log_.complain("junk", fmt::format("ignored junk from {}: {}; see what is sending to this port",
                                              router_.socket().sender(), malformed.what()));
        }
        return {};
    }

    void on_message(const net::Message& message) {
        const std::optional<std::string_view> key = router_.socket().client_key();
        if (key && RemoteClients::is_for_us(message.body)) return remote_clients_.receive(*key, message);
        if (key && (!remote_clients_.lists(*key) || message.body.size() > limits::request_bytes)) return;
        const std::vector<codec::Inbound> inbound = decode(message);
        if (inbound.empty()) return;
        if (const auto* query = std::get_if<Query>(inbound.data()))
            return enqueue(key, message.route, *query);
        if (key) {
            return log_.complain("impostor",
                                 fmt::format("ignored a member's message from {}, which has only a "
                                             "client's key; see what uses that key",
                                             router_.socket().sender()));
        }
        const Now now = host_now();
        for (const codec::Inbound& one : inbound) {
            if (const auto* from_peer = std::get_if<PeerMessage>(&one))
                std::visit([&](const auto& kind) { node_.receive(now, kind); }, *from_peer);
        }
    }

    // An answer may take a thousand times as long as a peer's message, which must not wait for it.
    void enqueue(std::optional<std::string_view> key, std::string_view route, const Query& query) {
        if (key && remote_clients_.has_prefixes(*key)) {
            const Refusal refusal{
                "this key has prefixes, and the events show every name; follow a lock with `raa status NAME "
                "--watch`, or use a key without prefixes"};
            router_.socket().reply(route, codec::encode(Answer{refusal}));
            return;
        }
        const std::string monitor{key.value_or(route)};
        if (queries_.size_of(monitor) < most_queries_of_a_monitor)
            queries_.push(monitor, {std::string{route}, query});
    }

    void answer_a_monitor() {
        const Now now = host_now();
        if (!pacer_.rested(now.steady) || queries_.empty()) return;
        pacer_.begin_work(now.steady);
        const auto [route, asked] = queries_.pop().second;
        const std::string bytes = codec::encode(
            std::visit(Overloaded{[&](const Describe& query) -> Answer { return node_.describe(now, query); },
                                  [&](const Fetch& query) -> Answer { return node_.fetch(query); }},
                       asked));
        if (bytes.size() > limits::message_bytes) {
            log_.complain("answer",
                          fmt::format("cannot answer a monitor: the open requests take {} bytes, and a "
                                      "message holds {}; it will attach once there are fewer",
                                      bytes.size(), limits::message_bytes));
        }
        router_.socket().reply(route, bytes);
    }

    void post(Instant now, const Address& to, const PeerMessage& message) {
        if (renews_lease(message)) {
            witnesses_.add(now, to, message);
            return peers_.keep_open(now, to);
        }
        peers_.add(now, to, message);
        // On a slow link, the first PING should not wait for a handshake of its own.
        const auto* introduction = std::get_if<Introduce>(&message);
        if (introduction != nullptr && !introduction->list) witnesses_.keep_open(now, to);
    }

    // What somebody waits for goes first.
    void carry_out(Now now, Outbox& outbox) {
        for (const auto& [to, message] : outbox.mail) post(now.steady, to, message);
        witnesses_.flush(now.steady);
        peers_.flush(now.steady);
        clients_.send(outbox.replies);
        const bool granted = std::ranges::any_of(outbox.replies, [this](const Outbox::Reply& it) {
            return std::holds_alternative<call::Granted>(it.reply) && clients_.has(it.to);
        });
        steps_since_grant_ = granted ? 0 : steps_since_grant_ + 1;
        remote_clients_.send(outbox.replies);
        if (loop_) loop_->hear(outbox.replies);
        if (http_) http_->send(outbox.replies);

        if (outbox.save && state_) {
            state_->save(Save{std::move(*outbox.save), std::move(outbox.registers), outbox.all_registers},
                         [this](const auto& error) { node_.saved(host_now(), error); });
        }
        for (LocalState& checkpoint : outbox.checkpoints) {
            const LamportTime at = checkpoint.at;
            if (state_) {
                state_->save(std::move(checkpoint), [this, at](const auto& error) {
                    node_.checkpoint_written(host_now(), at, error);
                });
            }
        }

        history_.carry_out(now.steady, outbox);
        if (metrics_) metrics_->note(outbox.events);
        if (metrics_) metrics_->hear(outbox.replies);
        publisher_.add(outbox.events);
        log_.set_clock_ahead(node_.time() - now.wall);
        log_.tell(outbox, name_of_member_);
    }

    const Options& options_;
    Duration between_file_checks_;
    DelayLine delay_line_;
    Log log_;
    Poller poller_;
    net::Network network_;
    Listener router_;
    Publisher publisher_;
    std::unique_ptr<StateDirectory> state_;
    Node node_;
    History history_;
    std::optional<NodeMetrics> metrics_;
    ClientSocket socket_;
    Clients clients_;
    RemoteClients remote_clients_{router_, node_, log_};
    std::optional<HttpClients> http_;
    ClientListState list_in_force_;
    std::optional<WatchedFiles> client_list_;
    Peers peers_;
    std::optional<DemoLoop> loop_;
    Peers witnesses_;  // the same nodes. On connections of their own, PING and PONG wait behind nothing.
    FairQueue<std::string, std::pair<std::string, Query>>
        queries_;  // with their routes; by key, or connection
    Pacer pacer_;
    Instant check_files_at_;
    NameOf name_of_member_ = [this](Member member) { return node_.name_of(member); };
    bool tracing_{};
    // A monitor needs a moment to find a node that has restarted, and then fetches its events. So a node
    // records its first messages unasked.
    std::ptrdiff_t first_events_left_ = 1'000;
    Instant found_by_ = host_instant() + std::chrono::seconds{4};
    std::uint64_t steps_since_grant_{};  // to a local client; no other answers so soon
    std::optional<Instant> asked_to_stop_;
    bool impatient_{};
};

}  // namespace

void run(const Options& options, const Descriptor& signals) {
    // Twice at most: after that every setting counts as given.
    for (Options taken = options;;) {
        try {
            return Server{taken, signals}.run();
        } catch (const GroupSettings& group) {
            take_settings(taken, group.settings);
        } catch (const Failure& failure) {
            if (failure.code() != ExitCode::settings || !options.state_dir) throw;
            // The advice may be about that directory, whose place the operator need not have chosen.
            throw Failure{failure.code(), fmt::format("{} (this node's state directory is {})",
                                                      failure.what(), quote(*options.state_dir))};
        }
    }
}

}  // namespace raa::server
