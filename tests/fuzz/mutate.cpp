#include <nlohmann/json.hpp>
#include <random>

#include "common/clock/time.hpp"
#include "common/protocol/client.hpp"
#include "tests/fuzz/targets.hpp"

namespace raa::fuzz {
namespace {

using Json = nlohmann::ordered_json;  // a node's message is refused if its keys change places

// Every value inside `value`, with its key.
void collect(Json& value, std::vector<std::pair<std::string, Json*>>& found) {
    if (!value.is_structured()) return;
    for (const auto& item : value.items()) {
        found.emplace_back(item.key(), &item.value());
        collect(item.value(), found);
    }
}

class Mutator {
public:
    Mutator(Syntax syntax, std::uint32_t seed) : syntax_{syntax}, random_{seed} {}

    void change(std::vector<std::string>& parts) {
        const auto place = parts.begin() + static_cast<std::ptrdiff_t>(below(parts.size()));
        switch (below(12)) {
        case 0:
            parts.erase(place);
            break;
        case 1:
            parts.insert(place, std::string{any(parts)});
            break;
        case 2:
            std::swap(*place, any(parts));
            break;
        case 3:
            // A pause, to the targets that run nodes.
            parts.insert(place, std::string(1, static_cast<char>(below(128))));
            break;
        default:
            change_field(*place, any(parts));
        }
    }

private:
    std::size_t below(std::size_t bound) { return random_() % bound; }
    template <class List>
    auto any(List& list) -> decltype(list[0]) {
        return list[below(list.size())];
    }

    [[nodiscard]] Json parse(const std::string& part) const {
        // The library recurses once for each level, and allocates what a header claims.
        if (part.size() > 4'096) return {};
        try {
            return syntax_ == Syntax::msgpack ? Json::from_msgpack(part) : Json::parse(part);
        } catch (const std::exception&) {
            return {};
        }
    }

    void change_field(std::string& part, const std::string& other_part) {
        Json root = parse(part);
        Json other = parse(other_part);
        std::vector<std::pair<std::string, Json*>> fields;
        std::vector<std::pair<std::string, Json*>> donors;
        collect(root, fields);
        collect(other, donors);
        if (fields.empty()) return;

        const auto& [key, value] = any(fields);
        std::erase_if(donors, [&wanted = key](const auto& donor) { return donor.first != wanted; });
        *value = !donors.empty() && below(4) == 0 ? *any(donors).second : changed(*value);

        part.clear();
        if (syntax_ == Syntax::msgpack) return Json::to_msgpack(root, part);
        part = root.dump(-1, ' ', false, Json::error_handler_t::replace);
    }

    Json changed(Json value) {
        if (below(32) == 0) return nullptr;
        if (value.is_boolean()) return !value.get<bool>();
        if (value.is_number_integer()) return number_near(value.get<std::uint64_t>());
        if (value.is_string()) return word_like(value.get<std::string>());
        if (value.is_binary() && !value.get_binary().empty()) {
            // The ends of an incarnation or a stamp are its member and the low byte of its number or time.
            std::vector<std::uint8_t>& bytes = value.get_binary();
            std::uint8_t& byte = below(3) == 0 ? any(bytes) : below(2) == 0 ? bytes.front() : bytes.back();
            byte = static_cast<std::uint8_t>(number_near(byte).get<std::uint64_t>());
        }
        if (value.is_array() && !value.empty()) {
            const std::size_t item = below(value.size());
            below(2) == 0 ? value.erase(item) : value.push_back(Json(value[item]));
        }
        return value;
    }

    Json number_near(std::uint64_t number) {
        static constexpr std::array edges{6U, 8U, 16U, 32U, 52U, 58U, 62U, 63U};
        const std::uint64_t edge = (std::uint64_t{1} << any(edges)) - below(2);
        const std::array choices{number + 1,
                                 number - 1,
                                 number * 2,
                                 std::uint64_t{below(4)},
                                 std::uint64_t{below(names(Verb{}).size())},
                                 edge,
                                 edge,
                                 -edge};
        const std::uint64_t chosen = any(choices);
        return below(4) == 0 ? Json(static_cast<std::int64_t>(chosen)) : Json(chosen);
    }

    // Another name of the same enum, or else an awkward text.
    std::string word_like(const std::string& word) {
        std::vector<std::string_view> choices{
            "", "a", "b", "localhost:1", "localhost:9", "\x1b[2J\n\"</script>"};
        const auto consider = [&](const auto& all) {
            if (std::ranges::count(all, word) > 0) choices.assign(all.begin(), all.end());
        };
        consider(names(Mode{}));
        consider(names(Algorithm{}));
        consider(names(call::Operation{}));
        return below(16) == 0 ? std::string(limits::name_bytes + below(2), 'x') : std::string{any(choices)};
    }

    Syntax syntax_;
    std::mt19937 random_;
};

}  // namespace

std::vector<std::string> split(std::string_view input, Syntax syntax) {
    const std::string_view between = separator(syntax);
    std::vector<std::string> parts;
    for (std::size_t end = input.find(between); end != std::string_view::npos; end = input.find(between)) {
        parts.emplace_back(input.substr(0, end));
        input.remove_prefix(end + between.size());
    }
    parts.emplace_back(input);
    return parts;
}

std::string join(const std::vector<std::string>& parts, Syntax syntax) {
    std::string input;
    for (const std::string& part : parts) {
        if (&part != parts.data()) input += separator(syntax);
        input += part;
    }
    return input;
}

std::string mutate(std::string_view input, Syntax syntax, std::uint32_t seed) {
    std::vector<std::string> parts = split(input, syntax);
    Mutator{syntax, seed}.change(parts);
    return join(parts, syntax);
}

}  // namespace raa::fuzz
