// Records the scenarios of subject.cpp, so that tests can query them through the command line.
#pragma once

#include "tests/support/queries.hpp"

namespace kymo::test {

Recording launched(const Folder& folder, const Words& program);
/// Starts the program, and connects to it once it has printed that it is ready.
Recording joined(const Folder& folder, const Words& program, const Words& variables = {});

Words subject(const std::string& scenario);

/// Calls `check` on five recordings of the scenario: launched; that capture indexed again; that capture derived again;
/// written through KYMO_OUTPUT; and joined after the scenario has run. The last two see only one process.
void check_each_recording_mode(const std::string& scenario, const std::function<void(const Recording&)>& check,
                               bool has_children = false);

}  // namespace kymo::test
