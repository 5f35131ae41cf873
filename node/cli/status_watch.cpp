#include "node/cli/status_watch.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstring>
#include <set>

#include "common/clock/host.hpp"
#include "common/text/text.hpp"
#include "node/cli/client_commands.hpp"
#include "node/show/claims.hpp"
#include "node/show/holder_news.hpp"
#include "node/show/json_output.hpp"

namespace raa::cli {
namespace {

constexpr Duration rewatch_pause = std::chrono::milliseconds{100};

// Also true if writing would fail, so that the failure is reported.
bool stdout_has_room() {
    pollfd out{STDOUT_FILENO, POLLOUT, 0};
    return poll(&out, 1, 0) == 1;
}

// Prints the statuses that differ in their holders, across any number of connections. While stdout is full,
// it keeps only the latest.
class HolderLines {
public:
    HolderLines(std::string lock, bool json) : lock_{std::move(lock)}, json_{json} {}

    void show(call::Status status) {
        const bool blind = !status.self || (status.readiness != Readiness::ready &&
                                            status.unanswered.size() == status.members.size());
        if (std::exchange(blind_, blind) != blind)
            say(blind ? "the node cannot see the holders: " + printable(status.summary)
                      : "the node sees the holders again");
        if (!status.self) return;
        keep_unheard_holders(status);
        if (news_.is_news(status)) {
            const bool replaces_one = unprinted_.has_value();
            unprinted_ = status;
            if (replaces_one) unprinted_->skipped = true;
            print_if_room();
        }
        shown_ = std::move(status);
        shown_at_ = host_instant();
    }

    [[nodiscard]] bool waits_for_room() const { return unprinted_.has_value(); }

    void print_if_room() {
        if (!unprinted_ || !stdout_has_room()) return;
        print(json_ ? holders_to_json(lock_, *unprinted_) : line_of(*unprinted_));
        unprinted_.reset();
    }

    void node_gone() {
        if (!shown_) return;
        for (const Claim& claim : shown_->claims) unconfirmed_.insert(*claim.token);
    }

private:
    // A restarted node knows nothing of the holds that have yet to be reclaimed, which is no change of
    // holder.
    void keep_unheard_holders(call::Status& status) {
        std::erase_if(status.claims, [](const Claim& claim) { return !claim.token; });
        if (unconfirmed_.empty()) return;
        const Names old_names = names_in(*shown_);
        const Names names = names_in(status);
        std::set<Token> kept;
        for (Claim old : shown_->claims) {
            const auto member = std::ranges::find_if(status.unanswered, [&](Member it) {
                return name_of_member(names, it) == name_of_member(old_names, old.member);
            });
            const bool settled = std::ranges::any_of(status.claims, [&](const Claim& claim) {
                return claim.token == old.token || conflict(claim.mode, old.mode);
            });
            if (!unconfirmed_.contains(*old.token) || member == status.unanswered.end() || settled) continue;
            old.member = *member;
            old.age += host_instant() - shown_at_;
            kept.insert(*old.token);
            status.claims.push_back(std::move(old));
        }
        unconfirmed_ = std::move(kept);
        std::ranges::sort(status.claims, {}, [](const Claim& claim) { return *claim.token; });
    }

    [[nodiscard]] std::string line_of(const call::Status& status) const {
        const Names names = names_in(status);
        std::vector<std::string> parts;
        parts.reserve(status.claims.size());
        for (const Claim& claim : status.claims) parts.push_back(describe(claim, names));
        if (status.omitted > 0) parts.push_back(fmt::format("and by {} more", status.omitted));
        if (parts.empty()) parts.emplace_back(status.unanswered.empty() ? "free" : "not known to be held");
        for (const Member member : status.unanswered)
            parts.push_back("no answer from " + printable(name_of_member(names, member)));
        if (status.skipped.value_or(false)) parts.emplace_back("skipped some changes before this");
        return fmt::format("{} is {}", quote(lock_), fmt::join(parts, "; "));
    }

    static void print(const std::string& line) {
        if (std::fputs((line + '\n').c_str(), stdout) != EOF && std::fflush(stdout) == 0) return;
        throw Failure{ExitCode::io, fmt::format("cannot write to stdout: {}", std::strerror(errno))};
    }

    std::string lock_;
    bool json_;
    std::optional<call::Status> shown_;
    std::optional<call::Status> unprinted_;
    Instant shown_at_;
    HolderNews news_;
    bool blind_{};
    std::set<Token> unconfirmed_;  // shown before the node went, and not heard of since
};

// With `| head -1`, the next line that would find the pipe closed may be days away.
Notice next_notice_while_read(Channel& channel, HolderLines& lines) {
    while (channel.notices().empty()) {
        const short room = lines.waits_for_room() ? POLLOUT : 0;
        std::array<pollfd, 2> watched{{{channel.descriptor(), POLLIN, 0}, {STDOUT_FILENO, room, 0}}};
        poll_until(watched, channel.next_exchange());
        if ((watched[1].revents & ~POLLOUT) != 0) {
            std::raise(SIGPIPE);
            throw Failure{ExitCode::io, "stdout is closed, so the watch ends"};
        }
        lines.print_if_room();
        channel.exchange();
    }
    return channel.next_notice();
}

}  // namespace

void watch_holders(const Destination& node, const std::string& lock, bool json, Instant start_by) {
    HolderLines lines{lock, json};
    bool reached = false;
    bool complained = false;
    while (true) {
        bool for_good = false;
        try {
            Channel channel{node, "raa status --watch"};
            channel.ask(call::Inspect{.lock = lock, .watch = true});
            while (true) {
                Notice notice = next_notice_while_read(channel, lines);
                const auto* failed = std::get_if<call::Failed>(&notice.what);
                for_good = failed == nullptr || failed->error != call::Error::unavailable ||
                           failed->text.starts_with(call::removal_notice);
                auto status = expect<call::Status>(std::move(notice));
                reached = true;
                if (std::exchange(complained, false)) say("the node is back");
                lines.show(std::move(status));
            }
        } catch (const Failure& failure) {
            if (for_good || failure.code() != ExitCode::unavailable) throw;
            if (!reached && host_instant() >= start_by) throw;
            if (reached && !std::exchange(complained, true))
                say(fmt::format("{}; the watch goes on when it is back", failure.what()));
        }
        lines.node_gone();
        lines.print_if_room();
        poll_until({}, host_instant() + rewatch_pause);
    }
}

}  // namespace raa::cli
