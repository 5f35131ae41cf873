#include "node/cli/lock_paths.hpp"

#include <fmt/format.h>

#include <filesystem>

#include "node/cli/client_commands.hpp"

namespace raa::cli {
namespace {

namespace fs = std::filesystem;

constexpr int most_links = 40;  // as the kernel follows

bool is_path(const std::string& name) {
    std::error_code error;
    return looks_like_path(name) || fs::is_regular_file(name, error);
}

// As `realpath -m`. Unlike fs::weakly_canonical it follows a link to a file that does not exist yet, so that
// making the file does not change the lock.
fs::path follow(fs::path reached, const fs::path& rest, int& links) {
    for (const fs::path& part : rest) {
        if (part.empty() || part == ".") continue;
        reached = part == ".." ? reached.parent_path() : reached / part;
        std::error_code error;
        const fs::path target = fs::read_symlink(reached, error);
        if (!error && ++links <= most_links) reached = follow(reached.parent_path(), target, links);
    }
    return reached;
}

// A path may be longer than a name can be, and need not be UTF-8.
std::string name_for(const std::string& path) {
    if (is_name(path)) return path;
    const std::string suffix = fmt::format("...{:016x}", digest(path));
    return clip(path, limits::name_bytes - suffix.size()) + suffix;
}

}  // namespace

bool looks_like_path(std::string_view name) {
    return name.starts_with('/') || name.starts_with("./") || name.starts_with("../") ||
           name.ends_with(".lock");
}

std::vector<std::string> spellings_of(Channel& channel, const std::string& name) {
    if (!is_path(name)) return {name};
    std::error_code error;
    const fs::path absolute = fs::absolute(name, error);
    if (error) return {name};  // The working directory has been removed, so no other path leads there.
    int links = 0;
    const std::string resolved = name_for(follow({}, absolute, links));
    if (resolved == name || (channel.has_key() && glance(channel).prefixes)) return {name};
    return {name, resolved};
}

void add_claims(call::Status& status, call::Status other) {
    std::ranges::move(other.claims, std::back_inserter(status.claims));
    status.omitted += other.omitted;
    for (const Member member : other.unanswered) {
        if (std::ranges::count(status.unanswered, member) == 0) status.unanswered.push_back(member);
    }
}

call::Status inspect_spellings(Channel& channel, const std::string& name) {
    const auto inspect = [&](const std::string& lock) {
        return expect<call::Status>(channel.call(call::Inspect{.lock = lock}));
    };
    const std::vector<std::string> spellings = spellings_of(channel, name);
    call::Status status = inspect(name);
    if (spellings.size() > 1) add_claims(status, inspect(spellings.back()));
    return status;
}

}  // namespace raa::cli
