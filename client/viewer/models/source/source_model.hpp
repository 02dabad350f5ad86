// The state of the Source panel: the chosen function's file and instructions, and the line that is highlighted in both.
#pragma once

#include "client/analysis/source/source_view.hpp"
#include "client/viewer/models/queries/async_query.hpp"
#include "client/viewer/settings/preferences.hpp"

namespace kymo::viewer {

class SourceModel {
 public:
  /// Follows `site_id`, which is none while no function is chosen. Relative paths are looked for around `folder`.
  void update(QueryTracker& tracker, const Scope& scope, std::optional<SiteId> site_id, bool shows_code,
              const Preferences& preferences, const std::string& folder);
  /// Drops the view, and the work on the next one.
  void clear();
  void set_symbol_folders(const std::vector<std::string>& folders) {
    modules_ = std::make_shared<Modules>(SymbolSearchPaths{folders});
  }

  /// The source line that is highlighted, together with its instructions.
  [[nodiscard]] uint32_t line() const { return line_; }
  /// Highlights a line that was clicked in the source or in the disassembly, and scrolls the other listing to it.
  void choose_line(uint32_t line, bool is_from_code);
  /// Scrolls the disassembly to an instruction that is jumped to, and highlights its line.
  void follow_jump(size_t target);

  std::optional<SourceView> view;
  // The rows that the two listings should scroll to, counted from 0.
  std::optional<size_t> wanted_line;
  std::optional<size_t> wanted_instruction;

 private:
  SiteId shown_site_ = 0;
  uint32_t line_ = 0;
  std::shared_ptr<Modules> modules_;  // only the query uses it
  PathSubstitutions substitutions_;
  AsyncQuery<SourceView> query_;
};

}  // namespace kymo::viewer
