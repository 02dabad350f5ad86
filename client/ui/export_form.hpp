#pragma once

#include "client/formats/export/export.hpp"
#include "client/ui/document.hpp"

namespace kymo {

/// The export dialog's choices.
struct ExportForm {
  /// The panels' scope is chosen, if that is less than all.
  void open(const Document& document);
  /// Why the present choices cannot be exported; usually empty.
  [[nodiscard]] std::string obstacle(const Document& document) const;
  [[nodiscard]] ExportRequest request(const Document& document) const;

  bool is_open = false;
  const ExportFormat* format = export_formats().data();
  bool is_of_scope = false;
  bool has_scope = false;
  std::string scope_title;  // safe to print
};

/// What came of an export.
struct Exported {
  std::string path;
  std::vector<std::string> losses;
};

}  // namespace kymo
