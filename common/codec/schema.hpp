// Packs and unpacks any struct that lists its `fields`. Only the codec's source files include this, and the
// monitor's JSON, which reads the same structs within the same bounds.
//
// A struct is a map by field name. A variant adds its alternative's `tag` and fields to the map around it.
#pragma once

#include <concepts>
#include <limits>
#include <map>

#include "common/codec/codec.hpp"
#include "common/codec/msgpack.hpp"
#include "common/error.hpp"
#include "common/limits.hpp"

namespace raa::codec {

// Far above any real value, and low enough that no sum of a few overflows.
inline constexpr std::int64_t largest_counter = std::int64_t{1} << 62U;
inline constexpr std::int64_t largest_time = std::int64_t{1} << 58U;
// Room for several incarnations of each member; each insertion may move them all.
inline constexpr std::size_t longest_vector = 16 * limits::members;

template <class T, template <class...> class Template>
inline constexpr bool is_a = false;
template <template <class...> class Template, class... Arguments>
inline constexpr bool is_a<Template<Arguments...>, Template> = true;

template <class T>
void pack(Packer& out, const T& value);
// `In` is Value, or a class like it whose namespace has overloads for the types that it stores differently.
template <class In, class T>
void read(In in, T& value);

// Calls `use(key, value)` for each pair that a struct's map will hold.
template <class Use>
struct EachPair {
    Use use;

    template <class T>
    void operator()(std::string_view key, const T& value) {
        if constexpr (is_a<T, std::optional>) {
            if (value) use(key, *value);
        } else if constexpr (is_a<T, std::variant>) {
            std::visit(
                [&]<class Kind>(const Kind& kind) {
                    use(key, Kind::tag);
                    Kind::fields(kind, *this);
                },
                value);
        } else {
            use(key, value);
        }
    }
};
template <class Use>
EachPair(Use) -> EachPair<Use>;

// `list_fields(field)` calls `field(key, value)` for each, as a struct's `fields` does.
void pack_map(Packer& out, const auto& list_fields) {
    std::size_t pairs = 0;
    EachPair count{[&](std::string_view, const auto&) { ++pairs; }};
    list_fields(count);
    out.map(pairs);
    EachPair write{[&](std::string_view key, const auto& field) {
        out.text(key);
        pack(out, field);
    }};
    list_fields(write);
}

inline void pack_incarnation(Packer& out, Incarnation who, std::optional<std::uint64_t> third = {}) {
    out.array(third ? 3 : 2);
    out.natural(raw(who.member));
    out.natural(who.number);
    if (third) out.natural(*third);
}

template <class T>
void pack(Packer& out, const T& value) {
    if constexpr (std::same_as<T, bool>) {
        out.boolean(value);
    } else if constexpr (std::unsigned_integral<T>) {
        out.natural(value);
    } else if constexpr (std::signed_integral<T>) {
        out.integer(value);
    } else if constexpr (std::convertible_to<T, std::string_view>) {
        out.text(value);
    } else if constexpr (NamedEnum<T>) {
        out.text(name_of(value));
    } else if constexpr (std::is_enum_v<T>) {
        pack(out, raw(value));
    } else if constexpr (std::same_as<T, Duration>) {
        out.integer(value.count());
    } else if constexpr (std::same_as<T, WallTime>) {
        out.integer(value.time_since_epoch().count());
    } else if constexpr (std::same_as<T, Address>) {
        out.text(value.text());
    } else if constexpr (std::same_as<T, Incarnation>) {
        pack_incarnation(out, value);
    } else if constexpr (std::same_as<T, Stamp>) {
        pack_incarnation(out, value.by, raw(value.time));
    } else if constexpr (std::same_as<T, VectorClock>) {
        out.array(value.entries().size());
        for (const VectorClock::Entry& entry : value.entries()) pack_incarnation(out, entry.of, entry.seq);
    } else if constexpr (is_a<T, std::shared_ptr>) {
        pack(out, *value);
    } else if constexpr (is_a<T, std::vector>) {
        out.array(value.size());
        for (const auto& item : value) pack(out, item);
    } else if constexpr (is_a<T, std::map>) {
        out.map(value.size());
        for (const auto& [key, item] : value) {
            pack(out, key);
            pack(out, item);
        }
    } else {
        pack_map(out, [&](auto& field) { T::fields(value, field); });
    }
}

[[noreturn]] void refuse_missing(std::string_view key);
[[noreturn]] void refuse_unknown(Value word);
[[noreturn]] void refuse_field(std::string_view key, const Malformed& fault);
Address read_address(std::string_view text);
Incarnation read_incarnation(Value in);
VectorClock read_vector(Value in);

template <class In>
class BasicFieldReader {
public:
    explicit BasicFieldReader(In map) : map_{map} {}

