#include "node/core/calls/screen.hpp"

namespace raa {
namespace {

// For Claims and HoldRecords. A hold of a resolved path also has the name that its user gave.
template <class Hold>
void hide_other_holds(std::vector<Hold>& holds, const Prefixes& prefixes) {
    keep_covered(holds, &Hold::lock, prefixes);
    for (Hold& hold : holds) {
        if (covers(prefixes, hold.client->remarks.given_as.value_or(hold.lock))) continue;
        Requester client = *hold.client;
        client.remarks.given_as.reset();
        hold.client = std::make_shared<const Requester>(std::move(client));
    }
}

}  // namespace

// Every kind of reply is listed, so a new one does not build until somebody has decided what it may show.
void hide_other_names(call::Reply& reply, const Prefixes& prefixes) {
    using namespace call;
    if (!prefixes) return;
    std::visit(Overloaded{[&](Status& status) {
                              status.prefixes = prefixes;
                              hide_other_holds(status.claims, prefixes);
                              keep_covered(status.eventcounts, &EventcountValue::name, prefixes);
                              if (status.records) keep_covered(*status.records, &raa::Record::name, prefixes);
                          },
                          [&](Holds& holds) { hide_other_holds(holds.page.records, prefixes); },
                          [&](JobList& list) { keep_covered(list.jobs, &JobHistory::name, prefixes); },
                          [](const OneOf<Welcome, Directory, Renewed> auto& /*about the connection*/) {},
                          [](const OneOf<Granted, Stored, Value, Failed, Progress, Revoked,
                                         Lost> auto& /*about the call's own names*/) {}},
               reply);
}

}  // namespace raa
