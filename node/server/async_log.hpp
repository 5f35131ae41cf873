// Writes lines from a thread of its own, so that a stopped terminal or a full pipe cannot cost a lease.
#pragma once

#include <memory>
#include <string_view>
#include <thread>

namespace raa::server {

class AsyncLog {
public:
    explicit AsyncLog(int descriptor);
    AsyncLog(const AsyncLog&) = delete;
    AsyncLog& operator=(const AsyncLog&) = delete;
    ~AsyncLog();  // waits a moment for the rest to be written

    // Drops the line if too much is waiting. The reader is told how many it missed.
    void write(std::string_view line);

private:
    struct Queue;
    std::shared_ptr<Queue> queue_;  // shared, since a blocked thread is left behind at exit
    std::thread thread_;
};

}  // namespace raa::server
