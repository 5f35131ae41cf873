// A running group, and an operator who changes its members.
#pragma once

#include "tests/scenarios/scenario.hpp"

namespace raa::sim {

class Changing : public Scenario {
public:
    explicit Changing(std::uint8_t size, Algorithm algorithm = Algorithm::ricart_agrawala)
        : Scenario{size, algorithm} {
        give_disks();
        start_group();
    }

    // A new host, started with --join.
    std::size_t applicant() {
        add_host();
        make_applicant(hosts.size() - 1);
        start(hosts.size() - 1);
        return hosts.size() - 1;
    }

    [[nodiscard]] call::Change adding(std::size_t host) const { return {.add = hosts[host].config.address}; }
    [[nodiscard]] call::Change removing(std::size_t host) const {
        return {.remove = hosts[host].config.address};
    }
    [[nodiscard]] call::Change replacing(std::size_t old, std::size_t with) const {
        return {.add = hosts[with].config.address, .remove = hosts[old].config.address};
    }

    Client& begin(std::size_t host, const call::Change& wanted) {
        Client& terminal = add_client(host);
        terminal.ask(wanted);
        return terminal;
    }

    // The number of members afterwards, or the reason for refusing.
    std::string outcome(const Client& terminal) {
        await([&] { return !terminal.busy(); }, 6 * lease);
        return terminal.failed ? terminal.failed->text : std::to_string(terminal.value.value());
    }
    std::string change(std::size_t host, const call::Change& wanted) { return outcome(begin(host, wanted)); }

    // The exit code, once the host's node has ended.
    int exit_of(std::size_t host) {
        await([&] { return !hosts[host].node; });
        return hosts[host].refusal ? raw(hosts[host].refusal->code()) : 0;
    }

    [[nodiscard]] std::uint64_t epoch() const { return raw(list().epoch); }
    [[nodiscard]] std::uint64_t epoch_at(std::size_t host) const { return raw(hosts[host].knows->epoch); }

    // Frames are lost if they carry a message that `unwanted` picks.
    template <class Kind>
    void lose(std::function<bool(std::size_t from, std::size_t to, const Kind&)> unwanted) {
        network = [unwanted](std::size_t from, std::size_t to, const PeerMessage& message) {
            const auto* segment = body<Segment>(message);
            const bool lost =
                segment != nullptr && std::ranges::any_of(segment->messages, [&](const auto& it) {
                    const auto* kind = std::get_if<Kind>(&it->payload);
                    return kind != nullptr && unwanted(from, to, *kind);
                });
            return lost ? Delays{} : Delays{1ms};
        };
    }
};

}  // namespace raa::sim
