// raa_bench_http raa PORT NAME TOKEN, or raa_bench_http etcd PORT NAME
//
// It shares the cores with the servers, so it does as little as it can.
#include <fmt/format.h>

#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/write.hpp>
#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/http.hpp>

#include "tests/bench/loop.hpp"

namespace raa::bench {
namespace {

namespace asio = boost::asio;
namespace http = boost::beast::http;

class Connection {
public:
    Connection(const std::string& port, const std::string& token)
        : authorization_{token.empty() ? "" : "Authorization: Bearer " + token + "\r\n"} {
        socket_.connect({asio::ip::address_v4::loopback(), static_cast<std::uint16_t>(std::stoi(port))});
        socket_.set_option(asio::ip::tcp::no_delay{true});
    }

    std::string post(std::string_view path, std::string_view body) {
        asio::write(socket_, asio::buffer(fmt::format(
                                 "POST {} HTTP/1.1\r\nHost: localhost\r\n{}Content-Length: {}\r\n\r\n{}",
                                 path, authorization_, body.size(), body)));
        http::response<http::string_body> answer;
        http::read(socket_, buffer_, answer);
        if (answer.result() != http::status::ok) throw std::runtime_error{answer.body()};
        return std::move(answer.body());
    }

private:
    std::string authorization_;
    asio::io_context context_;
    asio::ip::tcp::socket socket_{context_};
    boost::beast::flat_buffer buffer_;
};

std::string text_in(const std::string& answer, std::string_view field) {
    const std::string before = fmt::format(R"("{}":")", field);
    const std::size_t start = answer.find(before);
    if (start == std::string::npos) throw std::runtime_error{answer};
    const std::string rest = answer.substr(start + before.size());
    return rest.substr(0, rest.find('"'));
}

class RaaLock : public Lock {
public:
    explicit RaaLock(const std::vector<std::string>& words)
        : node_{words.at(1), words.at(3)}, name_{words.at(2)} {}

    void lock() override {
        const std::string asked = fmt::format(R"({{"lock":"{}","ttl_ms":600000,"wait_ms":60000}})", name_);
        token_ = text_in(node_.post("/v1/acquire", asked), "token");
    }
    void unlock() override {
        node_.post("/v1/release", fmt::format(R"({{"lock":"{}","token":"{}"}})", name_, token_));
    }

private:
    Connection node_;
    std::string name_;
    std::string token_;
};

// One lease serves all of a client's locks, and is not timed. etcd reads the name as base64.
class EtcdLock : public Lock {
public:
    explicit EtcdLock(const std::vector<std::string>& words)
        : server_{words.at(1), ""},
          asked_{fmt::format(R"({{"name":"{}","lease":"{}"}})", words.at(2),
                             text_in(server_.post("/v3/lease/grant", R"({"TTL":600})"), "ID"))} {}

    void lock() override { key_ = text_in(server_.post("/v3/lock/lock", asked_), "key"); }
    void unlock() override { server_.post("/v3/lock/unlock", fmt::format(R"({{"key":"{}"}})", key_)); }

private:
    Connection server_;
    std::string asked_;
    std::string key_;
};

}  // namespace
}  // namespace raa::bench

int main(int argc, char** argv) {
    using namespace raa::bench;
    return run_client(argc, argv, [](const auto& words) -> std::unique_ptr<Lock> {
        if (words.at(0) == "etcd") return std::make_unique<EtcdLock>(words);
        return std::make_unique<RaaLock>(words);
    });
}
