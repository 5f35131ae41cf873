#include "node/lab/grade/live.hpp"

#include <netinet/in.h>
#include <sys/socket.h>

#include <deque>
#include <random>
#include <thread>

#include "common/clock/host.hpp"
#include "common/error.hpp"
#include "common/text/duration.hpp"
#include "node/lab/grade/live_judge.hpp"
#include "node/lab/grade/submission.hpp"
#include "node/lab/view/words.hpp"

namespace raa::lab {
namespace {

using namespace std::chrono_literals;

constexpr Duration between_starts = 500ms;
constexpr std::size_t lines_kept = 12;

bool is_free(std::size_t port) {
    const Descriptor probe{socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0)};
    const sockaddr_in address{AF_INET, htons(static_cast<std::uint16_t>(port)), {htonl(INADDR_LOOPBACK)}};
    return bind(probe.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0;
}

// They lie below those that the kernel gives out. raa also listens 1,000 above its port.
std::size_t first_of_free_ports(std::size_t count) {
    std::random_device random;
    for (int attempt = 0; attempt < 100; ++attempt) {
        const std::size_t first = 10'000 + random() % 9'000;
        std::size_t free = 0;
        while (free < count && is_free(first + free) && is_free(first + free + 1'000)) ++free;
        if (free == count) return first;
    }
    throw Failure{ExitCode::io, "found no free ports on loopback, from 10000 to 20000; stop what uses them"};
}

class LiveRun {
public:
    LiveRun(const Program& program, const Effort& effort)
        : program_{program},
          effort_{effort},
          size_{effort.groups.front()},
          judge_{size_},
          random_{effort.seed} {}

    Grade run() {
        const Instant start = host_instant();
        const Instant end = start + effort_.duration;
        std::optional<Grade::Counterexample> crash;
        for (Instant now = start; now < end && !judge_.has_seen_enough(); now = host_instant()) {
            if (copies_.size() < size_ && now >= start + between_starts * static_cast<int>(copies_.size()))
                start_copy();
            if (copies_.size() == size_) delay_somebody(now);
            const auto ended =
                std::ranges::find_if(copies_, [](const Copy& it) { return it.child.end().has_value(); });
            read_all(now - start);
            if (ended != copies_.end()) {
                crash = judge_exit(static_cast<std::size_t>(ended - copies_.begin()));
                break;  // the others may wait for it for ever
            }
            std::this_thread::sleep_for(LiveJudge::between_looks);
        }
        Grade grade = judge_.grade(host_instant() - start);
        const bool overlap = grade.failure && grade.failure->verdict.fault == Fault::overlap;
        if (crash && !overlap) grade.failure = crash;
        if (grade.failure && grade.failure->trace.steps.empty() && grade.failure->errors.empty())
            grade.failure->errors = {copies_.front().last_lines.begin(), copies_.front().last_lines.end()};
        return grade;
    }

private:
    struct Copy {
        explicit Copy(const Program& program) : child{program, Child::Output::terminal} {}

        Child child;
        std::deque<std::string> last_lines;
    };

    void start_copy() {
        Program copy = program_;
        copy.command.insert(copy.command.end(), {"-l", std::to_string(first_port_ + copies_.size())});
        for (std::size_t earlier = 0; earlier < copies_.size(); ++earlier)
            copy.command.push_back(fmt::format("localhost:{}", first_port_ + earlier));
        copies_.emplace_back(copy);
    }

    // To the others, a copy that is frozen for a moment is one whose messages are slow. A proxy would change
    // the addresses, by which many programs tell their peers apart.
    void delay_somebody(Instant now) {
        if (now < change_at_) return;
        if (frozen_) {
            copies_[*std::exchange(frozen_, std::nullopt)].child.freeze(false);
        } else {
            frozen_ = random_() % size_;
            copies_[*frozen_].child.freeze(true);
        }
        change_at_ = now + 10ms + std::chrono::milliseconds{random_() % 190};
    }

    void read_all(Duration since_start) {
        for (std::size_t node = 0; node < copies_.size(); ++node) {
            Copy& copy = copies_[node];
            for (const std::string& line : copy.child.take_lines()) {
                judge_.read(node, line, since_start);
                copy.last_lines.push_back(excerpt(trim(line), 200));
                if (copy.last_lines.size() > lines_kept) copy.last_lines.pop_front();
            }
        }
        judge_.end_look(frozen_);
    }

    // A program may stop after so many entries.
    [[nodiscard]] std::optional<Grade::Counterexample> judge_exit(std::size_t node) const {
        const Copy& copy = copies_[node];
        const std::string how = copy.child.end().value_or("");
        if (how == "exited with status 0" && judge_.has_entered(node)) return std::nullopt;
        return Grade::Counterexample{{Fault::crash, fmt::format("Node {} {}.", node, how)},
                                     {},
                                     {copy.last_lines.begin(), copy.last_lines.end()}};
    }

    const Program& program_;
    const Effort& effort_;
    std::size_t size_;
    std::size_t first_port_ = first_of_free_ports(size_);
    LiveJudge judge_;
    std::mt19937_64 random_;
    std::deque<Copy> copies_;
    std::optional<std::size_t> frozen_;
    Instant change_at_;
};

}  // namespace

Grade grade_live(const Program& program, const Effort& effort) {
    return LiveRun{program, effort}.run();
}

}  // namespace raa::lab
