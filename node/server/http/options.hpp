#pragma once

#include "common/net/resolver.hpp"
#include "node/server/http/certificate.hpp"

namespace raa::server {

struct HttpOptions {
    net::Endpoint endpoint;
    std::optional<CertificateFiles> tls;
};

}  // namespace raa::server
