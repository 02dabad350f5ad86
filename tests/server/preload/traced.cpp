// Records a program under the preloaded libraries, and queries the capture.
#include "tests/server/preload/traced.hpp"

#include <doctest/doctest.h>

#include <nlohmann/json.hpp>

namespace kymo::test {
namespace {

std::vector<std::pair<std::string, nlohmann::json>> rows_ending(const Recording& recording, const std::string& end,
                                                                Words options = {}) {
  options.insert(options.begin(), {"stats", "--memory"});
  std::vector<std::pair<std::string, nlohmann::json>> rows;
  for (const nlohmann::json& row : nlohmann::json::parse(recording.json(options, "/rows"))) {
    std::string path;
    for (const nlohmann::json& name : row.at("stack")) path += ">" + name.get<std::string>();
    if (path.ends_with(end)) rows.emplace_back(path, row);
  }
  return rows;
}

}  // namespace

Words unmodified(const std::string& scenario, int number) {
  return {built("kymo-unmodified"), scenario, std::to_string(number)};
}

Traced::Traced(const Words& options, const Words& program, const Words& variables)
    : program_(program), variables_(variables) {
  Words command{"record", "-o", recording.path};
  command.insert(command.end(), options.begin(), options.end());
  command.emplace_back("--");
  command.insert(command.end(), program.begin(), program.end());
  outcome = kymo(command, variables);
}

void Traced::check_clean() const {
  REQUIRE_MESSAGE(outcome.status == 0, outcome.errors);
  const Info summary = info(recording.path);
  CHECK(summary.complete);
  CHECK(summary.lost_events == 0);
  CHECK(recording.json({"info"}, "/repairs") == "{}");
  CHECK(recording.json({"info"}, "/deadlocks") == "[]");
}

void Traced::check_unchanged() const {
  const Outcome alone = run(program_, variables_);
  REQUIRE_MESSAGE(!alone.output.empty(), alone.errors);
  CHECK(outcome.status == alone.status);
  constexpr size_t kMostShown = 4096;
  if (alone.output.size() <= kMostShown) {
    CHECK(outcome.output == alone.output);
  } else {
    CHECK((outcome.output == alone.output));
  }
}

Numbers Traced::allocations(const std::string& end, const Words& options) const {
  Numbers sums{{"live_bytes", 0}, {"live_blocks", 0}, {"bytes", 0}, {"count", 0}};
  for (const auto& row : rows_ending(recording, end, options)) {
    for (auto& [key, sum] : sums) sum += row.second.at(key).get<double>();
  }
  return sums;
}

Words Traced::paths(const std::string& end) const {
  Words paths;
  for (const auto& row : rows_ending(recording, end)) paths.push_back(row.first);
  return paths;
}

}  // namespace kymo::test
