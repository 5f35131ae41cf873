// Rules 34 and 35 of docs/design/durable-holds.md. A permitted request that has met a mark waits here until
// no durable hold is in its way, and a durable request then adds its own.
#pragma once

#include "node/core/locks/marks.hpp"
#include "node/core/locks/request_table.hpp"

namespace raa {

class Clearance {
public:
    enum class Finding : std::uint8_t {
        clear,
        no_token,     // it tries again
        slot_taken,   // it must take another slot
        held,         // it goes on waiting, unless the listener ends it
        owner_holds,  // through another call
        full,         // of durable holds
    };
    using Listener = std::function<void(ClientRequest&, Finding)>;

    Clearance(const Io& io, const NodeConfig& config, const Group& group, Journal& journal, Tokens& tokens,
              Registers& registers, const Marks& marks, RequestTable& table, Listener listener);

    [[nodiscard]] bool is_needed(const ClientRequest& request) const;
    void begin(ClientRequest& request);
    void cancel(ClientRequest& request);  // it will not be granted as it is, so what it has added goes too
    void take_out(const StoredGrant& stored, const RequesterPtr& who);  // since nobody will use it

    void register_changed(const std::string& lock);
    void step();
    [[nodiscard]] Instant next_step() const { return look_again_.next(); }

private:
    struct Check {
        std::size_t name{};  // which of the request's registers it has come to
        OperationId operation{};
        Finding refusal = Finding::held;  // if the latest round did not add its hold
    };

    void look(ClientRequest& request);
    void add_hold(ClientRequest& request, const std::string& name, RegisterValue& value, Ballot round);
    void on_value(ClientRequest& request, const std::string& name, const RegisterValue& value,
                  bool was_adding);
    void stop_waiting(const ClientRequest& request);

    const Io& io_;
    Timing timing_;
    bool ephemeral_;
    const Group& group_;
    Journal& journal_;
    Tokens& tokens_;
    Registers& registers_;
    const Marks& marks_;
    RequestTable& table_;
    Listener listener_;

    std::map<RequestNumber, Check> checks_;
    std::set<std::pair<std::string, RequestNumber>> waiting_;  // for a change of that register
    TimerQueue<RequestNumber> look_again_;
};

}  // namespace raa
