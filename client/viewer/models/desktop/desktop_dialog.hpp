// The desktop's own dialogs for files and for printing. They are requested from the XDG desktop portal through GIO, so
// one call serves GNOME, KDE and the rest without a toolkit. The call waits on a thread of its own, so live data keeps
// updating meanwhile.
#pragma once

#include <memory>
#include <string>

#include "client/viewer/models/queries/job.hpp"

namespace kymo::viewer {

struct DesktopRequest {
  std::string parent;  // the portal's name for our window, if it has one
  std::string title;
  std::string folder;
  std::string name;  // to save under; empty to open a file
};

struct DesktopResponse {
  enum class Kind { chosen, cancelled, unavailable };

  Kind kind = Kind::unavailable;
  std::string path;
};

/// Opens the desktop's file dialog. Null if no portal can be asked. Destroying the job closes the dialog.
std::unique_ptr<Job<DesktopResponse>> ask_desktop(const DesktopRequest& request, const std::function<void()>& wake);

/// Shows the print dialog for `pdf`, and waits until the user prints or cancels. Any thread may call it.
using DesktopPrinter = std::function<DesktopResponse::Kind(const File& pdf, const OnProgress& should_continue)>;
/// Null where there is no desktop to ask.
DesktopPrinter desktop_printer(const std::string& parent);

}  // namespace kymo::viewer
