#include "node/server/history_store.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <sys/statvfs.h>

#include "common/codec/codec.hpp"
#include "common/codec/history_codec.hpp"
#include "common/error.hpp"
#include "common/text/text.hpp"
#include "node/server/state_files.hpp"

namespace raa::server {

// Each of these throws Failure.
class HistoryStore::Shelf {
public:
    virtual ~Shelf() = default;
    virtual std::uint64_t size() = 0;  // of the newer file
    virtual void append(std::string_view bytes) = 0;
    virtual void rotate() = 0;
    virtual bool unseal() = 0;  // takes the seal off the newer file; false if it had none
    virtual std::string read(bool older, std::uint64_t offset, std::size_t most) = 0;
};

namespace {

// So that neither the worker nor the event loop, which passes a page on, spends long on one.
constexpr std::size_t scanned_for_a_page = 256 * limits::kib;
constexpr std::size_t bytes_of_a_page = 64 * limits::kib;

// A disk that history had filled would stop the ceiling's writes, and so grants.
constexpr std::uint64_t left_for_state = 16 * limits::mib;

class MemoryShelf final : public HistoryStore::Shelf {
public:
    std::uint64_t size() override { return newer_.size(); }
    void append(std::string_view bytes) override { newer_ += bytes; }
    void rotate() override {
        older_.swap(newer_);
        newer_.clear();
    }
    bool unseal() override { return false; }
    std::string read(bool older, std::uint64_t offset, std::size_t most) override {
        const std::string& file = older ? older_ : newer_;
        return offset < file.size() ? file.substr(offset, most) : "";
    }

private:
    std::string older_;
    std::string newer_;
};

// It keeps nothing open, so the files may be removed at any time. Nor does it sync records, which would hold
// up the syncs that grants wait for.
class DiskShelf final : public HistoryStore::Shelf {
public:
    explicit DiskShelf(const std::string& directory)
        : newer_{directory + '/' + history_name}, older_{directory + '/' + old_history_name} {}

    std::uint64_t size() override {
        struct stat found {};
        if (lstat(newer_.c_str(), &found) == 0) return static_cast<std::uint64_t>(found.st_size);
        if (errno != ENOENT) throw failure("write", newer_, error_text());
        return 0;
    }

    void append(std::string_view bytes) override {
        const Descriptor file = open_sound(newer_, O_RDWR | O_APPEND | O_CREAT);
        if (struct statvfs disk{}; fstatvfs(file.get(), &disk) == 0 && disk.f_blocks > 0 &&
                                   disk.f_bavail * disk.f_frsize < left_for_state + bytes.size()) {
            throw failure("write", newer_,
                          fmt::format("the disk's last {} MiB are left for the node's state; make room",
                                      left_for_state / limits::mib));
        }
        if (!write_all(file, bytes)) throw failure("write", newer_, error_text());
    }

    void rotate() override {
        open_sound(newer_, O_RDONLY);
        if (rename(newer_.c_str(), older_.c_str()) != 0) throw failure("write", older_, error_text());
    }

    bool unseal() override {
        const std::string seal = codec::history_seal();
        const std::uint64_t length = size();
        if (length < seal.size()) return false;
        const Descriptor file = open_sound(newer_, O_RDWR);
        if (read_at(file, newer_, length - seal.size(), seal.size()) != seal) return false;
        // Synced, or a power cut could bring the seal back.
        if (ftruncate(file.get(), static_cast<off_t>(length - seal.size())) != 0 ||
            fdatasync(file.get()) != 0)
            throw failure("write", newer_, error_text());
        return true;
    }

    std::string read(bool older, std::uint64_t offset, std::size_t most) override {
        const std::string& path = older ? older_ : newer_;
        const Descriptor file = open_sound(path, O_RDONLY);
        return file ? read_at(file, path, offset, most) : "";
    }

private:
    static Failure failure(std::string_view verb, const std::string& path, const std::string& why) {
        return {ExitCode::io, fmt::format("cannot {} {}: {}", verb, quote(path), why)};
    }

    static std::string read_at(const Descriptor& file, const std::string& path, std::uint64_t offset,
                               std::size_t most) {
        std::string bytes(most, '\0');
        const ssize_t count = pread(file.get(), bytes.data(), most, static_cast<off_t>(offset));
        if (count < 0) throw failure("read", path, error_text());
        bytes.resize(static_cast<std::size_t>(count));
        return bytes;
    }

    // No descriptor if there is nothing to read.
    static Descriptor open_sound(const std::string& path, int flags) {
        constexpr std::size_t longest_header = 256;
        const std::string_view verb = flags == O_RDONLY ? "read" : "write";
        Descriptor file{open(path.c_str(), flags | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC, file_mode)};
        if (!file && errno == ENOENT && flags == O_RDONLY) return file;
        if (!file) throw failure(verb, path, error_text());
        try {
            codec::check_history_header(read_at(file, path, 0, longest_header));
        } catch (const codec::OtherVersion& other) {
            throw failure(
                verb, path,
                fmt::format("it has format version {}, and this raa reads up to version {}; run the "
                            "newer raa that wrote it, or move it away",
                            other.theirs(), codec::history_version));
        }
        return file;
    }

