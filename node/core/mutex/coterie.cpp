#include "node/core/mutex/coterie.hpp"

#include <algorithm>
#include <array>

#include "common/limits.hpp"

namespace raa::mutex {
namespace {

using Set = std::vector<std::uint8_t>;

// A smallest set D whose differences give every residue modulo N, found by exhaustive search. Any two shifts
// of it then intersect. For N = 3, 7, 13, 21, 31 and 57 each residue comes once: a finite projective plane.
Set difference_cover(std::size_t group_size) {
    const std::array<Set, limits::members> covers{{
        {0},                               // 1
        {0, 1},                            // 2
        {0, 1},                            // 3
        {0, 1, 2},                         // 4
        {0, 1, 2},                         // 5
        {0, 1, 3},                         // 6
        {0, 1, 3},                         // 7
        {0, 1, 2, 4},                      // 8
        {0, 1, 2, 4},                      // 9
        {0, 1, 2, 5},                      // 10
        {0, 1, 2, 5},                      // 11
        {0, 1, 3, 7},                      // 12
        {0, 1, 3, 9},                      // 13
        {0, 1, 2, 3, 7},                   // 14
        {0, 1, 2, 3, 7},                   // 15
        {0, 1, 2, 5, 8},                   // 16
        {0, 1, 2, 4, 12},                  // 17
        {0, 1, 2, 5, 11},                  // 18
        {0, 1, 2, 6, 9},                   // 19
        {0, 1, 2, 3, 6, 10},               // 20
        {0, 1, 4, 14, 16},                 // 21
        {0, 1, 2, 3, 7, 11},               // 22
        {0, 1, 2, 3, 7, 11},               // 23
        {0, 1, 2, 3, 7, 15},               // 24
        {0, 1, 2, 3, 8, 12},               // 25
        {0, 1, 2, 5, 9, 15},               // 26
        {0, 1, 2, 5, 13, 22},              // 27
        {0, 1, 4, 15, 20, 22},             // 28
        {0, 1, 2, 3, 4, 9, 14},            // 29
        {0, 1, 2, 3, 4, 9, 19},            // 30
        {0, 1, 3, 8, 12, 18},              // 31
        {0, 1, 2, 3, 7, 11, 19},           // 32
        {0, 1, 2, 3, 6, 16, 27},           // 33
        {0, 1, 2, 3, 7, 12, 20},           // 34
        {0, 1, 2, 3, 8, 12, 21},           // 35
        {0, 1, 2, 5, 12, 14, 20},          // 36
        {0, 1, 2, 4, 10, 15, 22},          // 37
        {0, 1, 2, 3, 4, 8, 14, 23},        // 38
        {0, 1, 2, 4, 13, 18, 33},          // 39
        {0, 1, 2, 3, 4, 9, 14, 24},        // 40
        {0, 1, 2, 3, 4, 9, 15, 25},        // 41
        {0, 1, 2, 3, 4, 9, 15, 25},        // 42
        {0, 1, 2, 3, 4, 10, 15, 26},       // 43
        {0, 1, 2, 3, 6, 16, 27, 38},       // 44
        {0, 1, 2, 3, 5, 12, 18, 26},       // 45
        {0, 1, 2, 3, 6, 18, 25, 38},       // 46
        {0, 1, 2, 3, 5, 16, 22, 40},       // 47
        {0, 1, 2, 5, 9, 20, 26, 36},       // 48
        {0, 1, 2, 5, 24, 33, 36, 44},      // 49
        {0, 1, 3, 8, 17, 28, 32, 38},      // 50
        {0, 1, 2, 5, 11, 18, 30, 38},      // 51
        {0, 1, 2, 3, 4, 6, 14, 21, 30},    // 52
        {0, 1, 2, 3, 4, 7, 21, 29, 44},    // 53
        {0, 1, 2, 3, 4, 9, 15, 21, 31},    // 54
        {0, 1, 2, 3, 4, 6, 19, 26, 47},    // 55
        {0, 1, 2, 3, 4, 11, 16, 33, 39},   // 56
        {0, 1, 3, 13, 32, 36, 43, 52},     // 57
        {0, 1, 2, 3, 7, 21, 33, 37, 50},   // 58
        {0, 1, 2, 3, 6, 13, 21, 35, 44},   // 59
        {0, 1, 2, 4, 9, 15, 25, 30, 42},   // 60
        {0, 1, 2, 3, 7, 15, 25, 36, 45},   // 61
        {0, 1, 2, 4, 10, 32, 39, 46, 51},  // 62
        {0, 1, 2, 6, 8, 20, 38, 41, 54},   // 63
        {0, 1, 2, 5, 14, 16, 34, 42, 59},  // 64
    }};
    return covers.at(group_size - 1);
}

// The plane of order 2, numbered as in the classroom.
Set fano_line(Member member) {
    const std::array<Set, 7> lines{
        {{0, 5, 6}, {1, 3, 6}, {2, 1, 0}, {3, 0, 4}, {4, 1, 5}, {5, 3, 2}, {6, 4, 2}}};
    return lines.at(raw(member));
}

}  // namespace

std::vector<Member> maekawa_quorum(std::size_t group_size, Member member) {
    std::vector<Member> quorum;
    if (group_size == 7) {
        for (const std::uint8_t voter : fano_line(member)) quorum.push_back(Member{voter});
    } else {
        for (const std::size_t offset : difference_cover(group_size)) {
            quorum.push_back(static_cast<Member>((raw(member) + offset) % group_size));
        }
    }
    std::ranges::sort(quorum);
    return quorum;
}

std::vector<Member> central_quorum(Member member) {
    if (member == coordinator) return {coordinator};
    return {coordinator, member};
}

}  // namespace raa::mutex
