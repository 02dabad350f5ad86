#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace kymo {

using TableRow = std::vector<std::string>;

/// Prints aligned columns. `sides` has a '<' or a '>' for each. Cells must be safe to print.
void print_table(std::string_view sides, const std::vector<TableRow>& rows);

}  // namespace kymo
