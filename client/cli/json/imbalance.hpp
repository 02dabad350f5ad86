// The JSON of `kymo imbalance`.
#pragma once

#include "client/analysis/imbalance/imbalance_report.hpp"
#include "client/cli/json.hpp"

namespace kymo::cli {

/// With a `function`, each group has only that row.
void print_imbalance_json(const Query& query, const std::vector<ImbalanceReport>& reports,
                          std::optional<NameId> function, size_t most_rows, const Warnings& warnings);

}  // namespace kymo::cli
