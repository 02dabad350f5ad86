#include "client/viewer/app/windows/desktop_window.hpp"

#include <GLFW/glfw3.h>
#include <fmt/core.h>
#include <glad/gl.h>

#include "client/viewer/widgets/imgui_version.hpp"

// Declared here because glfw3native.h includes all of Xlib. It is weak because a Wayland-only GLFW lacks it.
extern "C" [[gnu::weak]] unsigned long glfwGetX11Window(GLFWwindow* window);  // NOLINT(readability-identifier-naming)

namespace kymo::viewer {
namespace {

constexpr const char* kWithoutOpenGl =
    "Mesa's software driver is enough: install libgl1 and libgl1-mesa-dri, and set LIBGL_ALWAYS_SOFTWARE=1. "
    "`kymo render` draws the timeline without OpenGL";

int scaled_length(int length, float scale) {
  return static_cast<int>(static_cast<float>(length) * scale);
}

/// The part of a monitor that the desktop leaves to windows.
struct MonitorRoom {
  WindowBox box{true, 0, 0, 1600, 900};
  float scale = 1;

  /// Whether the middle of the window's top edge is on this monitor, so that the user can get hold of the window.
  [[nodiscard]] bool holds(const WindowBox& window) const {
    const int x = window.left + window.width / 2;
    return window.has_position && x >= box.left && x < box.left + box.width && window.top >= box.top &&
           window.top < box.top + box.height;
  }
};

/// The primary monitor is first. There is always one.
std::vector<MonitorRoom> monitor_rooms() {
  int count = 0;
  GLFWmonitor** monitors = glfwGetMonitors(&count);
  std::vector<MonitorRoom> rooms(static_cast<size_t>(std::max(count, 1)));
  for (int index = 0; index < count; ++index) {
    WindowBox& box = rooms[index].box;
    glfwGetMonitorWorkarea(monitors[index], &box.left, &box.top, &box.width, &box.height);
    glfwGetMonitorContentScale(monitors[index], &rooms[index].scale, nullptr);
  }
  return rooms;
}

void set_window_hints() {
  glfwDefaultWindowHints();
  glfwWindowHint(GLFW_CONTEXT_VERSION_MAJOR, 3);
  glfwWindowHint(GLFW_CONTEXT_VERSION_MINOR, 3);
  glfwWindowHint(GLFW_OPENGL_PROFILE, GLFW_OPENGL_CORE_PROFILE);
  glfwWindowHint(GLFW_DEPTH_BITS, 0);
  glfwWindowHint(GLFW_STENCIL_BITS, 0);
  // The desktop finds kymo.desktop, and so the icon, by the X11 class name or the Wayland application id.
  glfwWindowHintString(GLFW_X11_CLASS_NAME, "kymo");
#ifdef GLFW_WAYLAND_APP_ID
  glfwWindowHintString(GLFW_WAYLAND_APP_ID, "kymo");
#endif
}

}  // namespace

std::string glfw_cause() {
  const char* cause = nullptr;
  glfwGetError(&cause);
  return cause != nullptr ? cause : "unknown cause";
}

Result<std::unique_ptr<DesktopWindow>> DesktopWindow::open(int width, int height, int least_width, int least_height,
                                                           float scale) {
  GLFWwindow* handle =
      glfwCreateWindow(std::max(width, least_width), std::max(height, least_height), "Kymo", nullptr, nullptr);
  if (handle == nullptr) return Error{"cannot open a window with OpenGL 3.3 (" + glfw_cause() + "). " + kWithoutOpenGl};
  std::unique_ptr<DesktopWindow> window(new DesktopWindow(handle));
  glfwMakeContextCurrent(handle);
  if (gladLoadGL(glfwGetProcAddress) == 0) return Error{"cannot load OpenGL"};
  const float monitor = window->monitor_scale();
  glfwSetWindowSizeLimits(handle, scaled_length(least_width, monitor), scaled_length(least_height, monitor),
                          GLFW_DONT_CARE, GLFW_DONT_CARE);
  Result<std::unique_ptr<Canvas>> canvas = Canvas::create(monitor * scale);
  if (!canvas.ok()) return canvas.error();
  window->canvas_ = std::move(*canvas);
  ImGui_ImplGlfw_InitForOpenGL(handle, false);
  return window;
}

Result<std::unique_ptr<DesktopWindow>> DesktopWindow::open_main(const Preferences& preferences) {
  // The first window fills a monitor up to this size, and most of a larger one.
  constexpr int kFullWidth = 1920;
  constexpr int kFullHeight = 1200;
  constexpr float kShareOfLarge = 0.85F;
  const MonitorRoom room = monitor_rooms()[0];
  const bool is_first = preferences.window_width == 0 || preferences.window_height == 0;
  const auto length = [&](int remembered, int full, int most) {
    return std::min(is_first ? std::max(scaled_length(full, room.scale), scaled_length(most, kShareOfLarge))
                             : scaled_length(remembered, room.scale),
                    most);
  };
  const int width = length(preferences.window_width, kFullWidth, room.box.width);
  const int height = length(preferences.window_height, kFullHeight, room.box.height);
  set_window_hints();
  const bool is_full = is_first && width == room.box.width && height == room.box.height;
  glfwWindowHint(GLFW_MAXIMIZED, preferences.is_maximized || is_full ? GLFW_TRUE : GLFW_FALSE);
  Result<std::unique_ptr<DesktopWindow>> window = open(width, height, 640, 400, preferences.scale);
  if (window.ok()) glfwSwapInterval(1);
  return window;
}

Result<std::unique_ptr<DesktopWindow>> DesktopWindow::open_for_panels(const Preferences& preferences,
                                                                      const WindowBox& box, const DesktopWindow& main) {
  constexpr int kUsualWidth = 1100;
  constexpr int kUsualHeight = 700;
  const std::vector<MonitorRoom> rooms = monitor_rooms();
  auto room = std::find_if(rooms.begin(), rooms.end(), [&](const MonitorRoom& each) { return each.holds(box); });
  const bool is_placed = room != rooms.end();
  const WindowBox main_box = main.box();
  if (!is_placed)
    room = std::find_if(rooms.begin(), rooms.end(), [&](const MonitorRoom& each) { return !each.holds(main_box); });
  if (room == rooms.end()) room = rooms.begin();
  const WindowBox& free = room->box;
  WindowBox wanted = box;
  if (box.width == 0 || box.height == 0) {
    wanted.width = std::min(scaled_length(kUsualWidth, room->scale), free.width * 2 / 3);
    wanted.height = std::min(scaled_length(kUsualHeight, room->scale), free.height * 2 / 3);
    // A tab that was dropped near the monitor's edge gets a narrower window, which is all in view.
    if (is_placed) wanted.width = std::clamp(free.left + free.width - wanted.left, wanted.width / 2, wanted.width);
    wanted.left = std::min(wanted.left, free.left + free.width - wanted.width);
    wanted.top = std::min(wanted.top, free.top + free.height - wanted.height);
  }
  if (!is_placed) {
    wanted.width = std::min(wanted.width, free.width);
    wanted.height = std::min(wanted.height, free.height);
    wanted = {true, free.left + (free.width - wanted.width) / 2, free.top + (free.height - wanted.height) / 2,
              wanted.width, wanted.height};
  }
  set_window_hints();
  glfwWindowHint(GLFW_VISIBLE, GLFW_FALSE);
  // A window that is only restored leaves the keyboard where it is.
  glfwWindowHint(GLFW_FOCUS_ON_SHOW, box.width == 0 ? GLFW_TRUE : GLFW_FALSE);
  Result<std::unique_ptr<DesktopWindow>> window = open(wanted.width, wanted.height, 320, 200, preferences.scale);
  if (!window.ok()) return window;
  // Only the main window waits for its monitor, or else each window would divide the rate of frames.
  glfwSwapInterval(0);
  (*window)->move_to(wanted);
  glfwShowWindow((*window)->handle_);
  return window;
}

DesktopWindow::~DesktopWindow() {
  if (canvas_ != nullptr) {
    glfwMakeContextCurrent(handle_);
    select();
    ImGui_ImplGlfw_Shutdown();
    canvas_.reset();
  }
  glfwDestroyWindow(handle_);
}

void DesktopWindow::draw(const Preferences& preferences, const std::function<void(Canvas&)>& paint) {
  if (glfwGetCurrentContext() != handle_) glfwMakeContextCurrent(handle_);
  select();
  canvas_->set_style({preferences.is_light ? kLightTheme : kDarkTheme, monitor_scale() * preferences.scale});
  canvas_->begin_frame();
  paint(*canvas_);
  canvas_->end_frame();
}

void DesktopWindow::present() {
  glfwSwapBuffers(handle_);
}

float DesktopWindow::monitor_scale() const {
  float scale = 1;
  int width = 1;
  int framebuffer_width = 1;
  glfwGetWindowContentScale(handle_, &scale, nullptr);
  glfwGetWindowSize(handle_, &width, nullptr);
  glfwGetFramebufferSize(handle_, &framebuffer_width, nullptr);
  return std::clamp(scale * static_cast<float>(width) / static_cast<float>(std::max(framebuffer_width, 1)), 1.0F, 4.0F);
}

std::string DesktopWindow::name_for_desktop() const {
  const unsigned long id = &glfwGetX11Window != nullptr ? glfwGetX11Window(handle_) : 0;
  return id != 0 ? fmt::format("x11:{:x}", id) : "";
}

WindowBox DesktopWindow::box() const {
  WindowBox present{!name_for_desktop().empty()};
  if (present.has_position) glfwGetWindowPos(handle_, &present.left, &present.top);
  glfwGetWindowSize(handle_, &present.width, &present.height);
  return present;
}

void DesktopWindow::move_to(const WindowBox& wanted) {
  if (wanted.width != 0 && wanted.height != 0) glfwSetWindowSize(handle_, wanted.width, wanted.height);
  const std::vector<MonitorRoom> rooms = monitor_rooms();
  if (box().has_position &&
      std::any_of(rooms.begin(), rooms.end(), [&](const MonitorRoom& room) { return room.holds(wanted); }))
    glfwSetWindowPos(handle_, wanted.left, wanted.top);
}

bool DesktopWindow::is_maximized() const {
  return glfwGetWindowAttrib(handle_, GLFW_MAXIMIZED) != 0;
}

void DesktopWindow::set_title(const std::string& title) {
  if (std::exchange(title_, title) != title) glfwSetWindowTitle(handle_, title.c_str());
}

void DesktopWindow::focus() {
  if (glfwGetWindowAttrib(handle_, GLFW_ICONIFIED) != 0) glfwRestoreWindow(handle_);
  if (glfwGetWindowAttrib(handle_, GLFW_FOCUSED) == 0) glfwFocusWindow(handle_);
}

bool DesktopWindow::take_close_request() {
  const bool is_asked = glfwWindowShouldClose(handle_) != 0;
  glfwSetWindowShouldClose(handle_, GLFW_FALSE);
  return is_asked;
}

void DesktopWindow::set_clipboard(const std::string& text) {
  glfwSetClipboardString(handle_, text.c_str());
}

}  // namespace kymo::viewer
