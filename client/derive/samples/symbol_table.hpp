#pragma once

#include <set>

#include "client/derive/track_writer.hpp"
#include "client/symbols/native/module.hpp"

namespace kymo::derive {

/// What stands for a function of that module which has no name.
inline std::string bracketed(std::string_view module) {
  return module.starts_with('[') ? std::string(module) : "[" + std::string(module) + "]";
}

/// The site of the function itself, wherever in it the frame is. It refers to its arguments.
inline SiteRecord function_record(const CodeFrame& frame, const std::string& module) {
  return {0, frame.own_line, 0, frame.name, frame.signature, frame.own_file, {}, module};
}

/// What is at addresses of modules. Whatever it finds in this machine's files it writes into the capture, which then
/// needs those files no more.
class SymbolTable {
 public:
  explicit SymbolTable(SymbolPlaces places) : has_folders_(!places.folders.empty()), modules_(std::move(places)) {}

  /// The body of a `symbols` chunk.
  void learn(Bytes body);
  /// The function, and then those that are inlined into it. Empty if it is not known.
  std::vector<CodeFrame> frames_at(const std::string& module, uint64_t address, TrackWriter& writer);
  /// The same for a stack, in which an unknown function has its module's name.
  std::vector<CodeFrame> stack_at(const std::string& module, uint64_t address, TrackWriter& writer);
  void flush(TrackWriter& writer);
  /// Whether this machine's files have told it anything that it had not learnt.
  [[nodiscard]] bool has_found_any() const { return has_found_any_; }

 private:
  void explain(const std::string& text, const Module& module, TrackWriter& writer);

  bool has_folders_;
  bool has_found_any_ = false;
  Modules modules_;
  std::map<std::pair<std::string, uint64_t>, std::vector<CodeFrame>> learnt_;  // by build id and address
  std::set<std::string> explained_;
  Buffer news_;
};

}  // namespace kymo::derive
