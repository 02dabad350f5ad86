// The subject's scenarios, recorded in every way, and what the command line says of them.
#pragma once

#include "tests/support/queries.hpp"

namespace kymo::test {

Recording launched(const Folder& folder, const Words& program);
/// Once it has said that it is ready.
Recording joined(const Folder& folder, const Words& program, const Words& variables = {});

Words subject(const std::string& scenario);

/// Launched; the same indexed again, and derived again; through KYMO_OUTPUT; and joined when all is over. The last two
/// see only one process.
void check_each_recording_mode(const std::string& scenario, const std::function<void(const Recording&)>& check,
                               bool has_children = false);

}  // namespace kymo::test
