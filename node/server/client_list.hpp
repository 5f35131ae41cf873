// The --clients file, which the node reads again when it changes.
#pragma once

#include "common/net/client_keys.hpp"
#include "common/net/worker.hpp"
#include "node/server/log.hpp"
#include "node/server/poller.hpp"

namespace raa::server {

class ClientListFile {
public:
    // `on_list` gets the first list at once, and then each new one. Throws Failure if there is no first.
    ClientListFile(std::string path, Poller& poller, Log& log, std::function<void(net::ClientList)> on_list);

    void check();  // call it now and then

private:
    // What the file held, or why it could not be read.
    struct Reading {
        std::string text;
        bool failed{};

        bool operator==(const Reading&) const = default;
    };

    void take(Reading reading);

    std::string path_;
    Log* log_;
    std::function<void(net::ClientList)> on_list_;
    Reading latest_;
    bool acted_on_ = true;
    bool reading_{};
    Worker worker_;
};

}  // namespace raa::server
