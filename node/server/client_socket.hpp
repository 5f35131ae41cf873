// The Unix socket's place in the file system, whose permissions decide who may be a client.
#pragma once

#include <optional>
#include <string>

#include "common/net/descriptor.hpp"

namespace raa::server {

class ClientSocket {
public:
    // Replaces a socket that a dead node left, and nothing else. Throws Failure.
    ClientSocket(std::string path, const std::optional<std::string>& group);
    ClientSocket(const ClientSocket&) = delete;
    ClientSocket& operator=(const ClientSocket&) = delete;
    ~ClientSocket();

    [[nodiscard]] int descriptor() const { return listener_.get(); }
    [[nodiscard]] const std::string& path() const { return path_; }

private:
    std::string path_;
    Descriptor lock_;
    Descriptor listener_;
};

}  // namespace raa::server
