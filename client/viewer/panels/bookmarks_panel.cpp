// The Bookmarks panel: a list to go to, edit and delete bookmarks.
#include "client/analysis/units.hpp"
#include "client/viewer/panels/panels.hpp"
#include "client/viewer/timeline/navigation.hpp"
#include "client/viewer/widgets/icons.hpp"
#include "client/viewer/widgets/widgets.hpp"

namespace kymo::viewer {

void bookmarks_panel(const Look& look, Document& document, Dialogs& dialogs) {
  Timeline& timeline = document.timeline();
  const std::vector<Bookmark>& bookmarks = timeline.marks().now().bookmarks;
  if (bookmarks.empty()) {
    ImGui::Indent(look(9));
    return paragraph("There are no bookmarks. Double-click the ruler, or press B, to add one.", look.theme.muted);
  }
  std::optional<size_t> removed;
  ImGui::BeginChild("bookmarks");
  ImGui::PushStyleVar(ImGuiStyleVar_ItemSpacing, {0, 0});
  for (size_t place = 0; place < bookmarks.size(); ++place) {
    const Bookmark& bookmark = bookmarks[place];
    ImGui::PushID(static_cast<int>(place));
    if (flat_button(look, icon::kEdit)) dialogs.ask(edit_bookmark_prompt(timeline, place));
    tooltip(look, "Change its title or colour");
    ImGui::SameLine();
    if (flat_button(look, icon::kDelete)) removed = place;
    tooltip(look, "Remove it; Ctrl+Z brings it back");
    ImGui::SameLine();
    Area line;
    if (clickable_row(look, 0, ImGui::GetFrameHeight(), line, timeline.caret() == bookmark.time))
      go_to_time(timeline, bookmark.time);
    ImGui::PopID();
    if (!ImGui::IsItemVisible()) continue;
    const Area when{line.left, line.top, line.left + look(130), line.bottom};
    draw_text(when, format_moment(bookmark.time - timeline.scene().snapshot->begin, 1), look.theme.muted, Side::right);
    line.left = when.right + look(20);
    draw_text(draw_swatch(look, line, bookmark.color), one_line(bookmark.title), look.theme.text);
  }
  ImGui::PopStyleVar();
  ImGui::EndChild();
  if (removed) timeline.marks().remove_bookmark(*removed);
}

}  // namespace kymo::viewer
