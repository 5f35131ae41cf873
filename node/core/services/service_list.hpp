// Holds one of each service, and takes every call and message to the one that declares a handler for it.
#pragma once

#include "node/core/services/service.hpp"

namespace raa {

// Unlike a std::tuple, a class with these as its bases builds them in the order of its list.
template <class Kind>
struct ServiceSlot {
    Kind service;
};

template <std::derived_from<Service>... Kinds>
class ServiceList : ServiceSlot<Kinds>... {
public:
    explicit ServiceList(Core& core) : ServiceSlot<Kinds>{Kinds{core}}... {}

    template <class Kind>
    Kind& get() {
        return ServiceSlot<Kind>::service;
    }
    void each(auto act) { (act(ServiceSlot<Kinds>::service), ...); }
    void each(auto act) const { (act(ServiceSlot<Kinds>::service), ...); }

    void on_call(OpenCall call, const auto& asked) {
        route([&](auto& to) -> decltype(to.on_call(call, asked)) { to.on_call(call, asked); });
    }
    void on_question(Questioner from, const auto& query) {
        route([&](auto& to) -> decltype(to.on_question(from, query)) { to.on_question(from, query); });
    }
    void on_mail(Member from, const auto& mail) {
        route([&](auto& to) -> decltype(to.on_mail(from, mail)) { to.on_mail(from, mail); });
    }
    void on_message(Incarnation from, const auto& message) {
        route([&](auto& to) -> decltype(to.on_message(from, message)) { to.on_message(from, message); });
    }

private:
    // `handle` can be called only with a service that has the handler which it names.
    template <class Handle>
    void route(Handle handle) {
        static_assert((std::invocable<Handle, Kinds&> + ...) == 1,
                      "exactly one service in the list of node.cpp must take each call and message");
        each([&]<class Kind>(Kind& service) {
            if constexpr (std::invocable<Handle, Kind&>) handle(service);
        });
    }
};

}  // namespace raa
