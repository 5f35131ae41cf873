// Lines that a Worker writes, so that a stopped terminal or a full pipe cannot hold up an event loop.
#pragma once

#include <memory>
#include <string_view>

#include "common/net/worker.hpp"

namespace raa {

class AsyncLog {
public:
    // Makes a line of the note that lines were dropped. It runs on the worker.
    using Dress = std::function<std::string(std::string_view note)>;

    explicit AsyncLog(int descriptor, Dress dress = {});  // the descriptor must stay open
    AsyncLog(const AsyncLog&) = delete;
    AsyncLog& operator=(const AsyncLog&) = delete;
    ~AsyncLog();  // waits a moment for the rest to be written

    // Adds the newline. Drops the line if too much is waiting, and the reader is told how many it missed.
    void write(std::string_view line);

private:
    struct Buffer;
    std::shared_ptr<Buffer> buffer_;
    Worker worker_;
};

}  // namespace raa
