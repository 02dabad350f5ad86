#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "client/formats/csv/table_writer.hpp"

namespace kymo::cli {

using TextRow = std::vector<std::string>;

/// Prints aligned columns. `sides` has a '<' or a '>' for each. Cells must be safe to print.
void print_table(std::string_view sides, const std::vector<TextRow>& rows);
/// The titles come last, under `heading`. A metric's name goes on a line above the headings. Where metrics make it too
/// wide for the terminal, its lesser columns are left out.
void print_table(Table table, const std::string& heading = "name");

/// Returns 0, the exit status.
int print_csv(const Table& table, const CsvLayout& layout = {});

void remove_column(Table& table, size_t column);

/// With a small first letter.
std::string lowered(std::string title);

}  // namespace kymo::cli
