// The lines of a recording that are not events. Each names its kind under "record".
#pragma once

#include "monitor/model/findings.hpp"

namespace raa::monitor::record {

struct Header {
    static constexpr std::string_view tag = "header";
    static constexpr std::string_view our_format = "raa-recording";
    static constexpr std::uint64_t our_version = 1;
    std::string format{our_format};
    std::uint64_t version = our_version;

    static void fields(auto& self, auto& field) {
        field("format", self.format);
        field("version", self.version);
    }
};

struct GroupLine : Group {
    static constexpr std::string_view tag = "group";
};
struct WindowLine : Window {
    static constexpr std::string_view tag = "window";
};
struct GapLine : Gap {
    static constexpr std::string_view tag = "gap";
};

struct HeartbeatLine {
    static constexpr std::string_view tag = "pulse";
    Heartbeat heartbeat;

    static void fields(auto& self, auto& field) { field("pulse", self.heartbeat); }
};

struct Count {
    static constexpr std::string_view tag = "eventcount";
    Member owner{};
    EventcountValue count;

    static void fields(auto& self, auto& field) {
        field("owner", self.owner);
        EventcountValue::fields(self.count, field);
    }
};

// Gives the number of an incarnation's last event, so that a replay notices if the last ones were taken out.
struct Close {
    static constexpr std::string_view tag = "close";
    Incarnation of;
    std::uint64_t last{};

    static void fields(auto& self, auto& field) {
        field("incarnation", self.of);
        field("last", self.last);
    }
};

// The last line, which has the summary. A replay reads only the blind spots, and works the rest out again.
struct End {
    static constexpr std::string_view tag = "end";
    std::optional<std::vector<BlindSpot>> unwatched;

    static void fields(auto& self, auto& field) { field("unwatched", self.unwatched); }
};

using Record = std::variant<Header, GroupLine, WindowLine, GapLine, HeartbeatLine, Count, Close, End>;

}  // namespace raa::monitor::record
