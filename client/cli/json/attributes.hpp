// The JSON of groups, outliers, a gate's verdicts and the rows of SQL.
#pragma once

#include "client/analysis/attributes/grouping.hpp"
#include "client/analysis/attributes/outliers.hpp"
#include "client/analysis/sql/schema.hpp"
#include "client/cli/json.hpp"

namespace kymo::cli {

void print_groups_json(const Query& query, const GroupTable& groups, const GroupRequest& request,
                       const Warnings& warnings);
void print_outliers_json(const Query& query, NameId name, const Outliers& outliers, const Warnings& warnings);

/// One object, on one line.
std::string json_row(const std::vector<std::string>& columns, std::span<const Cell> cells);
std::string json_list(const std::vector<std::string>& texts);

}  // namespace kymo::cli
