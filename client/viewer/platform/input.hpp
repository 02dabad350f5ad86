// Keyboard and mouse input. Kymo queues GLFW's events itself, because Dear ImGui 1.86 has no input queue and loses
// quick presses. widgets/imgui_version.hpp has the calls that differ between its versions.
#pragma once

#include <imgui.h>

#include <deque>
#include <string>
#include <vector>

#include "client/namespaces.hpp"

struct GLFWwindow;

namespace kymo::viewer {

/// A GLFW key code, by the letter that the layout puts on the key, and its modifiers.
struct Key {
  static constexpr int kShift = 1;
  static constexpr int kControl = 2;
  static constexpr int kAlt = 4;

  int code = 0;
  int modifiers = 0;

  bool operator==(const Key&) const = default;
};

/// Whether a text field has the keyboard.
bool is_typing();
/// Takes the keyboard from a text field, if one has it. Call it between frames.
void leave_field();

/// Queues a window's events and spreads them over frames, so that no press is lost, however short it is or slow a
/// frame.
class WindowInput {
 public:
  explicit WindowInput(GLFWwindow* window);

  /// Whether anything has happened that no frame has seen yet.
  [[nodiscard]] bool has_events() const { return !events_.empty(); }

  /// Gives Dear ImGui one frame's events, and returns the keys that were pressed among them.
  std::vector<Key> feed();
  /// Whether a mouse button was pressed among the events of the last `feed`.
  [[nodiscard]] bool was_clicked() const { return was_clicked_; }

  std::vector<std::string> dropped_files;
  /// If set, `feed` returns Enter but does not give it to Dear ImGui, so that a text field stays active.
  bool withholds_enter = false;
  /// If set, Dear ImGui sees no mouse, as while another window has a dialog.
  bool withholds_mouse = false;

 private:
  struct Event {
    enum class Kind { redraw, move, button, scroll, key, letter, focus };

    Kind kind = Kind::redraw;
    int code = 0;
    int scancode = 0;
    int action = 0;
    int modifiers = 0;
    ImVec2 position;
  };

  static void add(GLFWwindow* window, const Event& event);
  /// Passes on one event. Returns false when further events must wait for the next frame.
  bool apply(const Event& event, std::vector<Key>& keys);

  GLFWwindow* window_;
  std::deque<Event> events_;
  ImVec2 mouse_{-FLT_MAX, -FLT_MAX};
  bool buttons_[3] = {};
  bool was_clicked_ = false;
};

/// Gives the keyboard to the text field that is drawn next.
void focus_next_field();

}  // namespace kymo::viewer
