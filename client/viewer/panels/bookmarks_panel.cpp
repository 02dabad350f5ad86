// The Bookmarks panel: a list to go to, edit and delete bookmarks.
#include "client/analysis/units.hpp"
#include "client/viewer/panels/panels.hpp"
#include "client/viewer/timeline/navigation.hpp"
#include "client/viewer/widgets/icons.hpp"
#include "client/viewer/widgets/widgets.hpp"

namespace kymo::viewer {

void bookmarks_panel(const WindowStyle& style, Document& document, Dialogs& dialogs) {
  Timeline& timeline = document.timeline();
  const std::vector<Bookmark>& bookmarks = timeline.marks().now().bookmarks;
  if (bookmarks.empty()) {
    ImGui::Indent(style(9));
    return paragraph("There are no bookmarks. Double-click the ruler, or press B, to add one.", style.theme.muted);
  }
  std::optional<size_t> removed;
  ImGui::BeginChild("bookmarks");
  ImGui::PushStyleVar(ImGuiStyleVar_ItemSpacing, {0, 0});
  for (size_t index = 0; index < bookmarks.size(); ++index) {
    const Bookmark& bookmark = bookmarks[index];
    ImGui::PushID(static_cast<int>(index));
    if (flat_button(style, icon::kEdit)) dialogs.ask(edit_bookmark_prompt(timeline, index));
    tooltip(style, "Change its title or colour");
    ImGui::SameLine();
    if (flat_button(style, icon::kDelete)) removed = index;
    tooltip(style, "Remove it; Ctrl+Z brings it back");
    ImGui::SameLine();
    Area line;
    if (clickable_row(style, 0, ImGui::GetFrameHeight(), line, timeline.caret() == bookmark.time))
      go_to_time(timeline, bookmark.time);
    ImGui::PopID();
    if (!ImGui::IsItemVisible()) continue;
    const Area when{line.left, line.top, line.left + style(130), line.bottom};
    draw_text(when, format_moment(bookmark.time - timeline.scene().snapshot->begin, 1), style.theme.muted, Side::right);
    line.left = when.right + style(20);
    draw_text(draw_swatch(style, line, bookmark.color), one_line(bookmark.title), style.theme.text);
  }
  ImGui::PopStyleVar();
  ImGui::EndChild();
  if (removed) timeline.marks().remove_bookmark(*removed);
}

}  // namespace kymo::viewer
