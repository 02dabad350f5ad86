// Sample weights by source line and by instruction, for annotating a function's source and disassembly.
#pragma once

#include <map>

#include "client/analysis/calls/flat_table.hpp"
#include "client/analysis/source/embedded.hpp"
#include "client/analysis/source/jump_arrows.hpp"

namespace kymo::analysis {

/// Sample weights by position. An inclusive weight covers everything called from that position, and counts a sample
/// once even under recursion.
struct Annotation {
  int64_t total = 0;                                         // of the scope
  std::map<uint32_t, MetricValues> lines;                    // of the function's file
  std::map<std::pair<NameId, uint64_t>, MetricValues> code;  // by module and address
  uint32_t hottest_line = 0;                                 // within the function; 0 if there is none
  uint32_t last_line = 0;                                    // of those in the function that have samples
  std::pair<NameId, uint64_t> hottest_code;                  // within the function, as module and address
};

/// Adds up a scope of samples for the function that has the site `function`. Returns nullopt if cancelled.
std::optional<Annotation> annotate(Reader& reader, const Snapshot& snapshot, const Scope& scope, const Site& function,
                                   const OnProgress& on_progress = {});

/// A function's instructions. An inlined function is shown within the containing function where it has most weight.
struct CodeListing {
  struct Row {
    Instruction instruction;
    uint32_t line = 0;  // in the function's file; 0 for none
    MetricValues values;
    std::optional<size_t> arrow;  // of the instruction's jump, as an index into `arrows`
  };

  std::string function;  // the function that contains the code
  std::string module;
  std::vector<Row> rows;
  size_t hottest = 0;
  NameId module_id = 0;
  std::vector<JumpArrow> arrows;
  uint32_t lanes = 0;  // that the arrows take
  std::string file;    // that the rows' lines are in
};

/// Why a frame that is not the program's own code has neither source nor instructions. Null for the program's code.
const char* reason_for_no_code(const Dictionary& dictionary, const Site& function);

/// Disassembles the function at the annotation's hottest address.
Result<CodeListing> list_code(const CodeFinder& finder, const Dictionary& dictionary, const Site& function,
                              const Annotation& annotation);

/// The weight of the scope's samples that are in or under the listed instructions. A sample counts once, even under
/// recursion. Returns nullopt if cancelled.
std::optional<int64_t> weight_of_code(Reader& reader, const Snapshot& snapshot, const Scope& scope,
                                      const CodeListing& listing, const OnProgress& on_progress = {});

}  // namespace kymo::analysis
