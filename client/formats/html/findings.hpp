// The report's list of findings.
#pragma once

#include "client/analysis/findings/findings.hpp"

namespace kymo::formats {

constexpr size_t kMostFindingsBytes = 300'000;

/// Each place is a link, which timeline.js follows. The result has at most kMostFindingsBytes.
std::string findings_html(const Findings& findings, const Snapshot& snapshot);

}  // namespace kymo::formats
