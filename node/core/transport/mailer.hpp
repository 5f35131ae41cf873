// Frames between the members of a formed group. Each arrives at most once, and only from the same group.
#pragma once

#include "node/core/base/journal.hpp"
#include "node/core/base/members.hpp"

namespace raa {

class Mailer {
public:
    Mailer(Io& io, const Journal& journal) : io_{io}, journal_{journal} {}

    void start(std::uint64_t agreement, const MemberList& list, const Address& own) {
        agreement_ = agreement;
        adopt(list);
        self_ = *list.find(own);
    }
    void adopt(const MemberList& list) { members_ = Members{list}; }

    [[nodiscard]] const Members& members() const { return members_; }  // none until started
    [[nodiscard]] Member self() const { return self_; }
    [[nodiscard]] std::optional<Epoch> epoch() const {
        return members_.list().changed() ? std::optional{members_.epoch()} : std::nullopt;
    }

    // Of our epoch or an earlier one, and from whoever has or last had the sender's seat.
    [[nodiscard]] bool is_ours(const Frame& frame) const {
        const MemberList& list = members_.list();
        const Epoch theirs = frame.epoch.value_or(Epoch{});
        return theirs <= list.epoch && frame.agreement == (frame.epoch ? list.lineage : agreement_) &&
               list.has_seat(frame.sender) && theirs >= list[frame.sender].added && frame.sender != self_;
    }

    void mail(Member to, Frame::Body body) {
        if (to == self_) return;
        const std::uint64_t group = epoch() ? members_.list().lineage : agreement_;
        io_.out.mail.push_back(
            {members_.address(to), Frame{group, self_, journal_.time(), std::move(body), epoch()}});
    }
    void mail_all(const Frame::Body& body) {
        for (const Member member : members_.ids()) mail(member, body);
    }

private:
    Io& io_;
    const Journal& journal_;
    std::uint64_t agreement_{};
    Members members_;
    Member self_{};
};

}  // namespace raa
