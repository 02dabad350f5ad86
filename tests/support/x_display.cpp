// Starts an X server, and sends its window the events that a desktop would.
#include "tests/support/x_display.hpp"

#include <X11/Xatom.h>
#include <X11/Xlib.h>
#include <X11/Xutil.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <stdexcept>

namespace kymo::test {
namespace {

Window viewer_on(Display* display) {
  Window root = 0;
  Window parent = 0;
  Window* children = nullptr;
  unsigned count = 0;
  Window found = 0;
  XQueryTree(display, DefaultRootWindow(display), &root, &parent, &children, &count);
  for (unsigned index = 0; index < count; ++index) {
    XWindowAttributes attributes{};
    XGetWindowAttributes(display, children[index], &attributes);
    if (attributes.map_state == IsViewable) found = children[index];
  }
  XFree(children);
  if (found == 0) throw std::runtime_error("there is no window");
  return found;
}

Atom atom(Display* display, const char* name) {
  return XInternAtom(display, name, False);
}

void send(Display* display, Window to, const char* type, const std::array<unsigned long, 5>& data) {
  XEvent event{};
  event.xclient = {ClientMessage, 0, True, display, to, atom(display, type), 32, {}};
  std::copy(data.begin(), data.end(), event.xclient.data.l);
  XSendEvent(display, to, False, NoEventMask, &event);
  XSync(display, False);
}

}  // namespace

XDisplay::XDisplay(int dots_per_inch)
    : server_({"Xvfb", "-displayfd", "1", "-screen", "0", "1280x800x24", "-nolisten", "tcp"}),
      name_(":" + server_.read_line()),
      connection_(XOpenDisplay(name_.c_str())) {
  if (connection_ == nullptr) throw std::runtime_error("cannot connect to Xvfb");
  if (dots_per_inch == 0) return;
  auto* display = static_cast<Display*>(connection_);
  const std::string resources = "Xft.dpi: " + std::to_string(dots_per_inch) + "\n";
  XChangeProperty(display, DefaultRootWindow(display), XA_RESOURCE_MANAGER, XA_STRING, 8, PropModeReplace,
                  reinterpret_cast<const unsigned char*>(resources.data()), static_cast<int>(resources.size()));
  XSync(display, False);
}

XDisplay::~XDisplay() {
  XCloseDisplay(static_cast<Display*>(connection_));
  server_.signal(SIGTERM);  // so that it removes its socket
  for (const Nanos deadline = now() + kSecond; server_.is_running() && now() < deadline;) usleep(1000);
}

void XDisplay::xdotool(Words arguments) const {
  arguments.insert(arguments.begin(), "xdotool");
  const Outcome outcome = run(arguments, {variable()});
  if (outcome.status != 0) throw std::runtime_error("xdotool failed: " + outcome.errors);
}

Pixels XDisplay::screenshot() const {
  auto* display = static_cast<Display*>(connection_);
  Pixels pixels{DisplayWidth(display, 0), {}};
  XImage* image =
      XGetImage(display, DefaultRootWindow(display), 0, 0, pixels.width, DisplayHeight(display, 0), AllPlanes, ZPixmap);
  for (int y = 0; y < image->height; ++y) {
    for (int x = 0; x < image->width; ++x) pixels.colors.push_back(XGetPixel(image, x, y) & 0xffffffU);
  }
  XDestroyImage(image);
  return pixels;
}

void XDisplay::drop_file(const std::string& path) const {
  auto* display = static_cast<Display*>(connection_);
  const Window target = viewer_on(display);
  const Window source = XCreateSimpleWindow(display, DefaultRootWindow(display), 0, 0, 1, 1, 0, 0, 0);
  const Atom uri_list = atom(display, "text/uri-list");
  XSetSelectionOwner(display, atom(display, "XdndSelection"), source, CurrentTime);
  send(display, target, "XdndEnter", {source, 5UL << 24U, uri_list, 0, 0});
  send(display, target, "XdndDrop", {source, 0, CurrentTime, 0, 0});

  XEvent event{};
  wait_until("the request for the file", [&] { return XCheckTypedEvent(display, SelectionRequest, &event) != 0; });
  const XSelectionRequestEvent request = event.xselectionrequest;
  const std::string uri = "file://" + path + "\r\n";
  XChangeProperty(display, target, request.property, uri_list, 8, PropModeReplace,
                  reinterpret_cast<const unsigned char*>(uri.data()), static_cast<int>(uri.size()));
  event.xselection = {SelectionNotify,  0,           True, display, target, request.selection, uri_list,
                      request.property, request.time};
  XSendEvent(display, target, False, NoEventMask, &event);
  XSync(display, False);
}

void XDisplay::ask_to_close() const {
  auto* display = static_cast<Display*>(connection_);
  send(display, viewer_on(display), "WM_PROTOCOLS", {atom(display, "WM_DELETE_WINDOW"), CurrentTime, 0, 0, 0});
}

}  // namespace kymo::test
