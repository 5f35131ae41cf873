// Frames between the members of a formed group. Each arrives at most once, and only from the same agreement.
#pragma once

#include "node/core/base/journal.hpp"
#include "node/core/base/members.hpp"

namespace raa {

class Mailer {
public:
    Mailer(Io& io, const Journal& journal) : io_{io}, journal_{journal} {}

    void start(std::uint64_t agreement, Members members, const Address& own) {
        agreement_ = agreement;
        members_ = std::move(members);
        self_ = *members_.find(own);
    }

    [[nodiscard]] const Members& members() const { return members_; }  // none until started
    [[nodiscard]] Member self() const { return self_; }
    [[nodiscard]] bool accepts(const Frame& frame) const {
        return frame.agreement == agreement_ && members_.contains(frame.sender) && frame.sender != self_;
    }

    void mail(Member to, Frame::Body body) {
        if (to == self_) return;
        io_.out.mail.push_back(
            {members_.address(to), Frame{agreement_, self_, journal_.time(), std::move(body)}});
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
