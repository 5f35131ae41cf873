// Finding room for a diagram's labels.
#pragma once

#include <algorithm>
#include <cmath>
#include <vector>

namespace raa::lab {

struct Point {
    double x{};
    double y{};
};

struct Segment {
    Point from;
    Point to;

    [[nodiscard]] Point at(double share) const {
        return {std::lerp(from.x, to.x, share), std::lerp(from.y, to.y, share)};
    }
    [[nodiscard]] double length() const { return std::hypot(to.x - from.x, to.y - from.y); }
};

struct Box {
    Point centre;
    double width{};
    double height{};

    [[nodiscard]] bool meets(const Box& other) const {
        return 2 * std::abs(centre.x - other.centre.x) < width + other.width &&
               2 * std::abs(centre.y - other.centre.y) < height + other.height;
    }
    // By the separating axis theorem: the two axes, and the segment's normal.
    [[nodiscard]] bool meets(const Segment& line) const {
        const double dx = line.to.x - line.from.x;
        const double dy = line.to.y - line.from.y;
        const double off = dx * (centre.y - line.from.y) - dy * (centre.x - line.from.x);
        return meets(Box{line.at(0.5), std::abs(dx), std::abs(dy)}) &&
               2 * std::abs(off) < std::abs(dx) * height + std::abs(dy) * width;
    }
};

class Layout {
public:
    void occupy(const Box& box) { boxes_.push_back(box); }
    void occupy(const Segment& line) { lines_.push_back(line); }

    // Takes the first of the candidates that hide the least.
    Box place(const std::vector<Box>& candidates) {
        std::vector<std::ptrdiff_t> costs(candidates.size());
        std::ranges::transform(candidates, costs.begin(), [&](const Box& box) { return cost(box); });
        const Box best =
            candidates.at(static_cast<std::size_t>(std::ranges::min_element(costs) - costs.begin()));
        occupy(best);
        return best;
    }

private:
    [[nodiscard]] std::ptrdiff_t cost(const Box& box) const {
        const auto in_the_way = [&](const auto& shape) { return box.meets(shape); };
        // On a crossing, nobody could tell which arrow the label names.
        const Box middle{box.centre, 2 * box.height, box.height};
        const auto through_the_middle = [&](const Segment& line) { return middle.meets(line); };
        return 10 * std::ranges::count_if(boxes_, in_the_way) + std::ranges::count_if(lines_, in_the_way) +
               std::ranges::count_if(lines_, through_the_middle);
    }

    std::vector<Box> boxes_;
    std::vector<Segment> lines_;
};

}  // namespace raa::lab
