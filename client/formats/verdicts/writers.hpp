// Writes a gate's verdicts for a pull request, and for a CI system's page of tests.
#pragma once

#include "client/analysis/verdicts/verdict.hpp"

namespace kymo::formats {

/// Names stay text: they cannot become a link, a tag, a mention or another cell.
std::string markdown_of(const Verdicts& verdicts);

/// One test case for each verdict. One that is unclear is skipped.
std::string junit_of(const Verdicts& verdicts);

}  // namespace kymo::formats
