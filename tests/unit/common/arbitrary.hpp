// Random values of any struct that lists its fields, and a way to compare two that owes nothing to the
// codec.
#pragma once

#include <limits>

#include "common/codec/codec.hpp"
#include "tests/unit/common/property.hpp"

namespace raa::test {

template <class T>
concept Pointer = requires {
    typename T::element_type;
};
template <class T>
concept Optional = requires(T value) {
    value.has_value();
};
template <class T>
concept Variant = requires(T value) {
    value.valueless_by_exception();
};
using Counts = std::map<std::string, std::uint64_t>;

template <class T>
concept HasFieldsInOrder = requires {
    T::field_names;
};
template <class T>
concept HasFields = HasFieldsInOrder<T> || requires(T& value, int field) {
    T::fields(value, field);
};

// Calls `use(name, field)` for each field, in whichever way the struct lists them.
template <class T>
void for_each_field(T& value, auto& use) {
    if constexpr (HasFieldsInOrder<T>) {
        std::string_view rest = T::field_names;
        [[maybe_unused]] const auto next_name = [&rest] {
            const std::string_view name = rest.substr(0, rest.find(", "));
            rest.remove_prefix(std::min(rest.size(), name.size() + 2));
            return name;
        };
        std::apply([&](auto&... field) { (use(next_name(), field), ...); }, value.fields_in_order());
    } else {
        T::fields(value, use);
    }
}

struct Fill {
    Dice& dice;

    template <class T>
    void operator()(std::string_view /*key*/, T& value) {
        if constexpr (std::same_as<T, bool>) {
            value = dice.coin();
        } else if constexpr (std::integral<T>) {
            value = static_cast<T>(dice.up_to(std::numeric_limits<std::uint64_t>::max()));
        } else if constexpr (NamedEnum<T>) {
            value = static_cast<T>(dice.below(names(value).size()));
        } else if constexpr (std::is_enum_v<T>) {
            value = static_cast<T>(dice.up_to(std::same_as<T, Member> ? limits::members - 1 : 1ULL << 62U));
        } else if constexpr (std::same_as<T, std::string>) {
            value = dice.text();
        } else if constexpr (std::same_as<T, Duration>) {
            value = Duration{dice.up_to(1ULL << 58U)};
        } else if constexpr (std::same_as<T, WallTime>) {
            value = WallTime{make<Duration>()};
            if (dice.coin()) value = WallTime{-value.time_since_epoch()};
        } else if constexpr (std::same_as<T, Address>) {
            value = {dice.coin() ? "fe80::1" : "db-1.example",
                     static_cast<std::uint16_t>(1 + dice.up_to(65534))};
        } else if constexpr (std::same_as<T, Incarnation>) {
            value = {make<Member>(), dice.next()};
        } else if constexpr (std::same_as<T, Stamp>) {
            value = {make<LamportTime>(), make<Incarnation>()};
        } else if constexpr (std::same_as<T, VectorClock>) {
            for (const Stamp& entry : make<std::vector<Stamp>>()) value.set(entry.by, raw(entry.time));
        } else if constexpr (std::same_as<T, Counts>) {
            for (const std::string& kind : make<std::vector<std::string>>()) value[kind] = dice.next();
        } else if constexpr (Pointer<T>) {
            value = std::make_shared<typename T::element_type>(
                make<std::remove_const_t<typename T::element_type>>());
        } else if constexpr (Optional<T>) {
            if (dice.coin()) value = make<typename T::value_type>();
        } else if constexpr (Variant<T>) {
            choose(value);
        } else if constexpr (std::ranges::range<T>) {
            value.resize(dice.below(4));
            for (auto& item : value) (*this)("", item);
        } else {
            for_each_field(value, *this);
        }
    }

    template <class T>
    T make() {
        T value{};
        (*this)("", value);
        return value;
    }

    template <class... Kinds>
    void choose(std::variant<Kinds...>& value) {
        std::size_t skip = dice.below(sizeof...(Kinds));
        ((skip-- == 0 ? (*this)("", value.template emplace<Kinds>()) : void()), ...);
    }
};

// Writes out every field.
struct Spell {
    std::string text;

    template <class T>
    void operator()(std::string_view key, const T& value) {
        text.append(key).append("(");
        if constexpr (std::integral<T>) {
            text += std::to_string(value);
        } else if constexpr (std::is_enum_v<T>) {
            (*this)("", raw(value));
        } else if constexpr (std::same_as<T, std::string>) {
            text += value;
        } else if constexpr (std::same_as<T, Duration>) {
            (*this)("", value.count());
        } else if constexpr (std::same_as<T, WallTime>) {
            (*this)("", value.time_since_epoch());
        } else if constexpr (std::same_as<T, VectorClock>) {
            (*this)("", value.entries());
        } else if constexpr (Pointer<T> || Optional<T>) {
            if (value) (*this)("", *value);
        } else if constexpr (Variant<T>) {
            std::visit([&](const auto& kind) { (*this)(kind.tag, kind); }, value);
        } else if constexpr (std::ranges::range<T>) {
            for (const auto& item : value) (*this)("", item);
        } else if constexpr (HasFields<T>) {
            for_each_field(value, *this);
        } else {
            const auto& [first, second] = value;
            (*this)("", first);
            (*this)("", second);
        }
        text += ')';
    }
};

std::string spelt(const auto& value) {
    Spell spell;
    spell("", value);
    return spell.text;
}

}  // namespace raa::test
