#include "client/viewer/app/window.hpp"

#include <GLFW/glfw3.h>
#include <fmt/core.h>
#include <glad/gl.h>

#include <csignal>

#include "client/analysis/inspectors/inspector.hpp"
#include "client/cli/console.hpp"
#include "client/viewer/app/commands.hpp"
#include "client/viewer/app/report.hpp"
#include "client/viewer/app/workspace.hpp"
#include "client/viewer/settings/store.hpp"
#include "client/viewer/widgets/imgui_version.hpp"

// Declared here because glfw3native.h includes all of Xlib. It is weak because a Wayland-only GLFW lacks it.
extern "C" [[gnu::weak]] unsigned long glfwGetX11Window(GLFWwindow* window);  // NOLINT(readability-identifier-naming)

namespace kymo::viewer {
namespace {

/// Dear ImGui needs a few frames to settle after an event: a popup is measured in one, and shown in the next.
constexpr int kSettlingFrames = 3;
constexpr double kIdleSeconds = 0.5;
constexpr double kBusySeconds = 0.1;
/// Data that comes faster than this is not drawn faster, also where the driver does not wait for the monitor.
constexpr Nanos kShortestLiveFrame = 16 * kMillisecond;

constexpr const char* kWithoutOpenGl =
    "Mesa's software driver is enough: install libgl1 and libgl1-mesa-dri, and set LIBGL_ALWAYS_SOFTWARE=1. "
    "`kymo render` draws the timeline without OpenGL";

/// The first Ctrl-C in the terminal is like closing the window. A second, or any other request to end, does not ask.
std::atomic<int> interruptions = 0;

void catch_signals() {
  struct sigaction action {};
  action.sa_handler = [](int signal) { interruptions += signal == SIGINT ? 1 : 2; };
  action.sa_flags = SA_RESTART;
  for (const int signal : {SIGINT, SIGTERM, SIGHUP}) {
    struct sigaction before {};
    if (sigaction(signal, nullptr, &before) == 0 && before.sa_handler != SIG_IGN) sigaction(signal, &action, nullptr);
  }
  // A file size limit is then an error like any other.
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGXFSZ);
  sigprocmask(SIG_BLOCK, &signals, nullptr);
}

std::string glfw_cause() {
  const char* cause = nullptr;
  glfwGetError(&cause);
  return cause != nullptr ? cause : "unknown cause";
}

/// The window's identifier for the desktop portal. Empty if it is not an X11 window.
std::string name_for_desktop(GLFWwindow* window) {
  const unsigned long id = &glfwGetX11Window != nullptr ? glfwGetX11Window(window) : 0;
  return id != 0 ? fmt::format("x11:{:x}", id) : "";
}

/// Where the framebuffer is finer than the window's own pixels, the window system has done the scaling.
float monitor_scale(GLFWwindow* window) {
  float scale = 1;
  int width = 1;
  int framebuffer_width = 1;
  glfwGetWindowContentScale(window, &scale, nullptr);
  glfwGetWindowSize(window, &width, nullptr);
  glfwGetFramebufferSize(window, &framebuffer_width, nullptr);
  return std::clamp(scale * static_cast<float>(width) / static_cast<float>(std::max(framebuffer_width, 1)), 1.0F, 4.0F);
}

GLFWwindow* create_window(const Preferences& preferences) {
  GLFWmonitor* monitor = glfwGetPrimaryMonitor();
  float scale = 1;
  int width = preferences.window_width;
  int height = preferences.window_height;
  if (monitor != nullptr) {
    int most_width = 0;
    int most_height = 0;
    glfwGetMonitorContentScale(monitor, &scale, nullptr);
    glfwGetMonitorWorkarea(monitor, nullptr, nullptr, &most_width, &most_height);
    width = std::clamp(static_cast<int>(static_cast<float>(width) * scale), 640, std::max(most_width, 640));
    height = std::clamp(static_cast<int>(static_cast<float>(height) * scale), 400, std::max(most_height, 400));
  }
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
  return glfwCreateWindow(width, height, "Kymo", nullptr, nullptr);
}

/// Draws only when something has changed, and otherwise sleeps.
class Window {
 public:
  Window(GLFWwindow* window, Canvas& canvas, Result<Preferences> preferences, std::string report_path)
      : workspace(glfwPostEmptyEvent, std::move(preferences)),
        window_(window),
        canvas_(canvas),
        input_(window),
        report_path_(std::move(report_path)) {
    screen_.positions.are_wanted = !report_path_.empty();
    glfwGetWindowSize(window, &size_.first, &size_.second);
  }

