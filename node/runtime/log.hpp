// What a node tells its user: the story on stdout, and problems on stderr.
#pragma once

#include <map>

#include "common/text/story.hpp"
#include "node/runtime/spool.hpp"

namespace raa::runtime {

// Each includes those before it.
enum class Verbosity : std::uint8_t { problems, membership, story, messages };

class Log {
public:
    Log(Verbosity verbosity, std::string_view node_name);

    // Texts are printable already.
    void note(std::string_view text);
    void problem(std::string_view text);
    void tell(const Event& event, const NameOf& name_of_member);

    // For problems that others can cause at will: one line for each `kind` every few seconds, however many.
    void complain(std::string_view kind, std::string_view text);

private:
    struct Complaint {
        Instant quiet_until;
        std::uint64_t untold{};
    };

    [[nodiscard]] std::string line(WallTime time, std::string_view clock, std::string_view text) const;

    Verbosity verbosity_;
    std::string name_;
    std::map<std::string, Complaint, std::less<>> complaints_;
    Spool out_;
    Spool err_;
};

}  // namespace raa::runtime
