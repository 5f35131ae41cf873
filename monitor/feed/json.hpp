// nlohmann/json parses and escapes, but its tree of values is not used, in either direction. A replay is to
// check 100,000 events a second, and the tree halves its speed. docs/monitor.md has the measurement.
#pragma once

#include <cstdint>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace raa::monitor::json {

// Its text is printable.
class Malformed : public std::runtime_error {
public:
    using std::runtime_error::runtime_error;
};

// The text stopped in the middle of a value.
class Unfinished : public Malformed {
public:
    using Malformed::Malformed;
};

// In quotes and in ASCII, so that it is safe on a terminal too.
void append_text(std::string& out, std::string_view text);

class Value;

// One parsed line, as a flat list that the next line reuses.
class Document {
public:
    // The result is valid until the next call.
    Value parse(std::string_view line);

private:
    friend class Value;
    class Builder;
    enum class Type : std::uint8_t { null, boolean, natural, negative, fraction, text, list, map };
    struct Span {
        std::size_t start{};
        std::size_t size{};
    };
    struct Node {
        Type type{};
        Span key;
        Span text;
        std::uint64_t number{};
        std::size_t end{};  // the node after its last descendant
    };

    [[nodiscard]] std::string_view at(Span span) const { return {texts_.data() + span.start, span.size}; }

    std::vector<Node> nodes_;
    std::string texts_;
};

// Asking for another type than it has throws Malformed.
class Value {
public:
    Value(const Document& document, std::size_t index) : document_{&document}, index_{index} {}

    [[nodiscard]] bool boolean() const;
    [[nodiscard]] std::uint64_t natural(std::uint64_t most) const;
    [[nodiscard]] std::int64_t integer(std::int64_t least, std::int64_t most) const;
    [[nodiscard]] std::string_view text() const;
    [[nodiscard]] std::optional<Value> find(std::string_view key) const;  // null is absent
    [[nodiscard]] std::string_view key() const { return document_->at(node().key); }

    void each_item(const auto& use) const { each(expect(Document::Type::list, "a list"), use); }
    void each_pair(const auto& use) const { each(expect(Document::Type::map, "an object"), use); }

private:
    [[nodiscard]] const Document::Node& node() const { return document_->nodes_[index_]; }
    [[nodiscard]] const Document::Node& expect(Document::Type type, const char* what) const;
    void each(const Document::Node& parent, const auto& use) const {
        for (std::size_t i = index_ + 1; i < parent.end; i = document_->nodes_[i].end)
            use(Value{*document_, i});
    }

    const Document* document_;
    std::size_t index_;
};

}  // namespace raa::monitor::json
