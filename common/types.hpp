// The nouns of the protocol, as types that cannot be mixed up.
#pragma once

#include <array>
#include <compare>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <string_view>
#include <type_traits>
#include <variant>

namespace raa {

template <class Enum>
constexpr std::underlying_type_t<Enum> raw(Enum value) {
    return static_cast<std::underlying_type_t<Enum>>(value);
}

// An enum with a `names` overload is written as that text, on the wire and for people.
template <class Enum>
concept NamedEnum = requires(Enum value) {
    names(value);
};

template <NamedEnum Enum>
constexpr std::string_view name_of(Enum value) {
    return names(value).at(raw(value));
}

template <class... Text>
constexpr auto name_list(Text... text) {
    return std::array<std::string_view, sizeof...(Text)>{text...};
}

// For std::visit.
template <class... Handlers>
struct Overloaded : Handlers... {
    using Handlers::operator()...;
};
template <class... Handlers>
Overloaded(Handlers...) -> Overloaded<Handlers...>;

template <class Kind, class... Kinds>
concept OneOf = (std::same_as<Kind, Kinds> || ...);

// A variant with the alternatives of both.
template <class... Some, class... Others>
std::variant<Some..., Others...> join_variants(const std::variant<Some...>&, const std::variant<Others...>&);
template <class Some, class Others>
using EitherOf = decltype(join_variants(std::declval<Some>(), std::declval<Others>()));

enum class Member : std::uint8_t {};  // the id of a member's seat
enum class Epoch : std::uint64_t {};  // of a list of members; the founders' is 0
constexpr Epoch next(Epoch epoch) {
    return Epoch{raw(epoch) + 1};
}

enum class LamportTime : std::uint64_t {};
enum class Token : std::int64_t {};

// One unbroken lease of a member. A restart or a lease expiry starts another.
struct Incarnation {
    Member member{};
    std::uint64_t number{};  // random
    auto operator<=>(const Incarnation&) const = default;
};

// A request's identity. Field order is its priority: earlier time first, then lower member.
struct Stamp {
    LamportTime time{};
    Incarnation by;
    auto operator<=>(const Stamp&) const = default;
};

enum class Mode : std::uint8_t { exclusive, shared };
constexpr auto names(Mode /*unused*/) {
    return name_list("exclusive", "shared");
}

constexpr bool conflict(Mode one, Mode other) {
    return one == Mode::exclusive || other == Mode::exclusive;
}

// Of a remote client's key. Each may do all that those before it may.
enum class KeyRole : std::uint8_t { watch, lock, admin };
constexpr auto names(KeyRole /*unused*/) {
    return name_list("watch", "lock", "admin");
}

enum class Algorithm : std::uint8_t { ricart_agrawala, lamport, maekawa, central, none };
constexpr auto names(Algorithm /*unused*/) {
    return name_list("ricart-agrawala", "lamport", "maekawa", "central", "none");
}

}  // namespace raa
