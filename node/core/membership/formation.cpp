#include "node/core/membership/formation.hpp"

#include <fmt/format.h>

#include "common/text/text.hpp"
#include "node/core/membership/applying.hpp"

namespace raa {
namespace {

constexpr Duration between_introductions = std::chrono::milliseconds{250};

}  // namespace

std::uint64_t digest(const Agreement& agreement) {
    const Settings& settings = agreement.settings;
    std::string text = fmt::format("{} {}", name_of(settings.algorithm), settings.lease.count());
    if (settings.ephemeral) text += " ephemeral";
    for (const Address& member : agreement.members) text += ' ' + member.text();
    return digest(text + '\n' + settings.group);
}

Formation::Formation(Io& io, const NodeConfig& config, Storage& storage)
    : io_{io}, config_{config}, storage_{storage} {
    form(restore(io, config));
    if (!formed() && !config.join) form(founding_.emplace(io, config, introductions_).consider());
}

void Formation::form(std::optional<Membership> membership) {
    if (!membership) return;
    founding_.reset();
    roster_.emplace(io_, config_, storage_, introductions_, std::move(*membership));
}

void Formation::receive(const Introduce& theirs) {
    if (!introductions_.admit(theirs)) return;
    if (roster_) return roster_->receive(theirs);
    if (theirs.standing == Standing::applying) return;
    // Rule F5. What was queued for an earlier process at our address may tell of a list that is long gone.
    if (theirs.list && theirs.answers != config_.seed)
        return introductions_.ask(theirs.address, introduction());
    form(founding_ ? founding_->receive(theirs) : receive_as_applicant(io_, config_, introductions_, theirs));
}

// A restarted member that was given no peers finds its group by the PINGs that still come to its address.
void Formation::receive(const Frame& frame) {
    if (const Ping* ping = std::get_if<Ping>(&frame.body)) introductions_.hear_of(ping->address);
}

// Rule F2.
void Formation::step() {
    if (io_.now.steady < introductions_.due()) return;
    if (roster_) return roster_->step();
    introductions_.forget_the_silent();
    if (founding_) form(founding_->consider());
    if (formed()) return;
    const Introduce ours = introduction();
    for (const Address& contact : introductions_.contacts()) introductions_.ask(contact, ours);
    introductions_.postpone(io_.now.steady + introductions_.paced(between_introductions));
    if (const std::string text = progress(); std::exchange(reported_progress_, text) != text)
        io_.out.log(founding_ && founding_->crowded(), text);
}

Introduce Formation::introduction() const {
    return founding_ ? founding_->introduction() : Introduce{Standing::applying, {config_.settings}};
}

std::string Formation::progress() const {
    return founding_ ? founding_->progress() : progress_of_applicant(config_, introductions_);
}

std::vector<Address> Formation::applicants() const {
    return roster_ ? roster_->applicants() : std::vector<Address>{};
}

std::vector<MemberView> Formation::members() const {
    std::vector<MemberView> views;
    if (!formed()) {
        for (const std::vector<Address>& some : {introductions_.candidates(), introductions_.unanswered()}) {
            for (const Address& address : some) views.push_back(introductions_.view_of(address));
        }
        return views;
    }
    for (const Seat& seat : membership().list.seats) {
        MemberView& view = views.emplace_back(introductions_.view_of(seat.address));
        if (seat.role != Role::voter) view.role = seat.role;
        view.up &= seat.taken();
    }
    return views;
}

}  // namespace raa
