// kymo-hazards SCENARIO [ARGUMENT...] does things that have broken profilers. It is also built without Kymo, to
// compare.
#pragma once

#include <cstdint>
#include <kymo/kymo.hpp>
#include <map>
#include <string>
#include <vector>

namespace hazards {

using Scenarios = std::map<std::string, void (*)()>;

Scenarios lives();
Scenarios loads();
Scenarios deaths();

const std::string& word(size_t index);
int64_t number(size_t index);

/// Prints a line, and flushes it.
void say(const std::string& text);
void say(int64_t value);
/// Returns false at the end of the input.
bool wait_for_line();

/// Records `count` zones named "work".
void work(int64_t count);

}  // namespace hazards
