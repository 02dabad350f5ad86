// Where the panels are: for each window, a tree of rows and columns whose leaves are groups of tabs and the timeline.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "client/viewer/settings/panel_kinds.hpp"

namespace kymo::viewer {

/// The panels that the user has switched off. They keep their places in the layout.
struct HiddenPanels {
  bool details = false;
  bool others = false;

  [[nodiscard]] bool contains(PanelKind panel) const { return panel == PanelKind::details ? details : others; }
};

/// Sizes are in pixels, before the monitor's scale.
struct PanelNode {
  enum class Kind : uint8_t { group, timeline, row, column };

  static constexpr float kDetailsWidth = 300;
  static constexpr float kSideWidth = 560;
  static constexpr float kLowerHeight = 240;
  static constexpr float kGreatestSize = 32'000;

  Kind kind = Kind::group;
  /// The node's width in a row, or its height in a column. If one of the parts there has the timeline, that part takes
  /// what the others leave. Otherwise the parts share the room in proportion to their sizes.
  float size = kSideWidth;
  std::vector<PanelKind> tabs;   // of a group
  PanelKind current{};           // one of `tabs`
  std::vector<PanelNode> parts;  // of a row or a column

  /// A group whose first tab is current.
  static PanelNode group_of(std::vector<PanelKind> panels, float length = kSideWidth);

  [[nodiscard]] bool is_split() const { return kind == Kind::row || kind == Kind::column; }
  [[nodiscard]] bool has_timeline() const;
  /// The tab that a group shows: the current one, or if that is hidden the first that is not.
  [[nodiscard]] std::optional<PanelKind> front(HiddenPanels hidden) const;
  /// The groups in and under this node, from the left and the top.
  [[nodiscard]] std::vector<const PanelNode*> groups() const;

  bool operator==(const PanelNode&) const = default;
};

/// A window's place on the desktop, in the desktop's pixels.
struct WindowBox {
  bool has_position = false;
  int left = 0;
  int top = 0;
  int width = 0;  // 0 until the window has been opened
  int height = 0;

  bool operator==(const WindowBox&) const = default;
};

using WindowId = uint32_t;
constexpr WindowId kMainWindow = 0;

struct PanelWindow {
  WindowId id = kMainWindow;
  PanelNode root;
  WindowBox box;                  // not used for the main window
  std::optional<PanelKind> home;  // when the window is closed, its panels join this panel's group

  bool operator==(const PanelWindow&) const = default;
};

/// Where a panel is to go: into a group, or to one side of a group, of the timeline or of all that a window has.
struct PanelPlace {
  enum class Anchor : uint8_t { group, timeline, window };
  enum class Where : uint8_t { inside, left, right, above, below };

  Anchor anchor = Anchor::group;
  Where where = Where::inside;  // `inside` is only for a group
  PanelKind group{};            // any tab of the group
  WindowId window = kMainWindow;
  std::optional<PanelKind> before;  // the tab that it goes before; none for the end

  bool operator==(const PanelPlace&) const = default;
};

/// The first window is the main one. It alone has the timeline, once. Each panel is in at most one group, and the
/// details panel is always in one. No node is empty, and a row or column has at least two parts, none of its own kind.
struct PanelLayout {
  std::vector<PanelWindow> windows;

  /// These return null if there is none.
  [[nodiscard]] const PanelWindow* window(WindowId id) const;
  [[nodiscard]] PanelWindow* window(WindowId id);
  [[nodiscard]] const PanelWindow* window_of(PanelKind panel) const;
  [[nodiscard]] const PanelNode* group_of(PanelKind panel) const;
  /// All groups, window by window.
  [[nodiscard]] std::vector<const PanelNode*> groups() const;

  /// Makes the panel its group's current tab. A panel that is in no group joins the main window's fullest one.
  void show(PanelKind panel);
  /// The details panel goes back to its usual place instead.
  void remove(PanelKind panel);
  /// Moves or adds the panel, and makes it current. Does nothing if the place does not exist.
  void move(PanelKind panel, PanelPlace place);
  void move_to_new_window(PanelKind panel, const WindowBox& box);
  /// Moves a panel from another window into the main one.
  void bring_back(PanelKind panel);
  /// Brings all of a window's panels back.
  void close_window(WindowId id);
  /// Makes a layout from a file keep the rules above.
  void repair();

  bool operator==(const PanelLayout&) const = default;
};

/// The layout in one line, for tests: "column(timeline [*tree source]) + [*flame]". A star marks a current tab.
std::string outline_of(const PanelLayout& layout);

}  // namespace kymo::viewer
