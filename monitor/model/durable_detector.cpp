#include "monitor/model/durable_detector.hpp"

#include "common/protocol/lock_names.hpp"

namespace raa::monitor {
namespace {

constexpr std::size_t most_unconfirmed = 4'096;

// The hold's own Enter may be long past, so its section gets one that is made from the hold.
Section section_of(const std::string& lock, const DurableHold& hold) {
    const event::Enter enter{{.lock = lock, .mode = hold.mode}, hold.token};
    return {.enter =
                std::make_shared<const Event>(Event{.by = hold.grantor, .time = hold.granted, .what = enter}),
            .durable = std::make_shared<const DurableHold>(hold)};
}

bool has(const EventPtr& copy, Token token) {
    return copy && std::ranges::count(value_of(copy).holds, token, &DurableHold::token) > 0;
}

bool excludes(const DurableHold& hold, const std::string& name, const event::Subject& entry) {
    if (entry.lock == name) return conflict(hold.mode, entry.mode);
    return hold.client->remarks.slot && entry.lock == slot_of(name, *hold.client->remarks.slot);
}

std::optional<Alarm> clash_in(const event::Stored& value) {
    std::map<std::uint8_t, const DurableHold*> slots;
    for (const DurableHold& hold : value.holds) {
        const DurableHold* rival = &value.holds.front();
        if (!conflict(rival->mode, hold.mode)) rival = &hold;
        if (const auto slot = hold.client->remarks.slot; slot && !slots.emplace(*slot, &hold).second)
            rival = slots.at(*slot);
        if (rival != &hold)
            return Alarm{Fault::overlap, section_of(value.lock, *rival), section_of(value.lock, hold)};
    }
    return std::nullopt;
}

}  // namespace

// A reclaim is not checked, because it reads no register, and so its node's copy may be old.
std::optional<Alarm> DurableDetector::check(const EventPtr& event) {
    if (is<event::Enter>(*event)) return enter(event);
    if (is<event::Stored>(*event)) return store(event);
    registers_.note(event);
    if (is<event::Exit>(*event) && !unconfirmed_.empty()) {
        const auto found =
            unconfirmed_.find({event->by, std::string{LockName{subject_of(*event)->lock}.own}});
        if (found != unconfirmed_.end()) found->second.second->close_if_its_exit(event);
    }
    return std::nullopt;
}

std::optional<Alarm> DurableDetector::enter(const EventPtr& event) {
    const auto& entry = std::get<event::Enter>(event->what);
    const std::string name{LockName{entry.subject.lock}.own};
    const EventPtr latest = registers_.latest(name);
    if (!latest) return std::nullopt;
    for (const DurableHold& hold : value_of(latest).holds) {
        // The entry's own hold has its token, and one with a higher token came after it.
        if (hold.token >= entry.token || !excludes(hold, name, entry.subject)) continue;
        Alarm alarm{Fault::overlap, section_of(name, hold), Section{event}};
        if (has(registers_.copy_at(event->by, name), hold.token)) return alarm;
        if (unconfirmed_.size() == most_unconfirmed) unconfirmed_.clear();
        unconfirmed_.insert_or_assign({event->by, name}, std::move(alarm));
        break;
    }
    return std::nullopt;
}

std::optional<Alarm> DurableDetector::store(const EventPtr& event) {
    const event::Stored& value = value_of(event);
    const EventPtr before = registers_.latest(value.lock);
    registers_.note(event);
    const auto waiting = unconfirmed_.extract({event->by, value.lock});
    if (waiting && has(event, waiting.mapped().first.token())) return waiting.mapped();
    // Every member repeats a clash, and so does every renewal.
    const std::optional<Alarm> clash = clash_in(value);
    return clash && before && clash_in(value_of(before)) ? std::nullopt : clash;
}

}  // namespace raa::monitor
