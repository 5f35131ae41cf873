// The dashboard's tables. Each makes only the rows that are on screen, as there may be thousands.
#pragma once

#include "monitor/model/picture.hpp"
#include "monitor/view/screen.hpp"

namespace raa::monitor {

// It refers to the picture that it was made from.
struct Panel {
    std::string heading;
    int rows{};
    std::function<Line(int row)> row;
};

// `filter` keeps the rows whose text has it, in any letter case. `room` is how many rows may show.
Panel lock_panel(const Picture& picture, std::string_view filter, int columns, int room);
Panel node_panel(const Picture& picture, int columns);
Panel eventcount_panel(const Picture& picture, std::string_view filter, int columns);
Panel news_panel(const Picture& picture, std::string_view filter, int columns);

}  // namespace raa::monitor
