// The little of msgpack that raa uses, so that one source file compiles its header.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "common/limits.hpp"

namespace raa::codec {

class Packer {
public:
    explicit Packer(std::string& bytes) : bytes_{&bytes} {}

    void nil();
    void boolean(bool value);
    void natural(std::uint64_t value);
    void integer(std::int64_t value);
    void text(std::string_view value);
    void binary(std::string_view value);
    void binary_header(std::size_t bytes);  // `write` adds them
    void array(std::size_t items);
    void map(std::size_t pairs);

    // msgpack's packer calls this, mostly with one byte, for which only push_back is inlined.
    void write(const char* data, std::size_t size) {
        if (size == 1) return bytes_->push_back(*data);
        bytes_->append(data, size);
    }

private:
    std::string* bytes_;
};

class List;

// A view of one unpacked value. Asking for another type than it has throws Malformed.
class Value {
public:
    explicit Value(const void* object) : object_{object} {}

    [[nodiscard]] bool is_nil() const;
    [[nodiscard]] bool is_list() const;

    [[nodiscard]] bool boolean() const;
    [[nodiscard]] std::uint64_t natural(std::uint64_t most) const;
    [[nodiscard]] std::int64_t integer(std::int64_t least, std::int64_t most) const;
    [[nodiscard]] std::string_view text() const;  // checked to be UTF-8
    [[nodiscard]] std::string_view binary() const;

    [[nodiscard]] List list() const;

    [[nodiscard]] std::size_t pairs() const;
    [[nodiscard]] std::pair<Value, Value> pair(std::size_t index) const;
    // Nil is absent. Ask for each key once: `next` moves past those that come in the order of asking, which
    // is mostly all.
    [[nodiscard]] std::optional<Value> find(std::string_view key, std::size_t& next) const;

    [[nodiscard]] std::string packed() const;  // the whole value, as msgpack again

private:
    const void* object_;
};

// The items of an unpacked list. An index past its end throws Malformed.
class List {
public:
    List(const void* first, std::size_t size, std::size_t item_bytes)
        : first_{static_cast<const std::byte*>(first)}, size_{size}, item_bytes_{item_bytes} {}

    [[nodiscard]] std::size_t size() const { return size_; }
    Value operator[](std::size_t index) const {
        if (index >= size_) refuse_index();
        return Value{first_ + index * item_bytes_};
    }

private:
    [[noreturn]] static void refuse_index();

    const std::byte* first_;
    std::size_t size_;
    std::size_t item_bytes_;
};

// A value takes 24 bytes once unpacked, and a nil takes one before, so their number is bounded too.
enum class Bulk : std::uint8_t {
    bounded,  // at most limits::values
    by_size,  // or one for every three bytes, as in a vector clock: for a checkpoint, or a whole snapshot
    bundle,   // bounded; but up to limits::bundle_bytes there may be several values, which are used in turn
};

// `bytes` must be exactly one value, or a bundle, within the limits on nesting and length.
void unpack(std::string_view bytes, const std::function<void(Value)>& use, Bulk bulk = Bulk::bounded);

}  // namespace raa::codec