    std::string newer_;
    std::string older_;
};

bool is_wanted(const HoldRecord& record, const HistoryFilter& filter) {
    return (!filter.lock || record.lock == *filter.lock) &&
           (!filter.since || !record.reason || record.time >= *filter.since);
}

// Adds the wanted records to the page, and what the marks and any damage say about missing ones. A file's
// first mark counts only if it is the `oldest` file left.
void fill_page(HistoryPage& page, std::string_view& bytes, bool last, bool oldest,
               const HistoryFilter& filter, WallTime now) {
    bool damaged = false;  // and nothing since has shown how late the lost records can be
    const auto all_earlier_precede = [&](WallTime time) {
        if (std::exchange(damaged, false)) page.may_lack_before(time);
    };
    for (std::size_t taken = 0; taken < bytes_of_a_page;) {
        const std::size_t before = bytes.size();
        std::optional<codec::HistoryEntry> entry = codec::take_entry(bytes, last);
        if (!entry) break;
        std::visit(Overloaded{[&](codec::HistoryDamage) { damaged = true; },
                              [&](const codec::HistoryMark& mark) {
                                  all_earlier_precede(mark.time);
                                  if (mark.lost || oldest) page.may_lack_before(mark.time);
                              },
                              [&](HoldRecord& record) {
                                  // A beginning may have been repeated, long after its time.
                                  if (record.reason) all_earlier_precede(record.time);
                                  if (!is_wanted(record, filter)) return;
                                  taken += before - bytes.size();
                                  page.records.push_back(std::move(record));
                              }},
                   *entry);
    }
    all_earlier_precede(now);
}

}  // namespace

HistoryStore::HistoryStore(const std::optional<std::string>& directory, std::uint64_t most_bytes,
                           std::uint64_t first_file)
    : file_bytes_{std::max<std::uint64_t>(most_bytes / 2, limits::kib) - codec::history_seal().size()},
      newer_file_{first_file} {
    if (directory) {
        shelf_ = std::make_unique<DiskShelf>(*directory);
    } else {
        shelf_ = std::make_unique<MemoryShelf>();
    }
}

HistoryStore::~HistoryStore() = default;

void HistoryStore::open(WallTime now) {
    try {
        if (!shelf_->unseal()) lost_before_ = now;
    } catch (const Failure&) {
        lost_before_ = now;  // the next write reports the fault
    }
}

void HistoryStore::close() {
    if (lost_before_ || !unwritten_.empty()) return;
    try {
        if (shelf_->size() > 0) shelf_->append(codec::history_seal());
    } catch (const Failure&) {
        return;  // with no seal, the next process claims less
    }
}

HistoryStore::Written HistoryStore::write(std::vector<HoldRecord> records, WallTime now, bool some_lost) {
    std::ranges::move(records, std::back_inserter(unwritten_));
    if (some_lost) lost_before_ = now;

    Written written;
    try {
        write_unwritten(now, written);
    } catch (const Failure& failure) {
        written.fault = failure.what();
    }
    if (unwritten_.size() > limits::unwritten_holds) {
        lost_before_ = now;
        unwritten_.resize(limits::unwritten_holds);
    }
    return written;
}

// After a failure a record may be written twice, which a reader takes for one.
void HistoryStore::write_unwritten(WallTime now, Written& written) {
    constexpr std::size_t largest_write = 64 * limits::kib;
    while (!unwritten_.empty() || lost_before_) {
        const std::uint64_t size = shelf_->size();
        std::string bytes;
        if (size == 0) {
            if (!just_rotated_) lost_before_ = now;  // there was none, or somebody has removed it
            bytes = codec::history_header();
            codec::append(bytes, codec::HistoryMark{now, false});
        }
        if (lost_before_) codec::append(bytes, codec::HistoryMark{*lost_before_, true});
        auto next = unwritten_.begin();
        for (; next != unwritten_.end() && bytes.size() < largest_write; ++next) {
            const std::size_t before = bytes.size();
            codec::append(bytes, *next);
            // An empty file takes a record of any size, or this would never end.
            if (size + bytes.size() <= file_bytes_ || (size == 0 && next == unwritten_.begin())) continue;
            bytes.resize(before);
            break;
        }
        const bool full = size > 0 && next == unwritten_.begin() &&
                          (!unwritten_.empty() || size + bytes.size() > file_bytes_);
        if (full) {
            shelf_->rotate();
            ++newer_file_;
        } else {
            shelf_->append(bytes);
            unwritten_.erase(unwritten_.begin(), next);
            written.repeat_open |= size == 0 || lost_before_;
            lost_before_.reset();
        }
        just_rotated_ = full;
    }
}

HistoryPage HistoryStore::read(const HistoryFilter& filter, WallTime now) {
    // Any other cursor is of a file that has gone, or of another process. The asker merges what it gets
    // twice.
    HistoryCursor at{newer_file_ - 1, 0};
    if (filter.from && (filter.from->file == newer_file_ || filter.from->file == at.file)) at = *filter.from;
    const bool older = at.file != newer_file_;

    HistoryPage page;
    std::string bytes;
    bool oldest = older;
    try {
        bytes = shelf_->read(older, at.offset, scanned_for_a_page);
        oldest = older || shelf_->read(true, 0, 1).empty();
    } catch (const Failure& failure) {
        page.gap = failure.what();
    }
    const bool last = bytes.size() < scanned_for_a_page;
    std::string_view rest = bytes;
    fill_page(page, rest, last, oldest, filter, now);
    if (!older && at.offset == 0 && bytes.empty()) page.may_lack_before(now);  // somebody has removed it
    if (!last || !rest.empty()) {
        page.next = {at.file, at.offset + (bytes.size() - rest.size())};
    } else if (older) {
        page.next = {newer_file_, 0};
    }
    return page;
}

}  // namespace raa::server
