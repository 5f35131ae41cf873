// What is remembered of the jobs of `raa once`, and of how any command ended.
#pragma once

#include "common/protocol/group.hpp"

namespace raa {

enum class Per : std::uint8_t { minute, hour, day, week, month };
constexpr auto names(Per /*unused*/) {
    return name_list("minute", "hour", "day", "week", "month");
}

// A run of `raa once --per`.
struct Run {
    Per per{};
    WallTime at;                     // when its command was typed, by the caller's clock
    std::optional<Duration> length;  // of its period, in place of `per`

    [[nodiscard]] bool has_same_schedule(const Run& other) const {
        return length ? length == other.length : !other.length && per == other.per;
    }
    // Of a month, the longest.
    [[nodiscard]] Duration period_length() const {
        constexpr std::array minutes{1, 60, 24 * 60, 7 * 24 * 60, 31 * 24 * 60};  // by Per
        return length.value_or(std::chrono::minutes{minutes.at(raw(per))});
    }
    bool operator==(const Run&) const = default;
    static void fields(auto& self, auto& field) {
        field("per", self.per);
        field("at_us", self.at);
        field("length_us", self.length);
    }
};

// One period of some caller's time zone.
struct Period {
    WallTime begin;
    WallTime end;  // the beginning of the next

    [[nodiscard]] bool contains(WallTime time) const { return begin <= time && time < end; }
    static void fields(auto& self, auto& field) {
        field("begin_us", self.begin);
        field("end_us", self.end);
    }
};

// `raa once` has run the job `name` for `key`, under a hold with this token.
struct Record {
    std::string name;
    std::string key;
    Token token{};
    std::optional<Run> run;  // none under --key, and in the records of release 1.1

    static void fields(auto& self, auto& field) {
        field("name", self.name);
        field("key", self.key);
        field("token", self.token);
        field("run", self.run);
    }
};

enum class JobEnd : std::uint8_t { exited, max_hold, lock_lost };
constexpr auto names(JobEnd /*unused*/) {
    return name_list("exited", "max_hold", "lock_lost");
}

// How the command of `raa lock` or `raa once` ended.
struct JobOutcome {
    std::uint8_t exit_code{};  // that raa itself exits with
    JobEnd end{};

    [[nodiscard]] bool succeeded() const { return exit_code == 0; }
    static void fields(auto& self, auto& field) {
        field("exit_code", self.exit_code);
        field("end", self.end);
    }
};

// One attempt at a job, for `raa jobs`.
struct JobRun {
    std::string key;
    Token token{};  // of its hold
    std::optional<Run> run;
    std::string host;               // empty in a run that release 1.1 recorded
    std::optional<WallTime> began;  // by the group's clock; likewise missing there
    std::optional<Duration> took;
    std::optional<JobOutcome> outcome;  // none while it runs, and if its end was never reported
    bool recorded = false;              // it made its key or period done, as --at-most-once does at the start

    [[nodiscard]] bool succeeded() const { return outcome && outcome->succeeded(); }
    static void fields(auto& self, auto& field) {
        field("key", self.key);
        field("token", self.token);
        field("run", self.run);
        field("host", self.host);
        field("began_us", self.began);
        field("took_us", self.took);
        field("outcome", self.outcome);
        field("recorded", self.recorded);
    }
};

inline const JobRun* last_success(const std::vector<JobRun>& runs) {
    const auto found = std::find_if(runs.rbegin(), runs.rend(), std::mem_fn(&JobRun::succeeded));
    return found == runs.rend() ? nullptr : &*found;
}

struct JobHistory {
    std::string name;
    std::vector<JobRun> runs;  // the latest ones, oldest first; the last success is always among them

    static void fields(auto& self, auto& field) {
        field("name", self.name);
        field("runs", self.runs);
    }
};

// A period whose job is done.
struct DonePeriod {
    std::string key;
    Run run;

    static void fields(auto& self, auto& field) {
        field("key", self.key);
        field("run", self.run);
    }
};

}  // namespace raa
