#include "client/viewer/platform/input.hpp"

#include <GLFW/glfw3.h>
#include <imgui_internal.h>

#include <cctype>

#include "client/viewer/widgets/imgui_version.hpp"

namespace kymo::viewer {
namespace {

ImVec2 to_vector(double x, double y) {
  return {static_cast<float>(x), static_cast<float>(y)};
}

/// Translates a physical key by the keyboard layout. Digits keep their physical codes, as do the keys of non-Latin
/// letters.
Key key_of(int code, int scancode, int modifiers) {
  static_assert(Key::kShift == GLFW_MOD_SHIFT && Key::kControl == GLFW_MOD_CONTROL && Key::kAlt == GLFW_MOD_ALT);
  const bool is_printable = code > ' ' && code < GLFW_KEY_ESCAPE;
  const char* name = is_printable && std::isdigit(code) == 0 ? glfwGetKeyName(code, scancode) : nullptr;
  if (name != nullptr && name[0] > ' ' && name[1] == '\0') code = std::toupper(name[0]);
  // Layouts differ in which signs and digits need Shift.
  return {code, is_printable && std::isalpha(code) == 0 ? modifiers & ~Key::kShift : modifiers};
}

/// The modifiers that are held once a key's event has happened. X11 reports those from before it.
int modifiers_after(int code, int action, int modifiers) {
  const int own = code == GLFW_KEY_LEFT_CONTROL || code == GLFW_KEY_RIGHT_CONTROL ? GLFW_MOD_CONTROL
                  : code == GLFW_KEY_LEFT_SHIFT || code == GLFW_KEY_RIGHT_SHIFT   ? GLFW_MOD_SHIFT
                  : code == GLFW_KEY_LEFT_ALT || code == GLFW_KEY_RIGHT_ALT       ? GLFW_MOD_ALT
                                                                                  : 0;
  return action == GLFW_RELEASE ? modifiers & ~own : modifiers | own;
}

}  // namespace

WindowInput::WindowInput(GLFWwindow* window) : window_(window) {
  using InputKind = Event::Kind;
  glfwSetWindowUserPointer(window, this);
  glfwSetWindowRefreshCallback(window, [](GLFWwindow* from) { add(from, {}); });
  glfwSetWindowCloseCallback(window, [](GLFWwindow* from) { add(from, {}); });
  glfwSetFramebufferSizeCallback(window, [](GLFWwindow* from, int, int) { add(from, {}); });
  glfwSetWindowContentScaleCallback(window, [](GLFWwindow* from, float, float) { add(from, {}); });
  glfwSetWindowFocusCallback(window, [](GLFWwindow* from, int focused) { add(from, {InputKind::focus, focused}); });
  glfwSetCursorPosCallback(window, [](GLFWwindow* from, double x, double y) {
    add(from, {.kind = InputKind::move, .position = to_vector(x, y)});
  });
  glfwSetCursorEnterCallback(window, [](GLFWwindow* from, int entered) {
    double x = -FLT_MAX;
    double y = -FLT_MAX;
    if (entered != 0 || glfwGetMouseButton(from, GLFW_MOUSE_BUTTON_LEFT) == GLFW_PRESS) glfwGetCursorPos(from, &x, &y);
    add(from, {.kind = InputKind::move, .position = to_vector(x, y)});
  });
  glfwSetMouseButtonCallback(window, [](GLFWwindow* from, int button, int action, int) {
    add(from, {InputKind::button, button, 0, action});
  });
  glfwSetScrollCallback(window, [](GLFWwindow* from, double x, double y) {
    add(from, {.kind = InputKind::scroll, .position = to_vector(x, y)});
  });
  glfwSetKeyCallback(window, [](GLFWwindow* from, int code, int scancode, int action, int modifiers) {
    add(from, {InputKind::key, code, scancode, action, modifiers});
  });
  glfwSetCharCallback(window, [](GLFWwindow* from, unsigned letter) {
    add(from, {InputKind::letter, static_cast<int>(letter)});
  });
  glfwSetDropCallback(window, [](GLFWwindow* from, int count, const char** paths) {
    static_cast<WindowInput*>(glfwGetWindowUserPointer(from))->dropped_files.assign(paths, paths + count);
    add(from, {});
  });
}

void WindowInput::add(GLFWwindow* window, const Event& event) {
  static_cast<WindowInput*>(glfwGetWindowUserPointer(window))->events_.push_back(event);
}

bool WindowInput::apply(const Event& event, std::vector<Key>& keys) {
  switch (event.kind) {
    case Event::Kind::redraw: break;
    case Event::Kind::move: mouse_ = event.position; break;
    case Event::Kind::focus: ImGui_ImplGlfw_WindowFocusCallback(window_, event.code); break;
    case Event::Kind::letter: ImGui_ImplGlfw_CharCallback(window_, static_cast<unsigned>(event.code)); break;
    case Event::Kind::scroll:
      ImGui_ImplGlfw_ScrollCallback(window_, event.position.x, event.position.y);
      return !events_.empty() && events_.front().kind == Event::Kind::scroll;
    case Event::Kind::button:
      if (event.code < 3) buttons_[event.code] = event.action == GLFW_PRESS;
      was_clicked_ = event.action == GLFW_PRESS;
      return false;
    case Event::Kind::key: {
      const bool control = (event.modifiers & GLFW_MOD_CONTROL) != 0;
      const bool is_enter = event.code == GLFW_KEY_ENTER || event.code == GLFW_KEY_KP_ENTER;
      if (!withholds_enter || !is_enter || event.action == GLFW_RELEASE)
        ImGui_ImplGlfw_KeyCallback(window_, event.code, event.scancode, event.action, event.modifiers);
      const int held = modifiers_after(event.code, event.action, event.modifiers);
      set_modifiers((held & GLFW_MOD_CONTROL) != 0, (held & GLFW_MOD_SHIFT) != 0, (held & GLFW_MOD_ALT) != 0);
      if (event.action != GLFW_RELEASE) keys.push_back(key_of(event.code, event.scancode, event.modifiers));
      return event.code < GLFW_KEY_ESCAPE && !control;
    }
  }
  return true;
}

void focus_next_field() {
  ImGui::SetKeyboardFocusHere();
#if IMGUI_VERSION_NUM >= 19010 && IMGUI_VERSION_NUM < 19020
  // Debian 13's 1.90.1 ignores the request unless the focus is in the field's window already.
  ImGuiContext& context = *ImGui::GetCurrentContext();
  context.NavFocusScopeId = context.CurrentFocusScopeId;
#endif
}

// The public WantTextInput is up to two frames late.
bool is_typing() {
  return ImGui::GetActiveID() != 0 && ImGui::GetInputTextState(ImGui::GetActiveID()) != nullptr;
}

void leave_field() {
  if (is_typing()) ImGui::ClearActiveID();
}

std::vector<Key> WindowInput::feed() {
  was_clicked_ = false;
  std::vector<Key> keys;
  for (bool has_room = true, has_moved = false, has_letters = false; has_room && !events_.empty();) {
    const Event event = events_.front();
    // A widget sees a drag only while the button is down, so the last move needs a frame before the release.
    if (has_moved && event.kind != Event::Kind::move) break;
    // A command such as Enter acts before its frame, so the letters before it must have reached their field.
    if (has_letters && event.kind == Event::Kind::key &&
        (event.code >= GLFW_KEY_ESCAPE || (event.modifiers & GLFW_MOD_CONTROL) != 0))
      break;
    has_letters |= event.kind == Event::Kind::letter;
    has_moved = event.kind == Event::Kind::move;
    events_.pop_front();
    has_room = apply(event, keys);
  }
  ImGui_ImplGlfw_NewFrame();
  constexpr bool kNoButtons[3] = {};
  set_mouse(withholds_mouse ? ImVec2(-FLT_MAX, -FLT_MAX) : mouse_, withholds_mouse ? kNoButtons : buttons_);
  return keys;
}

}  // namespace kymo::viewer
