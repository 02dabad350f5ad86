// Finds the files of a recorded module on this machine. A file with another build id is never used.
#pragma once

#include <map>
#include <optional>

#include "client/symbols/native/debug_info.hpp"
#include "client/symbols/native/module_copies.hpp"

namespace kymo::symbols {

/// Where to look, beside the recorded path and the system's debug folder.
struct SymbolPlaces {
  std::vector<std::string> folders;      // with all that is under them
  std::string root;                      // of the process's file system, if that may be another
  std::shared_ptr<ModuleCopies> copies;  // of a running program's modules; may be null
};

/// The build id of a file, as a module's text has it.
std::string id_of_file(const std::string& path);

/// Of a module's text.
std::string_view id_of_module(std::string_view module);
std::string_view path_of_module(std::string_view module);
std::string_view name_of_module(std::string_view module);

class Module {
 public:
  /// `candidates` are paths that may be it or its debug file. Without `wants_lines`, only symbol tables are read.
  Module(std::string_view text, std::vector<std::string> candidates, bool wants_lines);

  /// The file with its code. Null if it was not found.
  [[nodiscard]] ElfFile* binary() const { return binary_.get(); }
  /// A file with its name but another build id, or empty.
  [[nodiscard]] const std::string& impostor() const { return impostor_; }
  /// Null for none.
  const ElfSymbol* symbol_at(uint64_t address);
  /// Null for none. The first call reads it, which can take a while.
  DebugInfo* debug_info();
  /// Whether that has rules for unwinding.
  bool has_debug_frames();
  /// The function there, and then those that are inlined into it. Empty if it has no name.
  std::vector<CodeFrame> frames_at(uint64_t address);

 private:
  void find_debug_file();
  const ElfFile* file_with_lines();

  std::string id_;
  bool wants_lines_;
  std::vector<std::string> candidates_;  // until the debug file has been looked for
  std::string impostor_;
  std::unique_ptr<ElfFile> binary_;
  std::unique_ptr<ElfFile> debug_file_;
  std::unique_ptr<DebugInfo> debug_info_;
};

/// Only one thread may use it.
class Modules {
 public:
  explicit Modules(SymbolPlaces places) : places_(std::move(places)) {}

  Module& find(const std::string& text);

 private:
  void list_folders();

  SymbolPlaces places_;
  std::optional<std::multimap<std::string, std::string>> listed_;  // paths by build id, and by name
  std::map<std::string, std::shared_ptr<Module>> modules_;         // by text, and by build id with real path
};

}  // namespace kymo::symbols
