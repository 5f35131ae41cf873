// No exclusion at all: no messages, and everybody enters. It gives the monitor a real overlap to find, and is
// the smallest example of an algorithm.
#pragma once

#include "node/core/mutex/algorithm.hpp"

namespace raa::mutex {

class None final : public MutexAlgorithm {
public:
    explicit None(Context& context) : context_{context} {}

    void request(const LockRequest& request) override { context_.permitted(request); }
    void release(const LockRequest& /*request*/) override {}
    void receive(Incarnation /*from*/, const LockMessage& /*message*/) override {}
    void peer_left(Incarnation /*peer*/) override {}
    [[nodiscard]] std::vector<Incarnation> awaited(const LockRequest& /*request*/) const override {
        return {};
    }
    [[nodiscard]] std::vector<LockRequest> remembered() const override { return {}; }

private:
    Context& context_;
};

}  // namespace raa::mutex
