// Lists a capture's zones, of threads and of GPUs alike.
#pragma once

#include <fstream>
#include <sstream>

#include "client/analysis/range.hpp"
#include "tests/support/queries.hpp"

namespace kymo::test {

/// By name, and then in order of time. No name may have a comma.
using ZoneLists = std::map<std::string, std::vector<Range>>;

inline ZoneLists zones_in(const std::string& path) {
  const Folder folder;
  must_succeed(kymo({"export", path, "-o", folder / "zones.csv"}));
  std::ifstream file(folder / "zones.csv");
  ZoneLists zones;
  for (std::string line; std::getline(file, line);) {
    std::istringstream row(line);
    std::array<std::string, 4> fields;
    for (std::string& field : fields) std::getline(row, field, ',');
    const auto& [kind, name, start, length] = fields;
    if (kind == "zone" || kind == "gpu")
      zones[name].push_back({std::stoll(start), std::stoll(start) + std::stoll(length)});
  }
  return zones;
}

}  // namespace kymo::test
