// Gives an SQLite connection Kymo's tables and functions.
#pragma once

#include <sqlite3.h>

#include "client/analysis/sql/schema.hpp"

namespace kymo::analysis {

// Both return SQLite's status. The source must outlive the connection.
int create_virtual_tables(sqlite3* connection, SqlSource& source);
int create_functions(sqlite3* connection, SqlSource& source);

void set_result(sqlite3_context* result, const Cell& cell);
std::string_view text_in(sqlite3_value* value);

}  // namespace kymo::analysis
