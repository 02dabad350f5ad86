// One of the viewer's windows on the desktop, with its own OpenGL context, Dear ImGui context and queue of input.
#pragma once

#include "client/viewer/platform/input.hpp"
#include "client/viewer/settings/preferences.hpp"
#include "client/viewer/widgets/canvas.hpp"

namespace kymo::viewer {

/// The reason for GLFW's last failure.
std::string glfw_cause();

class DesktopWindow {
 public:
  /// Opens the main window at its remembered size. The first time, the size suits the monitor.
  static Result<std::unique_ptr<DesktopWindow>> open_main(const Preferences& preferences);
  /// Opens a window for panels. Without a position on any monitor, it goes to a monitor that `main` is not on.
  static Result<std::unique_ptr<DesktopWindow>> open_for_panels(const Preferences& preferences, const WindowBox& box,
                                                                const DesktopWindow& main);
  ~DesktopWindow();
  DesktopWindow(const DesktopWindow&) = delete;
  DesktopWindow& operator=(const DesktopWindow&) = delete;

  /// Makes Dear ImGui's functions act on this window.
  void select() { canvas_->select(); }
  /// Draws a frame, in which `paint` is called. It shows only after `present`.
  void draw(const Preferences& preferences, const std::function<void(Canvas&)>& paint);
  void present();

  /// The monitor's scale, as far as the window system does not apply it itself.
  [[nodiscard]] float monitor_scale() const;
  /// The window's identifier for the desktop portal. Empty if it is not an X11 window.
  [[nodiscard]] std::string name_for_desktop() const;
  /// Only an X11 window knows its position.
  [[nodiscard]] WindowBox box() const;
  /// A position that is on no monitor is ignored.
  void move_to(const WindowBox& wanted);
  [[nodiscard]] bool is_maximized() const;
  [[nodiscard]] bool needs_frame() const { return canvas_->lacks_letters(); }

  void set_title(const std::string& title);
  /// Brings the window to the front with the keyboard, unless it has that.
  void focus();
  /// Returns true once for each press of the window's close button.
  bool take_close_request();
  void set_clipboard(const std::string& text);

  WindowInput input;

 private:
  explicit DesktopWindow(GLFWwindow* handle) : input(handle), handle_(handle) {}

  /// Creates a window with the hints that are set. Its least size is before the monitor's scale.
  static Result<std::unique_ptr<DesktopWindow>> open(int width, int height, int least_width, int least_height,
                                                     float scale);

  GLFWwindow* handle_;
  std::unique_ptr<Canvas> canvas_;
  std::string title_;
};

}  // namespace kymo::viewer
