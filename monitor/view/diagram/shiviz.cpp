#include <fmt/format.h>

#include <cctype>
#include <nlohmann/json.hpp>
#include <set>

#include "monitor/model/holds.hpp"
#include "monitor/view/diagram/causality.hpp"
#include "monitor/view/diagram/diagram.hpp"

namespace raa::monitor {
namespace {

// The expression that parses an entry, and an empty delimiter, as the log holds one execution.
constexpr std::string_view header = "(?<host>\\S+) (?<clock>{.*})\\n(?<event>.*)\n\n";

// A host stands both bare and as a JSON key. The two must read the same, so it has nothing to escape.
std::vector<std::string> host_names(const std::vector<Incarnation>& lives, const Group& group) {
    std::vector<std::string> hosts;
    std::set<std::string> taken;
    for (const Incarnation& life : lives) {
        std::string name = group.name(life.member);
        const auto unsafe = [](unsigned char c) {
            return std::isalnum(c) == 0 && c != ':' && c != '.' && c != '-';
        };
        std::ranges::replace_if(name, unsafe, '_');
        std::string host = name;
        for (int ordinal = 2; !taken.insert(host).second; ++ordinal)
            host = fmt::format("{}~{}", name, ordinal);
        hosts.push_back(std::move(host));
    }
    return hosts;
}

}  // namespace

std::string shiviz_log(const Excerpt& excerpt) {
    const std::vector<EventPtr> events = excerpt.events();
    const Causality causality{events};
    const std::vector<std::string> hosts = host_names(causality.lives(), excerpt.group());

    std::string log{header};
    Holds holds;
    for (std::size_t index = 0; index < events.size(); ++index) {
        const Causality::Place& place = causality.place(index);
        nlohmann::json clock;
        for (std::size_t life = 0; life < hosts.size(); ++life) {
            if (place.clock[life] > 0) clock[hosts[life]] = place.clock[life];
        }
        log += fmt::format("{} {}\n{}\n", hosts[place.life], clock.dump(),
                           holds.narrate(events[index], excerpt.group()));
    }
    return log;
}

}  // namespace raa::monitor
