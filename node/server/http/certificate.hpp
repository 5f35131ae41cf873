// --tls-cert and --tls-key, for GnuTLS, which libmicrohttpd uses.
#pragma once

#include <string>
#include <vector>

struct gnutls_certificate_credentials_st;

namespace raa::server {

struct CertificateFiles {
    std::string chain;
    std::string key;

    [[nodiscard]] std::vector<std::string> read() const;  // both texts; throws Failure
};

class Certificate {
public:
    // `texts` are as read from `files`. Throws Failure, also if the key is not the certificate's.
    Certificate(const CertificateFiles& files, std::vector<std::string> texts);
    Certificate(const Certificate&) = delete;
    Certificate& operator=(const Certificate&) = delete;
    ~Certificate();

    void use_for(void* session) const;  // which this must outlive

    [[nodiscard]] const std::string& chain() const { return texts_.at(0); }
    [[nodiscard]] const std::string& key() const { return texts_.at(1); }

private:
    std::vector<std::string> texts_;
    gnutls_certificate_credentials_st* credentials_{};
};

}  // namespace raa::server
