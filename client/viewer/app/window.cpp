#include "client/viewer/app/window.hpp"

#include <GLFW/glfw3.h>

#include <csignal>

#include "client/analysis/inspectors/inspector.hpp"
#include "client/cli/console.hpp"
#include "client/viewer/app/report.hpp"
#include "client/viewer/app/windows/window_set.hpp"
#include "client/viewer/settings/store.hpp"

namespace kymo::viewer {
namespace {

/// Dear ImGui needs a few frames to settle after an event: a popup is measured in one, and shown in the next.
constexpr int kSettlingFrames = 3;
constexpr double kIdleSeconds = 0.5;
constexpr double kBusySeconds = 0.1;
/// Data that comes faster than this is not drawn faster, also where the driver does not wait for the monitor.
constexpr Nanos kShortestLiveFrame = 16 * kMillisecond;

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

/// Draws only when something has changed, and otherwise sleeps.
class EventLoop {
 public:
  EventLoop(WindowSet& windows, Result<Preferences> preferences, std::string report_path)
      : workspace(glfwPostEmptyEvent, std::move(preferences)),
        windows_(windows),
        report_path_(std::move(report_path)) {}

  void run() {
    for (int frames_to_draw = kSettlingFrames; !workspace.switcher.has_quit() && interruptions < 2;) {
      wait(frames_to_draw != 0);
      const Nanos start = now();
      take_requests();
      if (windows_.needs_frame()) frames_to_draw = std::max(frames_to_draw, 1);
      if (windows_.update(workspace) || windows_.has_events() || waits_for_side_panel())
        frames_to_draw = kSettlingFrames;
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

  [[nodiscard]] bool waits_for_side_panel() const { return windows_.screens()[0]->side_panel().waits_for_time(); }

  void wait(bool needs_frame) {
    if (needs_frame || windows_.has_events()) return glfwPollEvents();
    const Document* document = workspace.document();
    const bool is_busy = workspace.is_busy() || (document != nullptr && !document->is_settled());
    glfwWaitEventsTimeout(is_busy ? kBusySeconds : kIdleSeconds);
    while (!windows_.has_events() && now() < last_frame_ + kShortestLiveFrame) {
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
    if (windows_.main().take_close_request()) {
      workspace.window_state.input_window = kMainWindow;
      workspace.switcher.quit();
    }
    const std::vector<std::string> dropped = windows_.take_dropped_files();
    if (!dropped.empty()) workspace.switcher.open(dropped[0]);
  }

  /// Handles queued input and draws one frame. `is_last` says that no further frame is scheduled.
  void draw(Nanos start, bool is_last) {
    last_frame_ = now();
    windows_.draw(workspace, start);
    if (report_path_.empty()) return;
    if (const Status status = write_whole_file(
            report_path_, as_bytes(report_of(workspace, windows_.screens()) + (is_last ? "resting=true\n" : "")));
        !status.ok()) {
      workspace.notices.error = status.error().message;
    }
  }

  WindowSet& windows_;
  std::string report_path_;
  Nanos last_frame_ = 0;
  bool was_interrupted_ = false;
  bool had_dialog_ = false;
};

Status open_and_run(const ViewOptions& options, const std::string& inspectors) {
  Result<Preferences> preferences = load_preferences();
  Result<std::unique_ptr<DesktopWindow>> main =
      DesktopWindow::open_main(preferences.ok() ? *preferences : Preferences());
  if (!main.ok()) return main.error();
  WindowSet windows(std::move(*main), !options.report.empty());
  EventLoop loop(windows, std::move(preferences), options.report);
  loop.workspace.window_name = windows.main().name_for_desktop();
  loop.workspace.host.symbol_folders = options.target.symbol_folders;
  loop.workspace.host.first_inspectors = inspectors;
  if (!options.file.empty()) loop.workspace.switcher.open(options.file);
  if (!options.target.empty()) loop.workspace.switcher.connect(options.target);
  loop.run();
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
  Status status = open_and_run(options, inspectors);
  glfwTerminate();
  return status;
}

}  // namespace kymo::viewer
