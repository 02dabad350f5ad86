// The viewer's windows together: the main one, and one for each further window of the panels' layout.
#pragma once

#include "client/viewer/app/screen.hpp"
#include "client/viewer/app/windows/desktop_window.hpp"

namespace kymo::viewer {

class WindowSet {
 public:
  /// With `notes_positions`, the screens record where their controls are, for the report.
  WindowSet(std::unique_ptr<DesktopWindow> main, bool notes_positions);

  /// Opens, closes and moves windows to match the layout, and notes in the preferences what the user has done to them.
  /// Returns true when a window has come or gone.
  bool update(Workspace& workspace);
  /// Handles one frame's input, and draws every window. The frame's work began at `start`.
  void draw(Workspace& workspace, Nanos start);

  [[nodiscard]] bool has_events() const;
  /// Whether a window needs another frame, although nothing has happened.
  [[nodiscard]] bool needs_frame() const;
  [[nodiscard]] DesktopWindow& main() const { return *members_[0]->window; }
  /// The main window's is first.
  [[nodiscard]] std::vector<const Screen*> screens() const;
  /// The files that were dropped on any window since the last call.
  std::vector<std::string> take_dropped_files();

 private:
  struct Member {
    std::unique_ptr<DesktopWindow> window;
    Screen screen;
    WindowBox box;  // as the window and the layout last agreed on it
  };

  [[nodiscard]] Member* find(WindowId id) const;
  void add(std::unique_ptr<DesktopWindow> window, WindowId id);
  void note_main_size(Preferences& preferences);
  void take_input(Workspace& workspace);
  /// Makes `member` the window that the user works in. The others give up their text fields and menus.
  void turn_to(Member& member, Workspace& workspace);
  /// Gives the keyboard to the window that has the panel or the field which a command has asked for.
  void follow_commands(Workspace& workspace);

  bool notes_positions_;
  std::vector<std::unique_ptr<Member>> members_;
};

}  // namespace kymo::viewer
