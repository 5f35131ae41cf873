#include "node/server/http/clients.hpp"

#include "common/clock/host.hpp"
#include "node/server/remote_clients.hpp"

namespace raa::server {

HttpClients::HttpClients(const HttpOptions& options, const net::ClientList& clients, Node& node,
                         Poller& poller, Log& log)
    : node_{node} {
    const auto use = [this, options, clients, &log](std::shared_ptr<const Certificate> certificate) {
        if (gateway_) {
            log.info("has a new certificate for --http");
            gateway_->from_loop.add(std::move(certificate));
        } else {
            gateway_.emplace(options.endpoint, std::move(certificate), node_.settings().lease, clients);
        }
    };
    if (const std::optional<CertificateFiles>& tls = options.tls) {
        certificate_files_.emplace(
            "certificate", [files = *tls] { return files.read(); }, poller, log,
            [use, files = *tls](const auto& texts) {
                use(std::make_shared<const Certificate>(files, texts));
            });
    } else {
        use(nullptr);
    }
    gateway_->to_loop.wake(poller);
}

void HttpClients::set_list(net::ClientList list) {
    gateway_->from_loop.add(std::move(list));
}

void HttpClients::check_files() {
    if (certificate_files_) certificate_files_->check();
}

void HttpClients::run_due() {
    for (Gateway::ToLoop& mail : gateway_->to_loop.take()) {
        const std::string key = mail.key;
        unread_.push(key, std::move(mail));
    }
    for (const Instant end = unread_.empty() ? at_once : host_instant() + longest_turn;
         !unread_.empty() && host_instant() < end;)
        serve(unread_.pop().second);
}

void HttpClients::serve(const Gateway::ToLoop& mail) {
    const Now now = host_now();
    std::visit(Overloaded{[&](const Gateway::Connected& it) {
                              node_.connected(now, mail.client,
                                              {.host = it.host, .user = mail.key, .remote = true},
                                              origin_of_key(it.key));
                          },
                          [&](const call::Request& it) { node_.receive(now, mail.client, it); },
                          [&](Gateway::Disconnected it) {
                              node_.disconnected(now, mail.client);
                              gateway_->from_loop.add(it, false);
                          }},
               mail.what);
}

void HttpClients::send(std::vector<Outbox::Reply>& replies) {
    for (Outbox::Reply& reply : replies) {
        if (Gateway::has(reply.to) && http::Exchange::heeds(reply.reply))
            gateway_->from_loop.add(Outbox::Reply{reply.to, std::move(reply.reply)});
    }
    gateway_->from_loop.send();
}

}  // namespace raa::server
