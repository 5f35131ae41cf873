#include "common/codec/compact.hpp"

#include <endian.h>

#include <cstring>
#include <span>

#include "common/codec/schema.hpp"

namespace raa::codec {
namespace {

template <class Kind>
constexpr bool compact_kind = std::same_as<Kind, Segment> || std::same_as<Kind, Ping> ||
                              std::same_as<Kind, Pong> || std::same_as<Kind, LockMessage>;

struct Ignore {
    void operator()(std::string_view /*key*/, const auto& /*field*/) const {}
};
template <class T>
concept HasFields = requires(T& value, Ignore& field) {
    T::fields(value, field);
};

// A stamp, or an entry of a vector clock. As lists, they would be most of a message's cost.
struct [[gnu::packed]] PackedStamp {
    std::uint8_t member;
    std::uint64_t number;  // big-endian, both
    std::uint64_t time;
};

void put_packed(Packer& out, Incarnation who, std::uint64_t time) {
    const PackedStamp packed{raw(who.member), htobe64(who.number), htobe64(time)};
    out.write(reinterpret_cast<const char*>(&packed), sizeof packed);
}

void put_stamps(Packer& out, std::span<const Stamp> stamps) {
    out.binary_header(stamps.size() * sizeof(PackedStamp));
    for (const auto& [time, by] : stamps) put_packed(out, by, raw(time));
}

void put_clock(Packer& out, const VectorClock& vector) {
    out.binary_header(vector.entries().size() * sizeof(PackedStamp));
    for (const auto& [of, seq] : vector.entries()) put_packed(out, of, seq);
}

std::size_t count_stamps(std::string_view bytes) {
    const std::size_t count = bytes.size() / sizeof(PackedStamp);
    if (bytes.size() % sizeof(PackedStamp) != 0 || count > longest_vector)
        throw Malformed{"a vector clock or a list of stamps is cut short, or too long"};
    return count;
}

void for_each_stamp(std::string_view bytes, auto use) {
    for (; bytes.size() >= sizeof(PackedStamp); bytes.remove_prefix(sizeof(PackedStamp))) {
        PackedStamp packed{};
        std::memcpy(&packed, bytes.data(), sizeof packed);
        if (packed.member >= limits::members || be64toh(packed.time) > largest_counter)
            throw Malformed{"a stamp, or an entry of a vector clock, is out of range"};
        use(Stamp{LamportTime{be64toh(packed.time)}, {Member{packed.member}, be64toh(packed.number)}});
    }
}

void get_stamp(std::string_view bytes, Stamp& stamp) {
    if (bytes.size() != sizeof(PackedStamp)) throw Malformed{"a stamp is cut short, or too long"};
    for_each_stamp(bytes, [&](Stamp only) { stamp = only; });
}

void get_stamps(std::string_view bytes, std::vector<Stamp>& stamps) {
    stamps.reserve(count_stamps(bytes));
    for_each_stamp(bytes, [&](Stamp next) { stamps.push_back(next); });
}

void get_clock(std::string_view bytes, VectorClock& vector) {
    vector.reserve(count_stamps(bytes));
    for_each_stamp(bytes, [&](Stamp next) { vector.set(next.by, raw(next.time)); });
}

template <class T>
void put(Packer& out, const T& value);
template <class T>
void get(Value in, T& value);

// An alternative's list starts with its index. Absent fields at the end are left out.
template <class T>
void put_fields(Packer& out, const T& value, std::optional<std::size_t> index = {}) {
    std::size_t seen = 0;
    std::size_t left = 0;
    const auto count = [&]<class Field>(std::string_view, const Field& field) {
        ++seen;
        if constexpr (is_a<Field, std::optional>) {
            if (!field) return;
        }
        left = seen;
    };
    T::fields(value, count);
    out.array(left + (index ? 1 : 0));
    if (index) out.natural(*index);
    const auto write = [&](std::string_view, const auto& field) {
        if (left == 0) return;
        --left;
        put(out, field);
    };
    T::fields(value, write);
}

template <class T>
void get_fields(Value in, T& value, std::size_t next = 0) {
    const std::size_t items = in.items();
    const auto read_next = [&]<class Field>(std::string_view, Field& field) {
        if (!is_a<Field, std::optional> || next < items) get(in.item(next++), field);
    };
    T::fields(value, read_next);
}

template <class T>
void put(Packer& out, const T& value) {
    if constexpr (is_a<T, std::optional>) {
        value ? put(out, *value) : out.nil();
    } else if constexpr (is_a<T, std::shared_ptr>) {
        put(out, *value);
    } else if constexpr (std::same_as<T, Stamp>) {
        put_stamps(out, {&value, 1});
    } else if constexpr (std::same_as<T, std::vector<Stamp>>) {
        put_stamps(out, value);
    } else if constexpr (is_a<T, std::vector>) {
        out.array(value.size());
        for (const auto& item : value) put(out, item);
    } else if constexpr (is_a<T, std::variant>) {
        std::visit(
            [&]<class Kind>(const Kind& kind) {
                if constexpr (compact_kind<Kind>) put_fields(out, kind, value.index());
            },
            value);
    } else if constexpr (std::same_as<T, VectorClock>) {
        put_clock(out, value);
    } else if constexpr (NamedEnum<T>) {
        out.natural(raw(value));
    } else if constexpr (HasFields<T>) {
        put_fields(out, value);
    } else {
        pack(out, value);
    }
}

template <std::size_t Index = 0, class... Kinds>
void get_alternative(Value in, std::uint64_t index, std::variant<Kinds...>& value) {
    if constexpr (Index == sizeof...(Kinds)) {
        throw Malformed{"that kind of message has no compact form"};
    } else {
        if constexpr (compact_kind<std::variant_alternative_t<Index, std::variant<Kinds...>>>) {
            if (index == Index) return get_fields(in, value.template emplace<Index>(), 1);
        }
        get_alternative<Index + 1>(in, index, value);
    }
}

template <class T>
void get(Value in, T& value) {
    if constexpr (is_a<T, std::optional>) {
        if (!in.is_nil()) get(in, value.emplace());
    } else if constexpr (is_a<T, std::shared_ptr>) {
        auto made = std::make_shared<std::remove_const_t<typename T::element_type>>();
        get(in, *made);
        value = std::move(made);
    } else if constexpr (std::same_as<T, Stamp>) {
        get_stamp(in.binary(), value);
    } else if constexpr (std::same_as<T, std::vector<Stamp>>) {
        get_stamps(in.binary(), value);
    } else if constexpr (is_a<T, std::vector>) {
        value.reserve(in.items());
        for (std::size_t i = 0, items = in.items(); i < items; ++i) get(in.item(i), value.emplace_back());
    } else if constexpr (is_a<T, std::variant>) {
        get_alternative(in, in.item(0).natural(largest_counter), value);
    } else if constexpr (std::same_as<T, VectorClock>) {
        get_clock(in.binary(), value);
    } else if constexpr (NamedEnum<T>) {
        value = static_cast<T>(in.natural(names(T{}).size() - 1));
    } else if constexpr (HasFields<T>) {
        get_fields(in, value);
    } else {
        read(in, value);
    }
}

}  // namespace

bool has_compact_form(const Frame& frame) {
    const auto about_a_lock = [](const auto& it) { return std::holds_alternative<LockMessage>(it->payload); };
    return std::visit(
        Overloaded{[&](const Segment& it) { return std::ranges::all_of(it.messages, about_a_lock); },
                   []<class Kind>(const Kind&) { return compact_kind<Kind>; }},
        frame.body);
}

void pack_compact(Packer& out, const Frame& frame) {
    put(out, frame);
}

void read_compact(Value in, Frame& frame) {
    get(in, frame);
}

}  // namespace raa::codec
