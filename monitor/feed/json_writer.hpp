// Turns any struct that lists its `fields` into JSON, under the names that it has on the wire.
#pragma once

#include <nlohmann/json.hpp>

#include "common/codec/schema.hpp"
#include "monitor/model/findings.hpp"

namespace raa::monitor::json {

using Json = nlohmann::ordered_json;
using codec::is_a;

template <class T>
Json json_of(const T& value);

// Collects the fields of one object, in the order in which they are given.
class Object {
public:
    Object();

    template <class T>
    void operator()(std::string_view key, const T& value) {
        codec::EachPair add{
            [this](std::string_view name, const auto& field) { pairs().emplace_back(name, json_of(field)); }};
        add(key, value);
    }

    [[nodiscard]] Json take() && { return std::move(json_); }
    // One line, with its newline. It is ASCII, so safe on a terminal. Bytes that are not UTF-8 become U+FFFD.
    [[nodiscard]] std::string text() const;

private:
    Json::object_t& pairs() { return json_.get_ref<Json::object_t&>(); }

    Json json_ = Json::object();
};

// An incarnation is text, such as "2-5f3a", because a reader that uses doubles would round its number.
std::string text_of(Incarnation who);

template <class T>
Json json_of(const T& value) {
    if constexpr (std::integral<T> || std::convertible_to<T, std::string_view>) {
        return value;
    } else if constexpr (NamedEnum<T>) {
        return name_of(value);
    } else if constexpr (std::is_enum_v<T>) {
        return raw(value);
    } else if constexpr (std::same_as<T, Duration>) {
        return value.count();
    } else if constexpr (std::same_as<T, WallTime>) {
        return value.time_since_epoch().count();
    } else if constexpr (std::same_as<T, Address>) {
        return value.text();
    } else if constexpr (std::same_as<T, Incarnation>) {
        return text_of(value);
    } else if constexpr (std::same_as<T, Object>) {
        return Object{value}.take();
    } else if constexpr (is_a<T, std::shared_ptr>) {
        return json_of(*value);
    } else if constexpr (is_a<T, std::vector>) {
        Json list = Json::array();
        for (const auto& item : value) list.push_back(json_of(item));
        return list;
    } else {
        Object object;
        if constexpr (std::same_as<T, Stamp>) {
            object("time", value.time);
            object("by", value.by);
        } else if constexpr (std::same_as<T, VectorClock>) {
            for (const auto& [of, seq] : value.entries()) object(text_of(of), seq);
        } else if constexpr (is_a<T, std::map>) {
            for (const auto& [key, item] : value) object(key, item);
        } else {
            T::fields(value, object);
        }
        return std::move(object).take();
    }
}

// These add the fields that `--json` and a recording have in common.
void add_event(Object& line, const Event& event, const Group& group);
void add_summary(Object& line, const Summary& summary);

}  // namespace raa::monitor::json
