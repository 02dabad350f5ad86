// The desktop's own dialogs for files and for printing.
#pragma once

#include <memory>
#include <string>

#include "client/viewer/models/job.hpp"

namespace kymo::viewer {

struct DesktopRequest {
  std::string parent;  // the portal's name for our window, if it has one
  std::string title;
  std::string folder;
  std::string name;  // to save under; empty to open a file
};

struct DesktopAnswer {
  enum class Kind { chosen, cancelled, unavailable };

  Kind kind = Kind::unavailable;
  std::string path;
};

/// Null where there is no desktop to ask. Destroying the job closes the dialog.
std::unique_ptr<Job<DesktopAnswer>> ask_desktop(const DesktopRequest& request, const std::function<void()>& wake);

/// Waits until the user has printed the document, or not. Any thread may call it.
using DesktopPrinter = std::function<DesktopAnswer::Kind(const File& pdf, const OnProgress& goes_on)>;
/// Null where there is no desktop to ask.
DesktopPrinter desktop_printer(const std::string& parent);

}  // namespace kymo::viewer
