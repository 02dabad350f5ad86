#pragma once

#include "tests/support/queries.hpp"

namespace kymo::test {

/// One of the scenarios in tests/hazards, in one of that program's builds.
inline Words hazard(Words scenario, const std::string& kind = "") {
  scenario.insert(scenario.begin(), built("kymo-hazards" + kind));
  return scenario;
}

inline Words launched_to(const std::string& path, Words command) {
  command.insert(command.begin(), {built("kymo"), "record", "-o", path, "--"});
  return command;
}

}  // namespace kymo::test
