#include "node/server/http/certificate.hpp"

#include <fmt/format.h>
#include <gnutls/gnutls.h>

#include "common/error.hpp"
#include "common/limits.hpp"
#include "common/net/key_file.hpp"
#include "common/text/text.hpp"

namespace raa::server {

std::vector<std::string> CertificateFiles::read() const {
    constexpr std::string_view advice = "give the node's user that file, in PEM";
    return {net::read_key_file(chain, "certificate", advice, limits::mib, net::Readers::anybody).text,
            net::read_key_file(key, "TLS key", advice, limits::mib, net::Readers::trusted).text};
}

Certificate::Certificate(const CertificateFiles& files, std::vector<std::string> texts)
    : texts_{std::move(texts)} {
    const auto datum = [](std::string& text) {
        return gnutls_datum_t{reinterpret_cast<unsigned char*>(text.data()),
                              static_cast<unsigned>(text.size())};
    };
    const gnutls_datum_t chain = datum(texts_.at(0));
    const gnutls_datum_t key = datum(texts_.at(1));
    int result = gnutls_certificate_allocate_credentials(&credentials_);
    if (result >= 0)
        result = gnutls_certificate_set_x509_key_mem(credentials_, &chain, &key, GNUTLS_X509_FMT_PEM);
    if (result >= 0) return;
    if (credentials_ != nullptr) gnutls_certificate_free_credentials(credentials_);
    throw Failure{
        ExitCode::damaged,
        fmt::format("cannot use {} with {} ({}); give --tls-cert a certificate in PEM, and --tls-key "
                    "its own key, with no password",
                    quote(files.chain), quote(files.key), gnutls_strerror(result))};
}

Certificate::~Certificate() {
    gnutls_certificate_free_credentials(credentials_);
}

void Certificate::use_for(void* session) const {
    gnutls_credentials_set(static_cast<gnutls_session_t>(session), GNUTLS_CRD_CERTIFICATE, credentials_);
}

}  // namespace raa::server
