#include "client/ui/report.hpp"

#include <fmt/core.h>

namespace kymo {
namespace {

std::string middle_of(const Area& area) {
  return fmt::format("{:.0f} {:.0f}", (area.left + area.right) / 2, (area.top + area.bottom) / 2);
}

std::string report_of(const Document& document, const TimelineAreas& areas) {
  constexpr const char* kPhases[] = {"file", "waiting", "live", "ended", "broken"};
  const Timeline& timeline = document.timeline;
  const Scene& scene = timeline.scene();
  const Nanos zero = scene.snapshot->begin;
  std::string text = fmt::format(
      "page={}\ntitle={}\nending={}\nzones={}\nunsaved={}\nsettled={}\nfollowing={}\npaused={}\nshown_ns={}\nfrom_ns={}"
      "\n"
      "span_ns={}\ncaret_ns={}\nselected={}\nhovered={}\nplot_left={}\nplot_width={}\nruler_y={}\n",
      kPhases[static_cast<size_t>(document.phase())], document.title(), document.ending(), document.summary().zones,
      document.has_unsaved_data(), timeline.is_settled(), timeline.is_following(), timeline.is_paused(),
      scene.snapshot->end - zero, timeline.view().range().from - zero,
      timeline.view().range().to - timeline.view().range().from,
      timeline.caret() ? std::to_string(*timeline.caret() - zero) : "",
      scene.selected ? scene.selected->description.title : "", scene.hovered ? scene.hovered->description.title : "",
      areas.plot.left, areas.plot.width(), (areas.ruler.top + areas.ruler.bottom) / 2);
  const Annotations& marks = timeline.marks.now();
  const auto time_of = [&](std::optional<Nanos> time) { return time ? std::to_string(*time - zero) : "-"; };
  text += fmt::format("markers={} {}\npins={}\nselected_ns={}\noverview_y={}\nscale_field={}\nbookmarks=",
                      time_of(marks.markers[0]), time_of(marks.markers[1]), marks.pins.size(),
                      scene.selected ? time_of(scene.selected->description.span.from) : "", areas.overview.top,
                      middle_of(areas.scale_field));
  for (const Bookmark& bookmark : marks.bookmarks) text += bookmark.title + ";";
  text += "\nfilter_error=" + document.filter_error + "\ntracks=";
  for (const TrackHeader& header : scene.list.headers) text += header.title + ";";
  text += "\n";
  for (const TrackHeader& header : scene.list.headers) {
    text += fmt::format("first_row:{}={}\n", header.title,
                        static_cast<int>(areas.plot.top) + header.top + scene.metrics.padding + scene.metrics.row / 2);
  }
  for (const TrackReadout& readout : scene.readouts) {
    text += fmt::format("value:{}=", readout.title);
    for (const Reading& reading : readout.readings)
      text += reading.text + (&reading == &readout.readings.back() ? "\n" : "/");
  }
  return text;
}

/// One with a text field counts once that can be typed in.
const char* dialog_of(Workspace& workspace) {
  if (workspace.is_asking()) return "unsaved";
  if (workspace.chooser() != nullptr && !workspace.chooser()->wants_focus) return "file";
  if (workspace.prompt && !workspace.prompt->wants_focus)
    return workspace.prompt->complaint.empty() ? "prompt" : "complaint";
  if (workspace.palette && !workspace.palette->wants_focus) return "palette";
  return workspace.has_dialog() ? "other" : "none";
}

}  // namespace

std::string report_of(Workspace& workspace, const Screen& screen) {
  std::string text =
      fmt::format("error={}\ndialog={}\nnotice={}\n", workspace.error, dialog_of(workspace), workspace.notice());

  text += fmt::format("menu={}\n", workspace.has_menu);
  if (screen.timeline().bookmark_card)
    text += fmt::format("delete_button={}\n", middle_of(screen.timeline().delete_button));
  if (workspace.document() != nullptr) return text + report_of(*workspace.document(), screen.timeline_areas());
  for (const auto& [pid, area] : screen.start().programs) text += fmt::format("program:{}={}\n", pid, middle_of(area));
  return text + fmt::format("page=start\nrecents={}\naddress_field={}\ntoken_field={}\n", workspace.recents().size(),
                            middle_of(screen.start().address_field), middle_of(screen.start().token_field));
}

}  // namespace kymo
