#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "client/analysis/table.hpp"

namespace kymo {

using TextRow = std::vector<std::string>;

/// Prints aligned columns. `sides` has a '<' or a '>' for each. Cells must be safe to print.
void print_table(std::string_view sides, const std::vector<TextRow>& rows);
/// The titles come last, under `heading`.
void print_table(const Table& table, const std::string& heading = "name");

/// With a small first letter.
std::string lowered(std::string title);

}  // namespace kymo
