#include "common/codec/peer_codec.hpp"

#include <endian.h>

#include <cstring>
#include <span>
#include <utility>

#include "common/codec/schema.hpp"

namespace raa::codec {
namespace {

template <class T>
concept HasFieldsInOrder = requires(T& value) {
    value.fields_in_order();
};
template <class T>
concept HasFields = HasFieldsInOrder<T> || requires(T& value, FieldReader& field) {
    T::fields(value, field);
};

template <class T>
inline void for_each_field(T& value, const auto& use) {
    if constexpr (HasFieldsInOrder<T>) {
        std::apply([&](auto&... field) { (use(field), ...); }, value.fields_in_order());
    } else {
        const auto without_name = [&](std::string_view, auto& field) { use(field); };
        T::fields(value, without_name);
    }
}

// As lists, incarnations and stamps would be most of a message's cost. Their numbers are big-endian.
struct [[gnu::packed]] PackedIncarnation {
    std::uint8_t member;
    std::uint64_t number;
};

// Also an entry of a vector clock.
struct [[gnu::packed]] PackedStamp {
    PackedIncarnation by;
    std::uint64_t time;
};

PackedIncarnation packed_form(Incarnation who) {
    return {raw(who.member), htobe64(who.number)};
}

Incarnation unpacked(PackedIncarnation who) {
    if (who.member >= limits::members) throw Malformed{"a member's number is out of range"};
    return {Member{who.member}, be64toh(who.number)};
}

Stamp unpacked(PackedStamp stamp) {
    if (be64toh(stamp.time) > largest_counter) throw Malformed{"a stamp's time is out of range"};
    return {LamportTime{be64toh(stamp.time)}, unpacked(stamp.by)};
}

std::string_view bytes_of(const auto& value) {
    return {reinterpret_cast<const char*>(&value), sizeof value};
}

template <class Packed>
auto from_bytes(std::string_view bytes) {
    if (bytes.size() != sizeof(Packed))
        throw Malformed{"a stamp or an incarnation is cut short, or too long"};
    Packed value{};
    std::memcpy(&value, bytes.data(), bytes.size());
    return unpacked(value);
}

void put_packed(Packer& out, Incarnation who, std::uint64_t time) {
    const PackedStamp stamp{packed_form(who), htobe64(time)};
    const std::string_view bytes = bytes_of(stamp);
    out.write(bytes.data(), bytes.size());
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
    for (; !bytes.empty(); bytes.remove_prefix(sizeof(PackedStamp)))
        use(from_bytes<PackedStamp>(bytes.substr(0, sizeof(PackedStamp))));
}

void get_stamps(std::string_view bytes, std::vector<Stamp>& stamps) {
    stamps.reserve(count_stamps(bytes));
    for_each_stamp(bytes, [&](Stamp next) { stamps.push_back(next); });
}

void get_clock(std::string_view bytes, VectorClock& vector) {
    vector.reserve(count_stamps(bytes));
    for_each_stamp(bytes, [&](Stamp next) { vector.set(next.by, raw(next.time)); });
}

// A list may end before a field of such a type, which is then absent or false.
template <class Field>
constexpr bool may_be_left_out = is_a<Field, std::optional> || std::same_as<Field, bool>;

template <class T>
void put(Packer& out, const T& value);

// `kind` is the struct's number in a variant, and comes before its fields.
template <class T>
void put_fields(Packer& out, const T& value, std::optional<std::size_t> kind = {}) {
    std::size_t seen = 0;
    std::size_t to_write = 0;
    for_each_field(value, [&]<class Field>(const Field& field) {
        ++seen;
        if constexpr (may_be_left_out<Field>) {
            if (!field) return;
        }
        to_write = seen;
    });
    out.array(to_write + (kind ? 1 : 0));
    if (kind) out.natural(*kind);
    for_each_field(value, [&](const auto& field) {
        if (to_write == 0) return;
        --to_write;
        put(out, field);
    });
}

template <class T>
void put(Packer& out, const T& value) {
    if constexpr (is_a<T, std::optional>) {
        value ? put(out, *value) : out.nil();
    } else if constexpr (is_a<T, std::shared_ptr>) {
        put(out, *value);
    } else if constexpr (std::same_as<T, Stamp>) {
        put_stamps(out, {&value, 1});
    } else if constexpr (std::same_as<T, Incarnation>) {
        out.binary(bytes_of(packed_form(value)));
    } else if constexpr (std::same_as<T, std::vector<Stamp>>) {
        put_stamps(out, value);
    } else if constexpr (is_a<T, std::vector>) {
        out.array(value.size());
        for (const auto& item : value) put(out, item);
    } else if constexpr (is_a<T, std::variant>) {
        const auto put_kind = [&]<class Kind>(const Kind& kind) {
            if constexpr (std::same_as<Kind, Segment>) {
                if (!kind.verbatim.empty()) return out.write(kind.verbatim.data(), kind.verbatim.size());
            }
            put_fields(out, kind, value.index());
        };
        std::visit(put_kind, value);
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

// Reads one message, and notes what a later release has added to it.
class Reader {
public:
    template <class T>
    void get(Value in, T& value) {
        if constexpr (is_a<T, std::optional>) {
            if (!in.is_nil()) get(in, value.emplace());
        } else if constexpr (is_a<T, std::shared_ptr>) {
            auto made = std::make_shared<std::remove_const_t<typename T::element_type>>();
            get(in, *made);
            value = std::move(made);
        } else if constexpr (std::same_as<T, Stamp>) {
            value = from_bytes<PackedStamp>(in.binary());
        } else if constexpr (std::same_as<T, Incarnation>) {
            value = from_bytes<PackedIncarnation>(in.binary());
        } else if constexpr (std::same_as<T, std::vector<Stamp>>) {
            get_stamps(in.binary(), value);
        } else if constexpr (is_a<T, std::vector>) {
            const List list = in.list();
            value.reserve(list.size());
            for (std::size_t i = 0; i < list.size(); ++i) get(list[i], value.emplace_back());
        } else if constexpr (is_a<T, std::variant>) {
            get_variant(in, value);
        } else if constexpr (std::same_as<T, VectorClock>) {
            get_clock(in.binary(), value);
        } else if constexpr (NamedEnum<T>) {
            const std::uint64_t number = in.natural(largest_counter);
            if (number >= names(T{}).size()) return meet_unknown_word();
            value = static_cast<T>(number);
        } else if constexpr (HasFields<T>) {
            get_fields(in, value, 0);
        } else {
            read(in, value);
        }
    }

    [[nodiscard]] bool understood() const { return understood_; }

private:
    template <class T>
    void get_fields(Value in, T& value, std::size_t next) {
        const List list = in.list();
        for_each_field(value, [&]<class Field>(Field& field) {
            if (!may_be_left_out<Field> || next < list.size()) get(list[next++], field);
        });
        skipped_ |= next < list.size();
    }

    // A message that has an unknown word becomes UnknownMessage, if its variant has that alternative.
    // Otherwise the message around it is not understood either.
    template <class... Kinds>
    void get_variant(Value in, std::variant<Kinds...>& value) {
        const bool understood_before = understood_;
        const std::uint64_t number = in.list()[0].natural(largest_counter);
        std::uint64_t index = 0;
        const bool known =
            ((index++ == number && (get_kind(in, value.template emplace<Kinds>()), true)) || ...);
        if (!known) meet_unknown_word();
        if constexpr ((std::same_as<Kinds, UnknownMessage> || ...)) {
            if (!std::exchange(understood_, understood_before)) value = UnknownMessage{};
        }
    }

    template <class Kind>
    void get_kind(Value in, Kind& kind) {
        get_fields(in, kind, 1);
        if constexpr (std::same_as<Kind, Segment>) {
            if (skipped_) kind.verbatim = in.packed();
        }
    }

    void meet_unknown_word() {
        understood_ = false;
        skipped_ = true;
    }

    bool understood_ = true;  // every kind and every enum's value was known
    bool skipped_ = false;    // writing what was read would lose something
};

}  // namespace

void pack_peer_message(Packer& out, const PeerMessage& message) {
    put(out, message);
}

void read_peer_message(Value in, Inbound& message) {
    Reader reader;
    reader.get(in, message.emplace<PeerMessage>());
    if (!reader.understood()) message = UnknownMessage{};
}

}  // namespace raa::codec
