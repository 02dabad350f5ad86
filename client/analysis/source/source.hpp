// Loads the profiled program's source files as they are on this machine now, and highlights their syntax.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "client/capture/model/dictionary.hpp"
#include "client/namespaces.hpp"
#include "common/base/result.hpp"
#include "common/base/time.hpp"

namespace kymo::analysis {

enum class Syntax : uint8_t { plain, keyword, number, text, comment, directive };

struct SourceLine {
  struct Run {
    size_t end = 0;  // each starts where the one before it ends
    Syntax syntax = Syntax::plain;
  };

  std::string text;  // safe to print, with tabs as spaces
  std::vector<Run> runs;
};

/// Splits `contents` into lines, and highlights them in the language that the path's ending says, or else as C++.
std::vector<SourceLine> read_syntax(std::string_view contents, std::string_view path = {});

struct SourceFile {
  std::string path;
  Nanos changed = 0;  // modification time, since 1970
  std::vector<SourceLine> lines;
  bool is_embedded = false;  // it is the capture's own copy
};

/// Fails if the contents are not text, or are too long.
Result<SourceFile> parse_source(const std::string& path, const std::string& contents);

/// Maps a prefix of recorded paths to its replacement on this machine.
using PathSubstitutions = std::map<std::string, std::string>;

/// The absolute path of a site's relative file, as the capture's sampled or traced code has it from debug information.
/// If several files end in that path, it is the one with the site's function. Empty if there is no single such file.
std::string absolute_path_of(const Dictionary& dictionary, const Site& site);

/// Tries the substitutions, longest first, and then the recorded path. A relative path is looked up as `absolute`, in
/// the current folder, and then in `near` and its ancestors.
Result<SourceFile> load_source(const std::string& recorded, const PathSubstitutions& substitutions,
                               const std::string& near, const std::string& absolute = {});

/// The program and arguments of the user's `command`, with {file} and {line} filled in. The path comes from a capture,
/// so it is refused if it could be read as an option or as shell syntax.
Result<std::vector<std::string>> editor_arguments(const std::string& command, const std::string& path, uint32_t line);

/// The substitution that turns `recorded` into `actual`, and with it the other files of their tree.
std::pair<std::string, std::string> substitution_for(std::string recorded, std::string actual);

}  // namespace kymo::analysis
