// raa_bench_etcd HOST:PORT
#include <etcd.grpc.pb.h>
#include <grpcpp/create_channel.h>

#include <algorithm>
#include <map>

#include "tests/bench/loop.hpp"

namespace raa::bench {
namespace {

namespace api = etcdserverpb;

// etcd's recipe: a key for each waiter under its lease, and the oldest holds. One standing watch follows the
// queue, which saves the new watch and the reads that etcd's own lock needs for each hand-over.
class Etcd : public Lock {
public:
    explicit Etcd(const std::string& address)
        : channel_{grpc::CreateChannel(address, grpc::InsecureChannelCredentials())}, store_{channel_} {
        api::Term term;
        term.set_ttl(600);
        api::Lease::Stub leases{channel_};
        entry_.set_lease(call(leases, &api::Lease::Stub::LeaseGrant, term).id());
        entry_.set_key("bench/" + std::to_string(entry_.lease()));

        api::Keys all;
        all.set_key("bench/");
        all.set_range_end("bench0");
        const api::Found found = call(store_, &api::KV::Stub::Range, all);
        for (const api::Stored& stored : found.kvs()) queue_[stored.key()] = stored.mod_revision();

        api::WatchRequest request;
        request.mutable_create_request()->set_key(all.key());
        request.mutable_create_request()->set_range_end(all.range_end());
        request.mutable_create_request()->set_start_revision(found.header().revision() + 1);
        watching_.set_deadline(std::chrono::system_clock::now() + std::chrono::seconds{term.ttl()});
        watch_ = api::Watch::Stub{channel_}.Watch(&watching_);
        watch_->Write(request);
    }

    void lock() override {
        const std::int64_t own = call(store_, &api::KV::Stub::Put, entry_).header().revision();
        const auto is_ahead = [&](const auto& waiter) { return waiter.second < own; };
        while (seen_ < own || std::ranges::any_of(queue_, is_ahead)) follow();
    }

    void unlock() override {
        api::Keys own;
        own.set_key(entry_.key());
        call(store_, &api::KV::Stub::DeleteRange, own);
    }

private:
    template <class Stub, class Request, class Reply>
    static Reply call(Stub& stub, grpc::Status (Stub::*method)(grpc::ClientContext*, const Request&, Reply*),
                      const Request& request) {
        grpc::ClientContext context;
        Reply reply;
        const grpc::Status status = (stub.*method)(&context, request, &reply);
        if (!status.ok()) throw std::runtime_error{status.error_message()};
        return reply;
    }

    void follow() {
        api::Changes changes;
        if (!watch_->Read(&changes) || changes.canceled()) throw std::runtime_error{"etcd ended the watch"};
        for (const api::Event& event : changes.events()) {
            seen_ = event.kv().mod_revision();
            if (event.deleted())
                queue_.erase(event.kv().key());
            else
                queue_[event.kv().key()] = seen_;
        }
    }

    std::shared_ptr<grpc::Channel> channel_;
    api::KV::Stub store_;
    api::Entry entry_;
    grpc::ClientContext watching_;
    std::unique_ptr<grpc::ClientReaderWriter<api::WatchRequest, api::Changes>> watch_;
    std::map<std::string, std::int64_t> queue_;  // the revision of each key, as of `seen_`
    std::int64_t seen_{};
};

}  // namespace
}  // namespace raa::bench

int main(int argc, char** argv) {
    return raa::bench::run_client(
        argc, argv, [](const auto& words) { return std::make_unique<raa::bench::Etcd>(words.at(0)); });
}
