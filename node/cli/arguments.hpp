// The client commands' options. They are read with getopt_long, as flock's are: it bundles short options, and
// it can stop at the job's command, whose arguments must arrive untouched.
#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "common/clock/time.hpp"
#include "common/error.hpp"
#include "node/client/dial.hpp"

namespace raa::cli {

using Words = std::span<char*>;  // from the command's own name on

// Thrown once --help or --version has been printed.
struct Answered {};

class Arguments {
public:
    // `command` reads like "raa lock". --help, --version and --node are built in.
    Arguments(std::string command, std::string_view help);

    // `letters` are the short forms, and `names` the long ones.
    void flag(std::string_view letters, std::vector<const char*> names, std::function<void()> set);
    void option(std::string_view letters, std::vector<const char*> names,
                std::function<void(const char*)> set);
    void duration(std::string_view letters, std::vector<const char*> names, std::optional<Duration>& value);

    // Returns the operands. After `own_operands` of them, the next one starts a job's command, and from there
    // on nothing is an option.
    std::vector<std::string> parse(Words words, std::size_t own_operands = SIZE_MAX);

    [[nodiscard]] LocalNode node() const { return LocalNode{node_}; }
    [[nodiscard]] Failure misuse(std::string_view fault) const;
    // Throws misuse(). `what` reads like "-E".
    [[nodiscard]] std::int64_t integer(std::string_view text, std::string_view what, std::int64_t least,
                                       std::int64_t most) const;

private:
    struct Option {
        std::string letters;
        std::vector<const char*> names;
        bool takes_value{};
        std::function<void(const char*)> set;
    };

    std::string command_;
    std::vector<Option> options_;
    std::optional<std::string> node_;
};

}  // namespace raa::cli
