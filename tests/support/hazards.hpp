// Command lines for the test program kymo-hazards.
#pragma once

#include "tests/support/queries.hpp"

namespace kymo::test {

/// One of the scenarios in tests/server/hazards, in one of that program's builds.
inline Words hazard(Words scenario, const std::string& kind = "") {
  scenario.insert(scenario.begin(), built("kymo-hazards" + kind));
  return scenario;
}

}  // namespace kymo::test
