// Asks the XDG desktop portal, which shows the desktop's own dialogs.
#pragma once

#include <gio/gio.h>

#include <string>

#include "client/capture/storage/open.hpp"
#include "client/namespaces.hpp"

namespace kymo::viewer {

/// The address of the user's session bus. Empty where there is no desktop to ask.
std::string desktop_bus();

struct PortalCall {
  const char* interface;
  const char* method;
  GVariant* parameters;  // a floating reference, which the call consumes
  int descriptor = -1;   // the file descriptor that handle 0 in the parameters refers to
};

/// Makes the call, waits for the user, and returns the `Response`, which the caller must unreference. Null if there was
/// no response, or if `should_continue` returned false, which also closes the dialog. Any thread may call it.
GVariant* ask_portal(const std::string& bus, const PortalCall& call, const OnProgress& should_continue);

}  // namespace kymo::viewer
