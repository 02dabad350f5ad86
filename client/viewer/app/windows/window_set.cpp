#include "client/viewer/app/windows/window_set.hpp"

#include <glad/gl.h>

#include "client/viewer/app/commands.hpp"

namespace kymo::viewer {
namespace {

/// "Call tree, Source – run.kymo – Kymo". The main window's title names no panels.
std::string window_title(const Workspace& workspace, WindowId id) {
  std::string title;
  if (const PanelWindow* window = workspace.preferences.layout().window(id); window != nullptr && id != kMainWindow) {
    for (const PanelNode* node : window->root.groups())
      title.append(title.empty() ? "" : ", ").append(panel_traits(node->current).title);
    title += " – ";
  }
  return title + (workspace.document() != nullptr ? workspace.document()->title() + " – Kymo" : "Kymo");
}

}  // namespace

WindowSet::WindowSet(std::unique_ptr<DesktopWindow> main, bool notes_positions) : notes_positions_(notes_positions) {
  add(std::move(main), kMainWindow);
}

void WindowSet::add(std::unique_ptr<DesktopWindow> window, WindowId id) {
  Member& member = *members_.emplace_back(std::make_unique<Member>());
  member.box = window->box();
  member.window = std::move(window);
  member.screen.window = id;
  member.screen.positions.are_wanted = notes_positions_;
}

WindowSet::Member* WindowSet::find(WindowId id) const {
  const auto found =
      std::find_if(members_.begin(), members_.end(), [&](const auto& member) { return member->screen.window == id; });
  return found != members_.end() ? found->get() : nullptr;
}

/// Saves the size only when it changes, so a small screen at start-up does not overwrite the preference.
void WindowSet::note_main_size(Preferences& preferences) {
  const WindowBox box = main().box();
  const WindowBox before = std::exchange(members_[0]->box, box);
  if (box.width == before.width && box.height == before.height) return;
  preferences.is_maximized = main().is_maximized();
  if (preferences.is_maximized) return;
  const auto unscaled = [&](int length) {
    return std::max(static_cast<int>(static_cast<float>(length) / main().monitor_scale()), 1);
  };
  preferences.window_width = unscaled(box.width);
  preferences.window_height = unscaled(box.height);
}

bool WindowSet::update(Workspace& workspace) {
  Preferences& preferences = workspace.preferences;
  note_main_size(preferences);
  for (size_t index = 1; index < members_.size(); ++index) {
    if (members_[index]->window->take_close_request()) preferences.close_window(members_[index]->screen.window);
  }
  bool has_changed = std::erase_if(members_, [&](const auto& member) {
                       return preferences.layout().window(member->screen.window) == nullptr;
                     }) != 0;
  if (find(workspace.window_state.input_window) == nullptr) {
    workspace.window_state.input_window = kMainWindow;
    main().focus();
  }
  if (std::optional<PanelDrag>& drag = workspace.window_state.panel_drag; drag && find(drag->source) == nullptr)
    drag.reset();

  std::vector<PanelWindow>& wanted = preferences.arrangement.layout().windows;
  for (size_t index = 1; index < wanted.size(); ++index) {
    PanelWindow& layout = wanted[index];
    if (Member* member = find(layout.id)) {
      if (layout.box != member->box) member->window->move_to(layout.box);
      layout.box = member->box = member->window->box();
      continue;
    }
    has_changed = true;
    Result<std::unique_ptr<DesktopWindow>> opened = DesktopWindow::open_for_panels(preferences, layout.box, main());
    if (!opened.ok()) {
      workspace.notices.fail(opened.error());
      preferences.close_window(layout.id);
      break;
    }
    add(std::move(*opened), layout.id);
    layout.box = members_.back()->box;
  }
  return has_changed;
}

void WindowSet::turn_to(Member& member, Workspace& workspace) {
  WindowState& state = workspace.window_state;
  Member* before = find(std::exchange(state.input_window, member.screen.window));
  if (before == &member || before == nullptr) return;
  before->window->select();
  leave_field();
  state.closes_menu = state.has_menu;
  if (workspace.document() != nullptr) workspace.document()->finder.has_focus = false;
}

void WindowSet::take_input(Workspace& workspace) {
  for (const std::unique_ptr<Member>& member : members_) {
    WindowInput& input = member->window->input;
    input.withholds_enter = workspace.document() != nullptr && workspace.document()->finder.has_focus;
    input.withholds_mouse = workspace.has_dialog() && workspace.window_state.input_window != member->screen.window;
    member->window->select();
    const std::vector<Key> keys = input.feed();
    if (input.was_clicked() && members_.size() > 1) {
      // A click beside an open dialog leads to the dialog.
      (workspace.has_dialog() ? find(workspace.window_state.input_window) : member.get())->window->focus();
    }
    if ((input.was_clicked() || !keys.empty()) && !workspace.has_dialog()) turn_to(*member, workspace);
    member->window->select();
    for (const Key key : keys) press(key, workspace);
  }
}

void WindowSet::follow_commands(Workspace& workspace) {
  const Document* document = workspace.document();
  const bool raises_panel = std::exchange(workspace.window_state.raises_panel, false);
  if (document == nullptr || members_.size() == 1 || workspace.has_dialog()) return;
  const PanelLayout& layout = workspace.preferences.layout();
  const PanelWindow* wanted = document->finder.wants_focus || document->filter_wants_focus ? layout.window(kMainWindow)
                              : document->events.search_wants_focus ? layout.window_of(PanelKind::events)
                              : raises_panel ? layout.window_of(workspace.preferences.arrangement.active)
                                             : nullptr;
  Member* member = wanted != nullptr ? find(wanted->id) : nullptr;
  if (member == nullptr || wanted->id == workspace.window_state.input_window) return;
  member->window->focus();
  turn_to(*member, workspace);
}

void WindowSet::draw(Workspace& workspace, Nanos start) {
  take_input(workspace);
  follow_commands(workspace);
  for (const std::unique_ptr<Member>& member : members_) {
    const WindowBox& box = member->box;
    member->screen.origin.reset();
    if (box.has_position) member->screen.origin = {static_cast<float>(box.left), static_cast<float>(box.top)};
    member->window->draw(workspace.preferences, [&](Canvas& canvas) { member->screen.draw(canvas, workspace); });
    if (workspace.window_state.frame_times && member == members_[0]) {
      glFinish();
      workspace.window_state.frame_times->add(now() - start);
    }
    member->window->present();
    member->window->set_title(window_title(workspace, member->screen.window));
  }
  workspace.end_frame();
  if (const std::optional<std::string> text = workspace.clipboard.take()) main().set_clipboard(*text);
}

bool WindowSet::has_events() const {
  return std::any_of(members_.begin(), members_.end(),
                     [](const auto& member) { return member->window->input.has_events(); });
}

bool WindowSet::needs_frame() const {
  return std::any_of(members_.begin(), members_.end(),
                     [](const auto& member) { return member->window->needs_frame(); });
}

std::vector<const Screen*> WindowSet::screens() const {
  std::vector<const Screen*> all;
  all.reserve(members_.size());
  for (const std::unique_ptr<Member>& member : members_) all.push_back(&member->screen);
  return all;
}

std::vector<std::string> WindowSet::take_dropped_files() {
  for (const std::unique_ptr<Member>& member : members_) {
    if (!member->window->input.dropped_files.empty()) return std::exchange(member->window->input.dropped_files, {});
  }
  return {};
}

}  // namespace kymo::viewer
