// Where the samples fell, by line and by instruction.
#pragma once

#include <map>

#include "client/analysis/calls/flat_table.hpp"
#include "client/symbols/native/disassembly.hpp"

namespace kymo::analysis {

/// Weights. Inclusive ones have all that was called from there, and count a sample once however often it recurs.
struct Annotation {
  int64_t total = 0;                                         // of the scope
  std::map<uint32_t, MetricValues> lines;                    // of the function's file
  std::map<std::pair<NameId, uint64_t>, MetricValues> code;  // by module and address
  uint32_t hottest_line = 0;                                 // of the function; 0 for none
  std::pair<NameId, uint64_t> hottest_code;                  // likewise
};

/// For a scope of samples. `function` is one of its sites. None if it was cancelled.
std::optional<Annotation> annotate(Reader& reader, const Snapshot& snapshot, const Scope& scope, const Site& function,
                                   const OnProgress& on_progress = {});

/// A function's instructions. One that is inlined is shown within the function where it has most weight.
struct CodeListing {
  struct Row {
    Instruction instruction;
    uint32_t line = 0;  // in the function's file; 0 for none
    MetricValues values;
  };

  std::string function;  // that has the code
  std::string module;
  std::vector<Row> rows;
  size_t hottest = 0;
};

/// The code comes from the module's file on this machine.
Result<CodeListing> list_code(Modules& modules, const Dictionary& dictionary, const Site& function,
                              const Annotation& annotation);

}  // namespace kymo::analysis
