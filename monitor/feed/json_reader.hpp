// Reads back what json_writer.hpp wrote, within the bounds that the wire format has.
#pragma once

#include <fmt/format.h>
#include <simdjson.h>

#include <charconv>

#include "common/error.hpp"
#include "common/text/text.hpp"
#include "monitor/feed/json_writer.hpp"

namespace raa::monitor::json {

using codec::largest_counter;
using codec::largest_time;
using codec::Malformed;

// The line stops in the middle of a value, as the last line does if its writer was killed.
class Unfinished : public Malformed {
public:
    using Malformed::Malformed;
};

// A view of one parsed value. Asking for another type than it has throws Malformed.
class Value {
public:
    explicit Value(simdjson::dom::element element) : element_{element} {}

    [[nodiscard]] bool boolean() const { return as<bool>("true or false"); }
    [[nodiscard]] std::uint64_t natural(std::uint64_t most) const;
    [[nodiscard]] std::int64_t integer(std::int64_t least, std::int64_t most) const;
    [[nodiscard]] std::string_view text() const { return as<std::string_view>("text"); }
    [[nodiscard]] std::optional<Value> find(std::string_view key) const;  // A null counts as absent.

    void each_item(const auto& use) const {
        for (const simdjson::dom::element item : as<simdjson::dom::array>("a list")) use(Value{item});
    }
    void each_pair(const auto& use) const {
        for (const auto [key, item] : as<simdjson::dom::object>("an object")) use(key, Value{item});
    }

private:
    template <class T>
    T as(std::string_view type) const {
        T value{};
        if (element_.get(value) != simdjson::SUCCESS) throw Malformed{fmt::format("expected {}", type)};
        return value;
    }

    simdjson::dom::element element_;
};

class Parser {
public:
    explicit Parser(std::size_t longest_line);
    // The result is valid until the next call. Throws Malformed.
    Value parse(std::string_view line);

private:
    simdjson::dom::parser parser_;
};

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
            if (found) read_field(key, *found, value.emplace());
        } else if (!found) {
            codec::refuse_missing(key);
        } else if constexpr (is_a<T, std::variant>) {
            read_variant(found->text(), value);
        } else {
            read_field(key, *found, value);
        }
    }

private:
    static void read_field(std::string_view key, Value in, auto& value) {
        try {
            read(in, value);
        } catch (const Malformed& fault) {
            codec::refuse_field(key, fault);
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
        in.each_pair([&](std::string_view key, Value entry) {
            if (value.entries().size() == codec::longest_vector) throw Malformed{"it has too many entries"};
            value.set(read_incarnation(key), entry.natural(largest_counter));
        });
    } else if constexpr (is_a<T, std::shared_ptr>) {
        auto made = std::make_shared<std::remove_const_t<typename T::element_type>>();
        read(in, *made);
        value = std::move(made);
    } else if constexpr (is_a<T, std::vector>) {
        in.each_item([&](Value item) { read(item, value.emplace_back()); });
    } else if constexpr (is_a<T, std::map>) {
        in.each_pair([&](std::string_view key, Value item) { read(item, value[std::string{key}]); });
    } else {
        Fields field{in};
        T::fields(value, field);
    }
}

}  // namespace raa::monitor::json
