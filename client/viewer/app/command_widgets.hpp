// Lets a panel offer commands as menus and buttons, without seeing the workspace that they act on.
#pragma once

#include "client/viewer/timeline/timeline.hpp"
#include "client/viewer/widgets/window_style.hpp"

namespace kymo::viewer {

struct Action;
struct ControlPositions;
class Workspace;

class CommandWidgets {
 public:
  explicit CommandWidgets(Workspace& workspace) : workspace_(workspace) {}

  void menu_items(const WindowStyle& style, std::string_view menu);
  void submenu(const WindowStyle& style, const char* menu);
  /// Menu items for the plot's context menu: the commands that are marked for it and enabled now.
  void context_items();
  /// The commands that act on the chosen function.
  void function_items();
  /// The commands that move and close the active panel.
  void panel_items(ControlPositions& positions);
  void track_items(const WindowStyle& style, const TrackHeader& track, ControlPositions& positions);
  /// Shows the popup of that name, if it is open, and says whether it is.
  bool popup_menu(const WindowStyle& style, const char* name, const std::function<void()>& items);
  void action_button(const WindowStyle& style, const Action& action, ControlPositions& positions);

  /// The commands that match `query` and can be used now.
  [[nodiscard]] std::vector<const Action*> find(std::string_view query) const;
  void run(void (*command)(Workspace&)) { command(workspace_); }

 private:
  Workspace& workspace_;
};

}  // namespace kymo::viewer