    template <class T>
    void operator()(std::string_view key, T& value) {
        const std::optional<In> found = map_.find(key, next_);
        if constexpr (is_a<T, std::optional>) {
            if (found) read_field(key, *found, value.emplace());
        } else if (!found) {
            refuse_missing(key);
        } else if constexpr (is_a<T, std::variant>) {
            read_variant(*found, value);
        } else {
            read_field(key, *found, value);
        }
    }

private:
    static void read_field(std::string_view key, In in, auto& value) {
        try {
            read(in, value);
        } catch (const Malformed& fault) {
            refuse_field(key, fault);
        }
    }

    template <class... Kinds>
    void read_variant(In in, std::variant<Kinds...>& value) {
        const std::string_view tag = in.text();
        const bool known =
            ((tag == Kinds::tag && (Kinds::fields(value.template emplace<Kinds>(), *this), true)) || ...);
        if (!known) refuse_unknown(in);
    }

    In map_;
    std::size_t next_ = 0;
};
using FieldReader = BasicFieldReader<Value>;

template <NamedEnum Enum>
Enum read_enum(auto in) {
    constexpr auto all = names(Enum{});
    const auto found = std::ranges::find(all, in.text());
    if (found == all.end()) refuse_unknown(in);
    return static_cast<Enum>(found - all.begin());
}

template <class In, class T>
void read(In in, T& value) {
    if constexpr (std::same_as<T, bool>) {
        value = in.boolean();
    } else if constexpr (std::unsigned_integral<T>) {
        value = static_cast<T>(in.natural(std::numeric_limits<T>::max()));
    } else if constexpr (std::same_as<T, std::int64_t>) {
        value = in.integer(std::numeric_limits<T>::min(), std::numeric_limits<T>::max());
    } else if constexpr (std::same_as<T, std::string>) {
        value = in.text();
    } else if constexpr (NamedEnum<T>) {
        value = read_enum<T>(in);
    } else if constexpr (std::same_as<T, Member>) {
        value = static_cast<Member>(in.natural(limits::members - 1));
    } else if constexpr (std::is_enum_v<T>) {
        value = static_cast<T>(in.natural(largest_counter));
    } else if constexpr (std::same_as<T, Duration>) {
        value = Duration{in.integer(0, largest_time)};
    } else if constexpr (std::same_as<T, WallTime>) {
        value = WallTime{Duration{in.integer(-largest_time, largest_time)}};
    } else if constexpr (std::same_as<T, Address>) {
        value = read_address(in.text());
    } else if constexpr (std::same_as<T, Incarnation>) {
        value = read_incarnation(in);
    } else if constexpr (std::same_as<T, Stamp>) {
        value.by = read_incarnation(in);
        read(in.list()[2], value.time);
    } else if constexpr (std::same_as<T, VectorClock>) {
        value = read_vector(in);
    } else if constexpr (is_a<T, std::shared_ptr>) {
        auto made = std::make_shared<std::remove_const_t<typename T::element_type>>();
        read(in, *made);
        value = std::move(made);
    } else if constexpr (is_a<T, std::vector>) {
        const List list = in.list();
        for (std::size_t i = 0; i < list.size(); ++i) read(list[i], value.emplace_back());
    } else if constexpr (is_a<T, std::map>) {
        for (std::size_t i = 0; i < in.pairs(); ++i) {
            const auto [key, item] = in.pair(i);
            read(item, value[std::string{key.text()}]);
        }
    } else {
        BasicFieldReader<In> reader{in};
        T::fields(value, reader);
    }
}

}  // namespace raa::codec