  void run() {
    for (int frames_to_draw = kSettlingFrames; !workspace.switcher.has_quit() && interruptions < 2;) {
      wait(frames_to_draw != 0);
      const Nanos start = now();
      take_requests();
      if (canvas_.lacks_letters()) frames_to_draw = std::max(frames_to_draw, 1);
      if (input_.has_events()) frames_to_draw = kSettlingFrames;
      // A signal or the close button can open a dialog, and neither is an input event.
      if (std::exchange(had_dialog_, workspace.has_dialog()) != workspace.has_dialog())
        frames_to_draw = kSettlingFrames;
      if (workspace.update())
        frames_to_draw = std::max(frames_to_draw, is_streaming() && !workspace.has_dialog() ? 1 : kSettlingFrames);
      if (frames_to_draw == 0) continue;
      draw(start, --frames_to_draw == 0);
    }
  }

  Workspace workspace;

 private:
  /// Whether live data or background work will cause another frame anyway.
  [[nodiscard]] bool is_streaming() const {
    const Document* document = workspace.document();
    return document != nullptr &&
           ((document->is_recording() && !document->timeline().is_paused()) || !document->is_settled());
  }

  void wait(bool needs_frame) {
    if (needs_frame || input_.has_events()) return glfwPollEvents();
    const Document* document = workspace.document();
    const bool is_busy = workspace.is_busy() || (document != nullptr && !document->is_settled());
    glfwWaitEventsTimeout(is_busy ? kBusySeconds : kIdleSeconds);
    while (!input_.has_events() && now() < last_frame_ + kShortestLiveFrame) {
      glfwWaitEventsTimeout(static_cast<double>(std::max<Nanos>(last_frame_ + kShortestLiveFrame - now(), 1)) /
                            kSecond);
    }
  }

  void take_requests() {
    if (interruptions == 1 && !std::exchange(was_interrupted_, true)) {
      workspace.switcher.quit();
      if (workspace.dialogs.is<UnsavedQuestion>())
        print_error("the recording is not saved: answer in the window, or press Ctrl-C again to discard it");
    }
    if (was_interrupted_ && !workspace.has_dialog()) {
      was_interrupted_ = false;
      --interruptions;
    }
    if (glfwWindowShouldClose(window_) != 0) {
      glfwSetWindowShouldClose(window_, GLFW_FALSE);
      workspace.switcher.quit();
    }
    const std::vector<std::string> dropped = std::exchange(input_.dropped_files, {});
    if (!dropped.empty()) workspace.switcher.open(dropped[0]);
  }

  /// Saves the window's size only when it changes, so a small screen at start-up does not overwrite the preference.
  void note_size() {
    std::pair<int, int> size;
    glfwGetWindowSize(window_, &size.first, &size.second);
    if (std::exchange(size_, size) == size) return;
    const auto unscaled = [&](int length) {
      return std::max(static_cast<int>(static_cast<float>(length) / monitor_scale(window_)), 1);
    };
    workspace.preferences.window_width = unscaled(size.first);
    workspace.preferences.window_height = unscaled(size.second);
  }

