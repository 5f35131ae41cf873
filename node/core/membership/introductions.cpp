#include "node/core/membership/introductions.hpp"

#include <fmt/format.h>

#include "common/text/text.hpp"

namespace raa {
namespace {

constexpr Duration after_news = std::chrono::milliseconds{20};  // so that one batch carries much news
constexpr Duration forget_after = std::chrono::seconds{2};

bool well_formed(const Introduce& it) {
    if (it.agreement.members.size() > Introductions::most_contacts || it.aliases.size() > limits::members ||
        it.list.has_value() != (it.standing == Standing::formed) ||
        (it.committed() && !it.agreement.well_formed()))
        return false;
    if (it.has_changed_list()) return it.list->well_formed() && it.list->founders == it.agreement.members;
    return !it.list || it.list == MemberList::of(it.agreement);
}

}  // namespace

void Introductions::ask(const Address& to, Introduce ours) {
    ours.wants_answer = true;
    tell(to, std::move(ours));
}

void Introductions::tell(const Address& to, Introduce ours) {
    ours.address = config_.address;
    ours.dialled = to;
    ours.aliases = aliases_;
    ours.process = config_.seed;
    ours.name = config_.name;
    ours.version = config_.version;
    ours.fingerprints = config_.fingerprints;
    io_.out.mail.push_back({to, std::move(ours)});
}

void Introductions::hurry() {
    due_ = std::min(due_, io_.now.steady + paced(after_news));
}

// Everybody introduces itself to everybody, so a large group on few cores must go slower.
Duration Introductions::paced(Duration span) const {
    return span * (1 + config_.settings.size / 8);
}

bool Introductions::admit(const Introduce& theirs) {
    if (!well_formed(theirs)) return false;
    const bool by_alias = theirs.dialled != config_.address;
    if (by_alias && !contains(aliases_, theirs.dialled) && aliases_.size() < limits::members)
        aliases_.push_back(theirs.dialled);
    if (theirs.address != config_.address) return true;
    if (by_alias && theirs.process != config_.seed) {
        complain(theirs, fmt::format("another node also calls itself {}; give each its own --advertise",
                                     config_.address.text()));
    }
    return false;
}

bool Introductions::remember(const Introduce& theirs) {
    if (heard_.size() >= most_contacts && !heard_.contains(theirs.address)) return false;
    return heard_.insert_or_assign(theirs.address, Heard{theirs, io_.now.steady}).second;
}

void Introductions::hear_of(const Address& address) {
    if (mentioned_.size() < most_contacts && mentioned_.insert_or_assign(address, io_.now.steady).second)
        hurry();
}

void Introductions::forget_the_silent() {
    const Instant long_ago = io_.now.steady - paced(forget_after);
    std::erase_if(heard_, [&](const auto& entry) { return entry.second.when < long_ago; });
    std::erase_if(mentioned_, [&](const auto& entry) { return entry.second < long_ago; });
}

void Introductions::forget_all_but(const std::function<bool(const Address&)>& kept) {
    std::erase_if(heard_, [&](const auto& entry) { return !kept(entry.first); });
}

void Introductions::complain(const Introduce& about, const std::string& text) {
    if (complained_of_.size() >= most_contacts) complained_of_.clear();
    if (complained_of_.insert(about.process).second) io_.problem(text);
}

const Introduce* Introductions::said_by(const Address& address) const {
    const auto found = heard_.find(address);
    return found == heard_.end() ? nullptr : &found->second.said;
}

// A listed peer stays a contact after it has answered under another address, which may not work from here.
std::set<Address> Introductions::contacts() const {
    std::set<Address> all{config_.peers.begin(), config_.peers.end()};
    for (const auto& [address, heard] : heard_) all.insert(address);
    for (const auto& [address, when] : mentioned_) all.insert(address);
    all.erase(config_.address);
    return all;
}

std::vector<Address> Introductions::unanswered() const {
    std::set<Address> rest = contacts();
    for (const Address& alias : aliases_) rest.erase(alias);
    for (const auto& [address, heard] : heard_) {
        rest.erase(address);
        for (const Address& alias : heard.said.aliases) rest.erase(alias);
    }
    return {rest.begin(), rest.end()};
}

std::vector<Address> Introductions::candidates() const {
    std::vector<Address> all;
    for (const auto& [address, heard] : heard_) {
        if (heard.said.agreement.settings == config_.settings && !heard.said.list) all.push_back(address);
    }
    all.insert(std::ranges::lower_bound(all, config_.address), config_.address);
    return all;
}

MemberView Introductions::view_of(const Address& address) const {
    if (address == config_.address)
        return {address, config_.name, config_.version, true, std::nullopt, config_.fingerprints};
    const Introduce* said = said_by(address);
    if (said == nullptr) return {address, address.text()};
    MemberView view{address,
                    clip(said->name, limits::name_bytes),
                    clip(said->version, limits::name_bytes),
                    true,
                    std::nullopt,
                    said->fingerprints};
    for (auto* text : {&view.fingerprints.secret, &view.fingerprints.also_secret}) {
        if (*text) *text = clip(**text, limits::name_bytes);
    }
    return view;
}

}  // namespace raa
