// How much room standard output has, and how much of it a text takes.
#pragma once

#include <optional>
#include <string_view>

#include "client/namespaces.hpp"

namespace kymo::cli {

/// The number in the variable COLUMNS, or else the terminal's width. None for a pipe or a file, which have no limit.
std::optional<size_t> output_width();

/// The cells that a terminal gives to text that is safe to print. East Asian scripts and emoji take two each.
size_t terminal_cells(std::string_view text);

}  // namespace kymo::cli