  /// Handles queued input and draws one frame. `is_last` says that no further frame is scheduled.
  void draw(Nanos start, bool is_last) {
    last_frame_ = now();
    input_.withholds_enter = workspace.document() != nullptr && workspace.document()->finder.has_focus;
    for (const Key key : input_.feed()) press(key, workspace);
    note_size();
    const Preferences& preferences = workspace.preferences;
    canvas_.set_style({preferences.is_light ? kLightTheme : kDarkTheme, monitor_scale(window_) * preferences.scale});
    canvas_.begin_frame();
    screen_.draw(canvas_, workspace);
    canvas_.end_frame();
    if (workspace.window_state.frame_times) {
      glFinish();
      workspace.window_state.frame_times->add(now() - start);
    }
    glfwSwapBuffers(window_);
    if (const std::optional<std::string> text = workspace.clipboard.take())
      glfwSetClipboardString(window_, text->c_str());

    const Document* document = workspace.document();
    const std::string title = document != nullptr ? document->title() + " – Kymo" : "Kymo";
    if (std::exchange(title_, title) != title) glfwSetWindowTitle(window_, title.c_str());
    if (report_path_.empty()) return;
    if (const Status status =
            write_whole_file(report_path_, as_bytes(report_of(workspace, screen_) + (is_last ? "resting=true\n" : "")));
        !status.ok()) {
      workspace.notices.error = status.error().message;
    }
  }

  GLFWwindow* window_;
  Canvas& canvas_;
  WindowInput input_;
  Screen screen_;
  std::string title_;
  std::string report_path_;
  std::pair<int, int> size_;
  Nanos last_frame_ = 0;
  bool was_interrupted_ = false;
  bool had_dialog_ = false;
};

Status run_in(GLFWwindow* handle, const ViewOptions& options, Result<Preferences> preferences,
              const std::string& inspectors) {
  glfwMakeContextCurrent(handle);
  glfwSwapInterval(1);
  if (gladLoadGL(glfwGetProcAddress) == 0) return Error{"cannot load OpenGL"};
  const float scale = monitor_scale(handle);
  glfwSetWindowSizeLimits(handle, static_cast<int>(640 * scale), static_cast<int>(400 * scale), GLFW_DONT_CARE,
                          GLFW_DONT_CARE);
  Result<std::unique_ptr<Canvas>> canvas = Canvas::create(scale * (preferences.ok() ? preferences->scale : 1));
  if (!canvas.ok()) return canvas.error();
  ImGui_ImplGlfw_InitForOpenGL(handle, false);
  {
    Window window(handle, **canvas, std::move(preferences), options.report);
    window.workspace.window_name = name_for_desktop(handle);
    window.workspace.host.symbol_folders = options.target.symbol_folders;
    window.workspace.host.first_inspectors = inspectors;
    if (!options.file.empty()) window.workspace.switcher.open(options.file);
    if (!options.target.empty()) window.workspace.switcher.connect(options.target);
    window.run();
  }
  ImGui_ImplGlfw_Shutdown();
  return {};
}

}  // namespace

Status run_window(const ViewOptions& options) {
  std::string inspectors;
  for (const std::string& path : options.inspectors) {
    Result<std::string> text = read_inspectors(path);
    if (!text.ok()) return text.error();
    inspectors = merge_inspectors(inspectors, *text);
  }
  catch_signals();
  if (glfwInit() == GLFW_FALSE) {
    return Error{"cannot open a window (" + glfw_cause() +
                 "). Without a display, use `kymo record`, `stats` and `render`, or copy the capture to a desktop"};
  }
  Result<Preferences> preferences = load_preferences();
  GLFWwindow* window = create_window(preferences.ok() ? *preferences : Preferences());
  Status status = window != nullptr
                      ? run_in(window, options, preferences, inspectors)
                      : Error{"cannot open a window with OpenGL 3.3 (" + glfw_cause() + "). " + kWithoutOpenGl};
  glfwTerminate();
  return status;
}

}  // namespace kymo::viewer
