#pragma once

#include "client/formats/export.hpp"
#include "client/viewer/models/document/document.hpp"

namespace kymo::viewer {

/// The export dialog's choices.
struct ExportForm {
  enum class Part { whole, view, markers, scope };

  /// The panels' scope is chosen, if that is less than all.
  void open(const Document& document);
  /// Why the present choices cannot be exported; usually empty.
  [[nodiscard]] std::string obstacle(const Document& document) const;
  [[nodiscard]] ExportRequest request(const Document& document) const;

  const ExportFormat* format = export_formats().data();
  Part part = Part::whole;
  /// For each part, what it is, safe to print. Empty if there is no such part now.
  std::array<std::string, 4> titles;
  Range view;
  Range markers;
};

/// What came of an export.
struct Exported {
  std::string path;
  std::vector<std::string> losses;
};

}  // namespace kymo::viewer
