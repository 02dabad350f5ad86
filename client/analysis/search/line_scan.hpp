// Finds when one source line is executing, for that line's row in the timeline.
#pragma once

#include <set>

#include "client/analysis/search/function_scan.hpp"

namespace kymo::analysis {

/// When a line of source is at work: while a sampled function is at that line, or a zone from it is open.
class LineScan : public FunctionScan {
 public:
  /// Creates a scan for "FILE:LINE", where FILE may be a path's suffix. Returns null if the text is not of that form,
  /// or the capture has neither a zone nor a sample there. The dictionary must outlive the scan.
  static std::shared_ptr<LineScan> create(const Dictionary& dictionary, std::string_view text);

  LineScan(const Dictionary& dictionary, std::string_view file, uint32_t line)
      : FunctionScan(0), dictionary_(dictionary), file_(file), line_(line) {}

  [[nodiscard]] bool is_of_line() const override { return true; }
  void visit_stretches(const Dictionary& dictionary, const NodeRef& ref, const ZoneLeaf& leaf, Range range,
                       const Visit& visit) const override;

 private:
  /// A sampled function's time at the line.
  struct LineInterval {
    uint32_t depth;
    const Zone* zone;
    Range range;
  };

  [[nodiscard]] bool may_be_in(const NameRow& row) const override;
  [[nodiscard]] bool wants(const Label& label) const override { return is_at_line(label.site); }
  [[nodiscard]] std::pair<const Zone*, uint32_t> innermost_in(const Dictionary& dictionary, const ZoneLeaf& leaf,
                                                              Range range) const override;

  [[nodiscard]] bool is_at_line(SiteId id) const;
  [[nodiscard]] std::vector<LineInterval> intervals_in(const ZoneLeaf& leaf, Range range) const;
  void learn_names() const;

  const Dictionary& dictionary_;
  std::string file_;
  uint32_t line_;
  mutable std::mutex mutex_;
  mutable std::set<NameId> names_;  // of the functions and zones that have been at the line
  mutable LabelId labels_seen_ = 0;
};

/// The scan for a timeline row whose title is a zone's name, or else "FILE:LINE".
std::shared_ptr<const FunctionScan> scan_for_row(const Dictionary& dictionary, NameId title);

}  // namespace kymo::analysis
