// Resolves code addresses to functions and lines, for samples, traces and instrumented functions.
#pragma once

#include <set>

#include "client/derive/track_writer.hpp"
#include "client/symbols/native/module.hpp"

namespace kymo::derive {

/// The name for code of which not even the function is known: its module's name in brackets.
inline std::string bracketed(std::string_view module) {
  return module.starts_with('[') ? std::string(module) : "[" + std::string(module) + "]";
}

/// Whether the frame is named only after its module, or its address there. Every function with a real name has a
/// signature.
inline bool has_no_name(const CodeFrame& frame) {
  return frame.signature.empty() && (frame.name.starts_with('[') || frame.name.find("+0x") != std::string::npos);
}

/// The site of the frame's function itself, whatever line the frame is at. The record points into both arguments.
inline SiteRecord function_record(const CodeFrame& frame, const std::string& module) {
  return {0, frame.own_line, 0, frame.name, frame.signature, frame.own_file, {}, module};
}

/// Maps the addresses of modules to frames. Whatever it finds in this machine's files is written into the capture as
/// `symbols` chunks, so the capture no longer needs those files.
class SymbolTable {
 public:
  explicit SymbolTable(SymbolSearchPaths paths)
      : last_folder_(paths.folders.empty() ? "" : paths.folders.back()),
        downloads_(paths.downloads),
        relayed_modules_({.folders = paths.folders, .are_of_other_machine = true}),
        modules_(std::move(paths)) {}

  /// Loads the body of a `symbols` chunk.
  void learn(Bytes body);
  /// The same for a relay's chunk, which then names the code of relayed streams alone. Returns false past a limit.
  bool learn_relayed(Bytes body);
  /// The function at the address, and then the functions that are inlined into it there. A function without a
  /// symbol is named after its module and its start, as "game+0x1a2b0". Empty if the address is unknown.
  std::vector<CodeFrame> frames_at(const std::string& module, uint64_t address, TrackWriter& writer);
  /// Like `frames_at`, but an unknown address gives one frame with its module's name.
  std::vector<CodeFrame> stack_at(const std::string& module, uint64_t address, TrackWriter& writer);
  /// Has the debug file of a module fetched, once a few samples have passed through it.
  void note_sample_in(const std::string& module, const TrackWriter& writer);
  void flush(TrackWriter& writer);
  Modules& modules() { return modules_; }
  /// Whether this machine's files have given any symbol that the capture lacked.
  [[nodiscard]] bool has_found_any() const { return has_found_any_; }
  /// Says which file in the last folder of symbols was of another build. Empty if there was none.
  [[nodiscard]] const std::string& first_mismatch() const { return first_mismatch_; }

 private:
  /// By build id and address.
  using StoredSymbols = std::map<std::pair<std::string, uint64_t>, std::vector<CodeFrame>>;

  /// Takes the memory that it uses out of `room`, and returns false if that has run out.
  static bool read_symbols(Bytes body, StoredSymbols& symbols, size_t& room);
  void explain(const std::string& text, const Module& module, TrackWriter& writer);

  std::string last_folder_;
  std::string first_mismatch_;
  bool has_found_any_ = false;
  std::shared_ptr<DebugDownloads> downloads_;
  std::map<std::string, uint64_t> samples_;  // by module
  Modules relayed_modules_;
  Modules modules_;
  StoredSymbols stored_symbols_;
  StoredSymbols relayed_symbols_;
  size_t room_for_relayed_ = size_t{256} << 20U;
  std::set<std::string> relayed_with_lines_;  // modules
  std::set<std::string> explained_;
  Buffer unwritten_symbols_;
};

}  // namespace kymo::derive
