// The export dialog's fields.
#pragma once

#include "client/formats/export.hpp"
#include "client/viewer/models/document/document.hpp"

namespace kymo::viewer {

/// The export dialog's choices.
struct ExportForm {
  enum class Part { whole, view, markers, scope };

  /// Fills in the form from the document. It preselects the panels' scope, if that is less than the whole capture.
  void open(const Document& document);
  /// Why the present choices cannot be exported; usually empty.
  [[nodiscard]] std::string unavailable_reason(const Document& document) const;
  [[nodiscard]] ExportRequest request(const Document& document) const;

  const ExportFormat* format = export_formats().data();
  Part part = Part::whole;
  /// For each part, what it is, safe to print. Empty if there is no such part now.
  std::array<std::string, 4> titles;
  Range view;
  Range markers;
};

/// The result of an export: its file, and what the format could not hold.
struct Exported {
  std::string path;
  std::vector<std::string> losses;
};

}  // namespace kymo::viewer
