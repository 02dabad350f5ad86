// Every command's JSON, in the one file that pays for the library's compile time.
#pragma once

#include "client/analysis/summary.hpp"
#include "client/cli/query.hpp"
#include "client/ingest/discovery.hpp"

namespace kymo {

void print_programs_json(const std::vector<RunningProgram>& programs, bool tokens);
void print_info_json(const Query& query, const Summary& summary);
void print_stats_json(const Query& query, const std::vector<NameRow>& rows, const std::vector<std::string>& warnings);

}  // namespace kymo
