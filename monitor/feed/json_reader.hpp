// Reads back what json_writer.hpp wrote, within the bounds that the wire format has.
#pragma once

#include <fmt/format.h>

#include "common/error.hpp"
#include "common/text/text.hpp"
#include "monitor/feed/json_writer.hpp"

namespace raa::monitor::json {

// Far above any real value, and low enough that no sum of a few overflows.
inline constexpr std::uint64_t largest_counter = std::uint64_t{1} << 62U;
inline constexpr std::int64_t largest_time = std::int64_t{1} << 58U;

template <class T>
void read(Value in, T& value);

[[noreturn]] inline void refuse(std::string_view word, std::string_view expected) {
    throw Malformed{fmt::format("{} is not {}", quote(word), expected)};
}

class Fields {
public:
    explicit Fields(Value object) : object_{object} {}

    template <class T>
    void operator()(std::string_view key, T& value) {
        const std::optional<Value> found = object_.find(key);
        if constexpr (is_a<T, std::optional>) {
            if (found) read_field(*found, value.emplace());
        } else if (!found) {
            throw Malformed{fmt::format("the field '{}' is missing", key)};
        } else if constexpr (is_a<T, std::variant>) {
            read_variant(found->text(), value);
        } else {
            read_field(*found, value);
        }
    }

private:
    static void read_field(Value in, auto& value) {
        try {
            read(in, value);
        } catch (const Malformed& fault) {
            throw Malformed{fmt::format("in '{}', {}", in.key(), fault.what())};
        }
    }

    template <class... Kinds>
    void read_variant(std::string_view tag, std::variant<Kinds...>& value) {
        if (!((tag == Kinds::tag && (Kinds::fields(value.template emplace<Kinds>(), *this), true)) || ...)) {
            refuse(tag, "a kind of line that a recording has");
        }
    }

    Value object_;
};

inline Incarnation read_incarnation(std::string_view text) {
    const char* const end = text.end();
    std::uint8_t member = 0;
    std::uint64_t number = 0;
    const auto [dash, error] = std::from_chars(text.begin(), end, member);
    if (error == std::errc{} && member < limits::members && dash != end && *dash == '-') {
        const auto rest = std::from_chars(dash + 1, end, number, 16);
        if (rest.ec == std::errc{} && rest.ptr == end) return {Member{member}, number};
    }
    refuse(text, "an incarnation");
}

template <class T>
void read(Value in, T& value) {
    if constexpr (std::same_as<T, bool>) {
        value = in.boolean();
    } else if constexpr (std::unsigned_integral<T>) {
        value = static_cast<T>(in.natural(std::numeric_limits<T>::max()));
    } else if constexpr (std::same_as<T, std::int64_t>) {
        value = in.integer(std::numeric_limits<T>::min(), std::numeric_limits<T>::max());
    } else if constexpr (std::same_as<T, std::string>) {
        value = in.text();
    } else if constexpr (NamedEnum<T>) {
        constexpr auto all = names(T{});
        const auto found = std::ranges::find(all, in.text());
        if (found == all.end()) refuse(in.text(), "one of its values");
        value = static_cast<T>(found - all.begin());
    } else if constexpr (std::same_as<T, Member>) {
        value = static_cast<Member>(in.natural(limits::members - 1));
    } else if constexpr (std::is_enum_v<T>) {
        value = static_cast<T>(in.natural(largest_counter));
    } else if constexpr (std::same_as<T, Duration>) {
        value = Duration{in.integer(0, largest_time)};
    } else if constexpr (std::same_as<T, WallTime>) {
        value = WallTime{Duration{in.integer(-largest_time, largest_time)}};
    } else if constexpr (std::same_as<T, Address>) {
        try {
            value = parse_address(in.text());
        } catch (const Failure&) {
            refuse(in.text(), "an address");
        }
    } else if constexpr (std::same_as<T, Incarnation>) {
        value = read_incarnation(in.text());
    } else if constexpr (std::same_as<T, Stamp>) {
        Fields field{in};
        field("time", value.time);
        field("by", value.by);
    } else if constexpr (std::same_as<T, VectorClock>) {
        in.each_pair([&](Value entry) {
            if (value.entries().size() == 16 * limits::members) throw Malformed{"it has too many entries"};
            value.set(read_incarnation(entry.key()), entry.natural(largest_counter));
        });
    } else if constexpr (is_a<T, std::shared_ptr>) {
        auto made = std::make_shared<std::remove_const_t<typename T::element_type>>();
        read(in, *made);
        value = std::move(made);
    } else if constexpr (is_a<T, std::vector>) {
        in.each_item([&](Value item) { read(item, value.emplace_back()); });
    } else if constexpr (is_a<T, std::map>) {
        in.each_pair([&](Value item) { read(item, value[std::string{item.key()}]); });
    } else {
        Fields field{in};
        T::fields(value, field);
    }
}

}  // namespace raa::monitor::json
