// Finds the files of a recorded module on this machine. A file with another build id is never used.
#pragma once

#include <map>
#include <optional>

#include "client/symbols/native/debug_info.hpp"
#include "client/symbols/native/go_table.hpp"
#include "client/symbols/native/module_copies.hpp"

namespace kymo::symbols {

class DebugDownloads;

/// Where to look, beside the recorded path and the system's debug folder.
struct SymbolSearchPaths {
  std::vector<std::string> folders;           // searched recursively
  std::string root;                           // the root of the process's file system, if that may differ
  std::shared_ptr<ModuleCopies> copies;       // of a running program's modules; may be null
  std::shared_ptr<DebugDownloads> downloads;  // may be null
  bool are_of_other_machine = false;          // the modules are, so their recorded paths are not tried
};

/// The build id of a file, in the form that a module's text uses.
std::string id_of_file(const std::string& path);

/// Where `perf record` keeps copies of the modules that it has sampled.
std::string folder_of_perf();

/// The parts of a module's text, which is its build id, a space, and its path.
std::string_view id_of_module(std::string_view module);
std::string_view path_of_module(std::string_view module);
std::string_view name_of_module(std::string_view module);

class Module {
 public:
  /// `candidates` are paths that may be the module or its debug file. Without `wants_lines`, only symbol tables are
  /// read.
  Module(std::string_view text, std::vector<std::string> candidates, bool wants_lines);

  /// The file with the module's code. Null if it was not found.
  [[nodiscard]] ElfFile* binary() const { return binary_.get(); }
  /// A file with the module's name but another build id, or empty.
  [[nodiscard]] const std::string& mismatched_file() const { return mismatched_file_; }
  /// The symbol that contains the address, or null.
  const ElfSymbol* symbol_at(uint64_t address);
  /// Makes `frames_at` give lines from now on, if the module was opened without.
  void load_lines() { wants_lines_ = true; }
  /// Whether this machine has the module's DWARF.
  bool has_debug_info();
  /// The module's DWARF, or null. The first call reads it, which can take a while.
  DebugInfo* debug_info();
  /// It names nothing unless the module has code of Go.
  const GoTable& go_table();
  /// Whether the DWARF has a .debug_frame section, with rules for unwinding.
  bool has_debug_frames();
  /// The function at the address, and then the functions that are inlined into it there. Empty if the function has no
  /// name.
  std::vector<CodeFrame> frames_at(uint64_t address);

 private:
  void find_debug_file();
  const ElfFile* file_with_lines();

  std::string id_;
  bool wants_lines_;
  std::vector<std::string> candidates_;  // until the debug file has been looked for
  std::string mismatched_file_;
  std::unique_ptr<ElfFile> binary_;
  std::unique_ptr<ElfFile> debug_file_;
  std::unique_ptr<DebugInfo> debug_info_;
  std::optional<GoTable> go_table_;
};

/// Finds and caches modules by their text. Only one thread may use it.
class Modules {
 public:
  explicit Modules(SymbolSearchPaths search_paths) : search_paths_(std::move(search_paths)) {}

  Module& find(const std::string& text);

 private:
  void list_folders();

  SymbolSearchPaths search_paths_;
  std::optional<std::multimap<std::string, std::string>> listed_;  // paths by build id, and by name
  std::map<std::string, std::shared_ptr<Module>> modules_;         // by text, and by build id with real path
};

}  // namespace kymo::symbols
