#include "common/codec/history_codec.hpp"

#include <endian.h>
#include <zlib.h>

#include <cstring>

#include "common/codec/schema.hpp"

namespace raa::codec {
namespace {

// Never in UTF-8, so no user's text can spell a frame.
constexpr char frame_mark = '\xC1';

// Follows the mark. Both are big-endian.
struct FrameHead {
    std::uint32_t length;
    std::uint32_t crc32;
};
constexpr std::size_t before_body = 1 + sizeof(FrameHead);

struct HistoryHeader {
    std::string format = "raa-history";
    std::uint64_t version = history_version;

    static void fields(auto& self, auto& field) {
        field("format", self.format);
        field("version", self.version);
    }
};

struct HistorySeal {
    bool sealed = true;

    static void fields(auto& self, auto& field) { field("sealed", self.sealed); }
};

std::uint32_t frame_checksum(std::string_view body) {
    return static_cast<std::uint32_t>(crc32_z(0, reinterpret_cast<const Bytef*>(body.data()), body.size()));
}

void append_frame(std::string& file, const auto& contents) {
    const std::size_t start = file.size();
    file.append(before_body, frame_mark);
    Packer out{file};
    pack(out, contents);
    const std::string_view body = std::string_view{file}.substr(start + before_body);
    const FrameHead head{htobe32(static_cast<std::uint32_t>(body.size())), htobe32(frame_checksum(body))};
    std::memcpy(&file[start + 1], &head, sizeof head);
}

std::optional<std::string_view> take_frame(std::string_view& bytes, bool last) {
    for (;; bytes.remove_prefix(1)) {
        bytes.remove_prefix(std::min(bytes.find(frame_mark), bytes.size()));
        if (bytes.size() < before_body) break;
        FrameHead head{};
        std::memcpy(&head, &bytes[1], sizeof head);
        const std::size_t length = be32toh(head.length);
        if (length > longest_history_frame - before_body) continue;
        const std::string_view body = bytes.substr(before_body, length);
        if (body.size() < length && !last) break;
        if (body.size() < length || frame_checksum(body) != be32toh(head.crc32)) continue;
        bytes.remove_prefix(before_body + length);
        return body;
    }
    if (last) bytes.remove_prefix(bytes.size());
    return std::nullopt;
}

template <class Contents>
std::optional<Contents> contents_of(std::string_view body) try {
    Contents contents;
    unpack(body, [&](Value root) { read(root, contents); });
    return contents;
} catch (const Malformed&) {
    return std::nullopt;
}

}  // namespace

std::string history_header() {
    std::string bytes;
    append_frame(bytes, HistoryHeader{});
    return bytes;
}

void check_history_header(std::string_view start) {
    const std::optional<std::string_view> body = take_frame(start, true);
    const std::optional<HistoryHeader> header = body ? contents_of<HistoryHeader>(*body) : std::nullopt;
    if (header && header->version > history_version) throw OtherVersion{header->version, history_version};
}

void append(std::string& file, const HoldRecord& record) {
    append_frame(file, record);
}

void append(std::string& file, const HistoryMark& mark) {
    append_frame(file, mark);
}

std::string history_seal() {
    std::string bytes;
    append_frame(bytes, HistorySeal{});
    return bytes;
}

std::optional<HistoryEntry> take_entry(std::string_view& bytes, bool last) {
    while (true) {
        std::string_view rest = bytes;
        const std::optional<std::string_view> body = take_frame(rest, last);
        const std::size_t skipped = bytes.size() - rest.size() - (body ? before_body + body->size() : 0);
        if (skipped > 0) {
            bytes.remove_prefix(skipped);
            return HistoryDamage{};
        }
        if (!body) return std::nullopt;
        bytes = rest;
        if (std::optional<HoldRecord> record = contents_of<HoldRecord>(*body)) return std::move(*record);
        if (const std::optional<HistoryMark> mark = contents_of<HistoryMark>(*body)) return *mark;
    }
}

}  // namespace raa::codec
