// Addresses the frames between the members of a formed group, and tells that group's frames from others. A
// frame may be lost, repeated or late.
#pragma once

#include "common/invariant.hpp"
#include "node/core/base/journal.hpp"
#include "node/core/base/members.hpp"

namespace raa {

class Mailer {
public:
    Mailer(Io& io, const Journal& journal) : io_{io}, journal_{journal} {}

    void start(std::uint64_t agreement, const MemberList& list, const Address& own) {
        agreement_ = agreement;
        adopt(list);
        const std::optional<Member> seat = list.find(own);
        RAA_INVARIANT(seat, "{} would start in a group that has no seat for it", own.text());
        self_ = *seat;
    }
    void adopt(const MemberList& list) { members_ = Members{list}; }

    [[nodiscard]] const Members& members() const { return members_; }  // none until started
    [[nodiscard]] Member self() const { return self_; }

    // The frame must be of our epoch or an earlier one, and not from a previous occupant of the sender's
    // seat.
    [[nodiscard]] bool is_ours(const Frame& frame) const {
        const MemberList& list = members_.list();
        return frame.epoch <= list.epoch && frame.lineage == lineage_at(frame.epoch) &&
               list.has_seat(frame.sender) && frame.epoch >= list[frame.sender].added &&
               frame.sender != self_;
    }

    void mail(Member to, Frame::Body body) {
        if (to == self_) return;
        const Epoch epoch = members_.epoch();
        io_.out.mail.push_back(
            {members_.address(to), Frame{lineage_at(epoch), self_, journal_.time(), std::move(body), epoch}});
    }
    void mail_all(const Frame::Body& body) {
        for (const Member member : members_.ids()) mail(member, body);
    }

private:
    // A list's lineage is drawn at its first change, so members that have yet to hear of that cannot name it.
    [[nodiscard]] std::uint64_t lineage_at(Epoch epoch) const {
        return epoch == Epoch{} ? agreement_ : members_.list().lineage;
    }

    Io& io_;
    const Journal& journal_;
    std::uint64_t agreement_{};
    Members members_;
    Member self_{};
};

}  // namespace raa
