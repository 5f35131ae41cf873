// Reads back what json_writer.hpp wrote, within the bounds that the wire format has.
#pragma once

#include <fmt/format.h>
#include <simdjson.h>

#include "common/codec/schema.hpp"

namespace raa::monitor::json {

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
    // A null counts as absent. `next` is for codec::Value, which has the same interface.
    [[nodiscard]] std::optional<Value> find(std::string_view key, std::size_t& next) const;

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

// codec::read reads every type but these, which JSON stores in its own way.
using codec::read;
void read(Value in, Incarnation& who);
void read(Value in, Stamp& stamp);
void read(Value in, VectorClock& vector);

template <class T>
void read(Value in, std::vector<T>& list) {
    in.each_item([&](Value item) { read(item, list.emplace_back()); });
}

template <class T>
void read(Value in, std::map<std::string, T>& map) {
    in.each_pair([&](std::string_view key, Value item) { read(item, map[std::string{key}]); });
}

[[noreturn]] void refuse_unknown(Value word);

using Fields = codec::BasicFieldReader<Value>;

}  // namespace raa::monitor::json
