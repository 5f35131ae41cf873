// Files that the node reads again when they change: the list of clients, or a certificate with its key.
#pragma once

#include "common/net/worker.hpp"
#include "node/server/log.hpp"
#include "node/server/poller.hpp"

namespace raa::server {

class WatchedFiles {
public:
    using Texts = std::vector<std::string>;

    // `read` runs on another thread. `use` gets the first texts at once, and then each new ones. Both may
    // throw Failure, which is passed on only the first time. `what` reads like "list of clients".
    // After the first time, `on_failure` is called instead.
    WatchedFiles(
        std::string_view what, std::function<Texts()> read, Poller& poller, Log& log,
        std::function<void(const Texts&)> use, std::function<void()> on_failure = [] {});

    void check();  // call it now and then

private:
    struct Reading {
        Texts texts;
        std::optional<std::string> failure;

        bool operator==(const Reading&) const = default;
    };

    void take(Reading reading);

    std::string_view what_;
    std::function<Texts()> read_;
    Log* log_;
    std::function<void(const Texts&)> use_;
    std::function<void()> on_failure_;
    Reading latest_;
    bool acted_on_ = true;
    bool reading_{};
    Worker worker_;
};

}  // namespace raa::server
