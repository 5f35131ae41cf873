// `raa history`: takes a client's call to one member's store of history, and brings a page back. The store
// belongs to the server, and is asked through the outbox.
#pragma once

#include "node/core/services/service.hpp"

namespace raa {

class HistoryService final : public Service {
public:
    using Service::Service;

    void on_call(OpenCall call, const call::History& asked);
    void on_question(Questioner from, const HistoryQuery& query) {
        io_.out.history_reads.push_back({from, query.filter});
    }
    void page_read(Questioner asked_by, HistoryPage page) {
        surveys_.answer(asked_by, HistoryReport{std::move(page)});
    }

    void started(bool first) override;
    void members_changed() override;

private:
    std::size_t members_{};  // on the last list
};

}  // namespace raa
