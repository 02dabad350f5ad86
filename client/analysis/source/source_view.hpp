// Loads a function's source file and disassembly, annotated with a scope's times or samples.
#pragma once

#include "client/analysis/reports/table.hpp"
#include "client/analysis/source/annotation.hpp"
#include "client/analysis/source/source.hpp"

namespace kymo::analysis {

/// A function's file and its instructions, with what the scope spent in them.
struct SourceView {
  std::string recorded;  // the file's path in the capture; empty if it has none
  uint32_t line = 0;
  // The lines of the function, as far as indentation tells. Both are 0 without a file.
  uint32_t first_line = 0;
  uint32_t last_line = 0;
  std::string error;  // safe to print, as is `code_error`
  SourceFile file;
  bool is_newer = false;
  std::map<uint32_t, NameRow> times;  // of zones, by line

  Annotation samples;
  Column weights;  // how the samples' weights are formatted
  bool has_code = false;
  std::string code_error;
  CodeListing code;
  int64_t code_weight = 0;  // of the samples in or under `code`, which its shares are of
};

struct SourceRequest {
  Scope scope;
  Site site;
  PathSubstitutions substitutions;
  std::string folder;                // where relative paths are looked for
  std::shared_ptr<Modules> modules;  // null if the code is not wanted
};

/// None if it was cancelled.
std::optional<SourceView> read_source(Reader& reader, const Snapshot& snapshot, const SourceRequest& request,
                                      const OnProgress& on_progress);

}  // namespace kymo::analysis
