// A timer that counts the processor time of the whole process, ZeroMQ's thread included. It rings often while
// data pours in, and almost never in an idle node.
#pragma once

#include <ctime>

#include "common/clock/time.hpp"
#include "common/net/descriptor.hpp"

namespace raa::server {

class CpuAlarm {
public:
    // It blocks `signal` in this thread, which must be the one that waits for it. Throws Failure.
    explicit CpuAlarm(int signal);
    CpuAlarm(const CpuAlarm&) = delete;
    CpuAlarm& operator=(const CpuAlarm&) = delete;
    ~CpuAlarm() { timer_delete(timer_); }

    // Readable from when it rings until it is set again.
    [[nodiscard]] int descriptor() const { return rings_.get(); }
    void set(Duration processor_time);

private:
    Descriptor rings_;
    timer_t timer_{};
};

}  // namespace raa::server
