#include "common/codec/history_codec.hpp"

#include <endian.h>

#include <cstring>

#include "common/codec/schema.hpp"

namespace raa::codec {
namespace {

constexpr std::size_t longest_frame = 32 * limits::kib;

// Follows the mark. Both are big-endian.
struct FrameHead {
    std::uint32_t length;
    std::uint32_t crc32;
};
constexpr std::size_t before_body = 1 + sizeof(FrameHead);

std::optional<std::string_view> body_at_front(std::string_view frames) {
    if (frames.size() < before_body || frames.front() != frame_mark) return std::nullopt;
    FrameHead head{};
    std::memcpy(&head, &frames[1], sizeof head);
    const std::size_t length = be32toh(head.length);
    if (before_body + length > std::min(frames.size(), longest_frame)) return std::nullopt;
    const std::string_view body = frames.substr(before_body, length);
    return checksum(body) == be32toh(head.crc32) ? std::optional{body} : std::nullopt;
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

void append(std::string& frames, const HoldRecord& record) {
    const std::size_t start = frames.size();
    frames.append(before_body, frame_mark);
    Packer out{frames};
    pack(out, record);
    const std::string_view body = std::string_view{frames}.substr(start + before_body);
    const FrameHead head{htobe32(static_cast<std::uint32_t>(body.size())), htobe32(checksum(body))};
    std::memcpy(&frames[start + 1], &head, sizeof head);
}

std::optional<HistoryEntry> take_entry(std::string_view& frames) {
    while (!frames.empty()) {
        const std::optional<std::string_view> body = body_at_front(frames);
        frames.remove_prefix(body ? before_body + body->size()
                                  : std::min(frames.find(frame_mark, 1), frames.size()));
        if (!body) return HistoryDamage{};
        if (std::optional<HoldRecord> record = contents_of<HoldRecord>(*body)) return std::move(*record);
        if (const std::optional<HistoryMark> mark = contents_of<HistoryMark>(*body)) return *mark;
    }
    return std::nullopt;
}

}  // namespace raa::codec
