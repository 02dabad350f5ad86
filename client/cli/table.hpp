// Prints tables to standard output, as aligned text or as CSV.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "client/formats/csv/table_writer.hpp"

namespace kymo::cli {

using TextRow = std::vector<std::string>;

/// Prints aligned columns. `sides` has a '<' or a '>' for each. Cells must be safe to print. Nothing is left out; a
/// last cell that is too long for the terminal goes on below itself.
void print_table(std::string_view sides, const std::vector<TextRow>& rows);
/// Prints the table with the rows' titles first, under `heading`, and fits it to the terminal as table_text.hpp says.
void print_table(Table table, const std::string& heading = "name");

/// Returns 0, the exit status.
int print_csv(const Table& table, const CsvLayout& layout = {});

void remove_column(Table& table, size_t column);

/// The title with its first letter in lower case, unless it starts with "CPU".
std::string lowered(std::string title);

/// Prints names and values, one pair on each line.
void print_facts(const std::vector<Fact>& facts);

}  // namespace kymo::cli
