// The visited global states, numbered in the order found. Memory bounds the search, so they are packed.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

namespace raa::lab {

class StateSet {
public:
    using Numbers = std::vector<std::uint32_t>;

    [[nodiscard]] std::size_t size() const { return offsets_.size() - 1; }
    [[nodiscard]] std::size_t bytes() const { return arena_.size(); }

    // False if it is there already.
    bool insert(const Numbers& state) {
        if (2 * size() >= slots_.size()) grow();
        packed_.clear();
        for (std::uint32_t number : state) {  // as LEB128
            for (; number >= 0x80; number >>= 7U) packed_ += static_cast<char>(number | 0x80U);
            packed_ += static_cast<char>(number);
        }
        std::uint32_t& slot = slot_for(packed_);
        if (slot != vacant) return false;
        slot = static_cast<std::uint32_t>(size());
        arena_ += packed_;
        offsets_.push_back(arena_.size());
        return true;
    }

    void read(std::size_t index, Numbers& state) const {
        state.clear();
        unsigned shift = 0;
        for (const char byte : at(index)) {
            const std::uint32_t bits = static_cast<unsigned char>(byte);
            if (shift == 0) state.push_back(0);
            state.back() |= (bits & 0x7fU) << shift;
            shift = bits >= 0x80 ? shift + 7 : 0;
        }
    }

private:
    static constexpr std::uint32_t vacant = UINT32_MAX;

    [[nodiscard]] std::string_view at(std::size_t index) const {
        return {arena_.data() + offsets_[index], offsets_[index + 1] - offsets_[index]};
    }

    // By linear probing.
    std::uint32_t& slot_for(std::string_view packed) {
        for (std::size_t probe = std::hash<std::string_view>{}(packed);; ++probe) {
            std::uint32_t& slot = slots_[probe & (slots_.size() - 1)];
            if (slot == vacant || at(slot) == packed) return slot;
        }
    }

    void grow() {
        slots_.assign(2 * slots_.size(), vacant);
        for (std::uint32_t index = 0; index < size(); ++index) slot_for(at(index)) = index;
    }

    std::string arena_;
    std::vector<std::size_t> offsets_{0};
    std::vector<std::uint32_t> slots_ = std::vector<std::uint32_t>(1024, vacant);
    std::string packed_;
};

}  // namespace raa::lab
