#include "monitor/feed/json.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <nlohmann/json.hpp>

#include "common/limits.hpp"

namespace raa::monitor::json {

void append_text(std::string& out, std::string_view text) {
    const auto plain = [](char letter) {
        return letter >= ' ' && letter <= '~' && letter != '"' && letter != '\\';
    };
    if (std::ranges::all_of(text, plain)) {
        ((out += '"') += text) += '"';
    } else {
        out += nlohmann::json(text).dump(-1, ' ', true, nlohmann::json::error_handler_t::replace);
    }
}

// What nlohmann's SAX parser calls.
class Document::Builder {
public:
    Builder(Document& document, std::size_t size) : document_{&document}, size_{size} {}

    bool null() { return add(Type::null, 0); }
    bool boolean(bool value) { return add(Type::boolean, value ? 1 : 0); }
    bool number_unsigned(std::uint64_t value) { return add(Type::natural, value); }
    bool number_integer(std::int64_t value) {
        return add(value < 0 ? Type::negative : Type::natural, static_cast<std::uint64_t>(value));
    }
    bool number_float(double /*value*/, const std::string& /*text*/) { return add(Type::fraction, 0); }
    bool binary(const nlohmann::json::binary_t& /*value*/) { return add(Type::null, 0); }
    bool string(const std::string& text) {
        add(Type::text, 0);
        document_->nodes_.back().text = store(text);
        return true;
    }
    bool key(const std::string& text) {
        key_ = store(text);
        return true;
    }
    bool start_object(std::size_t /*size*/) { return open(Type::map); }
    bool start_array(std::size_t /*size*/) { return open(Type::list); }
    bool end_object() { return end_array(); }
    bool end_array() {
        document_->nodes_[parents_.at(--depth_)].end = document_->nodes_.size();
        return true;
    }
    [[nodiscard]] bool parse_error(std::size_t position, const std::string& /*token*/,
                                   const std::exception& /*error*/) const {
        if (position > size_) throw Unfinished{"it ends in the middle of a JSON value"};
        throw Malformed{fmt::format("it is not JSON from column {} on", position)};
    }

private:
    bool add(Type type, std::uint64_t number) {
        document_->nodes_.push_back({type, key_, {}, number, document_->nodes_.size() + 1});
        return true;
    }
    bool open(Type type) {
        if (depth_ == parents_.size()) throw Malformed{fmt::format("it is nested more than {} deep", depth_)};
        parents_.at(depth_++) = document_->nodes_.size();
        return add(type, 0);
    }
    Span store(const std::string& text) {
        document_->texts_ += text;
        return {document_->texts_.size() - text.size(), text.size()};
    }

    Document* document_;
    std::size_t size_;
    Span key_;
    std::array<std::size_t, limits::nesting> parents_{};
    std::size_t depth_{};
};

Value Document::parse(std::string_view line) {
    nodes_.clear();
    texts_.clear();
    Builder builder{*this, line.size()};
    nlohmann::json::sax_parse(line.begin(), line.end(), &builder);
    return {*this, 0};
}

const Document::Node& Value::expect(Document::Type type, const char* what) const {
    if (node().type != type) throw Malformed{fmt::format("expected {}", what)};
    return node();
}

bool Value::boolean() const {
    return expect(Document::Type::boolean, "true or false").number != 0;
}

std::uint64_t Value::natural(std::uint64_t most) const {
    const std::uint64_t value = expect(Document::Type::natural, "a whole number").number;
    if (value > most) throw Malformed{fmt::format("{} is above {}", value, most)};
    return value;
}

std::int64_t Value::integer(std::int64_t least, std::int64_t most) const {
    if (node().type != Document::Type::negative) {
        return static_cast<std::int64_t>(natural(static_cast<std::uint64_t>(most)));
    }
    const auto value = static_cast<std::int64_t>(node().number);
    if (value < least) throw Malformed{fmt::format("{} is below {}", value, least)};
    return value;
}

std::string_view Value::text() const {
    return document_->at(expect(Document::Type::text, "text").text);
}

std::optional<Value> Value::find(std::string_view key) const {
    const std::size_t end = expect(Document::Type::map, "an object").end;
    for (std::size_t i = index_ + 1; i < end; i = document_->nodes_[i].end) {
        const Document::Node& child = document_->nodes_[i];
        if (document_->at(child.key) == key && child.type != Document::Type::null)
            return Value{*document_, i};
    }
    return std::nullopt;
}

}  // namespace raa::monitor::json
