// Writes any struct that lists its `fields` as JSON, under the names that it has on the wire. json.hpp
// says why it builds no nlohmann::json.
#pragma once

#include <charconv>
#include <concepts>
#include <map>

#include "monitor/feed/json.hpp"
#include "monitor/model/findings.hpp"

namespace raa::monitor::json {

template <class T, template <class...> class Template>
inline constexpr bool is_a = false;
template <template <class...> class Template, class... Arguments>
inline constexpr bool is_a<Template<Arguments...>, Template> = true;

// Adds one object to a string.
class Object {
public:
    explicit Object(std::string& out) : out_{&out} { *out_ += '{'; }
    void close() { *out_ += '}'; }
    void close_line() { *out_ += "}\n"; }

    // Keys are our own words, and need no escapes.
    template <class T>
    void operator()(std::string_view key, const T& value) {
        if constexpr (is_a<T, std::optional>) {
            if (value) (*this)(key, *value);
        } else if constexpr (is_a<T, std::variant>) {
            std::visit(
                [&]<class Kind>(const Kind& kind) {
                    (*this)(key, Kind::tag);
                    Kind::fields(kind, *this);
                },
                value);
        } else {
            separate();
            ((*out_ += '"') += key) += "\":";
            write(value);
        }
    }

private:
    void separate() {
        if (out_->back() != '{' && out_->back() != '[') *out_ += ',';
    }

    void digits(std::integral auto value, int base = 10) {
        std::array<char, 24> text{};
        out_->append(text.data(), std::to_chars(text.data(), text.data() + text.size(), value, base).ptr);
    }

    template <class T>
    void write(const T& value) {
        if constexpr (std::same_as<T, bool>) {
            *out_ += value ? "true" : "false";
        } else if constexpr (std::integral<T>) {
            digits(value);
        } else if constexpr (std::convertible_to<T, std::string_view>) {
            append_text(*out_, value);
        } else if constexpr (NamedEnum<T>) {
            write(name_of(value));
        } else if constexpr (std::is_enum_v<T>) {
            write(raw(value));
        } else if constexpr (std::same_as<T, Duration>) {
            write(value.count());
        } else if constexpr (std::same_as<T, WallTime>) {
            write(value.time_since_epoch());
        } else if constexpr (std::same_as<T, Address>) {
            write(value.text());
        } else if constexpr (std::same_as<T, Incarnation>) {
            // Text, because a JSON reader's double would round the number.
            *out_ += '"';
            digits(raw(value.member));
            *out_ += '-';
            digits(value.number, 16);
            *out_ += '"';
        } else if constexpr (std::same_as<T, Stamp>) {
            Object inner{*out_};
            inner("time", value.time);
            inner("by", value.by);
            inner.close();
        } else if constexpr (std::same_as<T, VectorClock>) {
            write_pairs(value.entries());
        } else if constexpr (is_a<T, std::map>) {
            write_pairs(value);
        } else if constexpr (is_a<T, std::shared_ptr>) {
            write(*value);
        } else if constexpr (is_a<T, std::vector>) {
            *out_ += '[';
            for (const auto& item : value) {
                separate();
                write(item);
            }
            *out_ += ']';
        } else {
            Object inner{*out_};
            T::fields(value, inner);
            inner.close();
        }
    }

    void write_pairs(const auto& pairs) {
        *out_ += '{';
        for (const auto& [key, item] : pairs) {
            separate();
            write(key);
            *out_ += ':';
            write(item);
        }
        *out_ += '}';
    }

    std::string* out_;
};

// The fields of an event's line, in `--json` and in a recording.
void add_event(Object& line, const Event& event, const Group& group);
void add_summary(Object& line, const Summary& summary);

}  // namespace raa::monitor::json
