// This member's copy of the registers, and the acceptor of rule 28 (docs/design/registers.md).
#pragma once

#include <map>
#include <set>

#include "node/core/base/storage.hpp"

namespace raa {

class Replica {
public:
    Replica(Io& io, const NodeConfig& config, Storage& storage, std::vector<Register> stored);

    // With the ages that its holds have now. One that this member lacks is empty, and does not exist.
    [[nodiscard]] Register read(const std::string& key) const;
    // Quicker, but the ages are old. The reference lasts until the next change.
    [[nodiscard]] const RegisterValue& peek(const std::string& key) const;
    [[nodiscard]] bool contains(const std::string& key) const { return entries_.contains(key); }
    // Visits those that are not empty, in order from the key `from`, for as long as `use` returns true.
    using Visit = std::function<bool(const std::string& key, const RegisterValue&)>;
    void for_each(const std::string& prefix, const Visit& use, const std::string& from = {}) const;
    [[nodiscard]] std::size_t count_in_use(RegisterKind kind) const;
    [[nodiscard]] std::size_t count_empty() const { return empty_.size(); }

    // These two return false if the ballot is refused.
    bool promise(const std::string& key, Ballot ballot);
    bool accept(const std::string& key, Ballot ballot, RegisterValue value);
    void merge(Register copy);                                        // from another member, or from a round
    [[nodiscard]] std::uint64_t highest() const { return highest_; }  // ballot number that it knows of
    void observe(std::uint64_t number) { highest_ = std::max(highest_, number); }

    // The keys of locks and jobs whose values have changed since the last call.
    std::set<std::string> take_news() { return std::exchange(news_, {}); }
    [[nodiscard]] bool has_news() const { return !news_.empty(); }
    [[nodiscard]] ChangeCount change_count() const { return {process_, changes_}; }
    void list_changes(ChangeCount after, SweepReport& page) const;

    // Rule 32.
    [[nodiscard]] std::uint64_t floor() const { return storage_.draft().floor.value_or(0); }
    [[nodiscard]] std::uint64_t collected() const { return collected_; }
    void raise_floor(std::uint64_t number);
    void collect(std::uint64_t number);
    void erase_some();  // of those that are collected; a million at once would cost the node its lease

    [[nodiscard]] bool whole() const { return !storage_.draft().lacks_records; }  // rule 30
    [[nodiscard]] bool is_stored(const std::string& key) const;
    void add_to_save(Outbox& out);
    void saved();  // that save has succeeded
    [[nodiscard]] std::size_t size_of_save() const { return saving_all_ ? entries_.size() : saving_.size(); }
    void lost() { all_unsaved_ = true; }

private:
    struct Entry {
        Ballot promised;
        Ballot accepted;
        std::shared_ptr<const RegisterValue> value;  // null if it is empty
        Duration as_of{};                            // the uptime at which its holds had their ages
        std::uint64_t reserved{};  // its latest save has promised every ballot below this number
        std::uint64_t change{};    // the number of its latest
    };
    using Entries = std::map<std::string, Entry>;

    [[nodiscard]] Duration uptime() const { return io_.now.steady - uptime_zero_; }
    [[nodiscard]] Register copy_of(Entries::const_iterator entry) const;
    Entries::iterator find_or_add(const std::string& key);
    void raise_promise(Entries::iterator entry, Ballot ballot);
    void set_value(Entries::iterator entry, RegisterValue value);
    void replace_value(Entries::iterator entry, Ballot ballot, RegisterValue value);
    void number_change(Entries::iterator entry);
    void note_change(Entries::iterator entry);

    Io& io_;
    const NodeConfig& config_;
    Storage& storage_;
    std::uint64_t process_;
    Instant uptime_zero_;

    Entries entries_;
    std::map<std::uint64_t, Entries::const_iterator> by_change_;
    std::set<std::string_view> empty_;  // keys of entries_
    std::map<char, std::size_t> in_use_;
    std::uint64_t changes_{};
    std::uint64_t highest_{};
    std::uint64_t collected_{};
    std::optional<std::string> erase_from_;
    std::set<std::string> news_;

    std::set<std::string> unsaved_;
    std::set<std::string> saving_;
    bool all_unsaved_{};
    bool saving_all_{};
};

}  // namespace raa
