// The Over time panel: its row of controls, and under it a function's plot or the stacked chart of frames.
#include "client/viewer/models/plots/plot_text.hpp"
#include "client/viewer/panels/plots/chart.hpp"
#include "client/viewer/widgets/icons.hpp"
#include "client/viewer/widgets/imgui_version.hpp"
#include "client/viewer/widgets/widgets.hpp"

namespace kymo::viewer {
namespace {

constexpr const char* kAllFunctionsTitle = "All functions";

void choose_plotted(const PanelContext& panel, std::optional<NameId> name) {
  panel.models.plot.forget_selected_name();
  panel.models.choose_function(name, panel.document.timeline());
}

void plotted_name_items(const PanelContext& panel) {
  const WindowStyle& style = panel.style;
  PlotModel& model = panel.models.plot;
  const Dictionary& dictionary = panel.document.capture->dictionary;
  if (named_item(style, kAllFunctionsTitle, !model.name())) choose_plotted(panel, std::nullopt);
  panel.positions.note(kAllFunctionsTitle);
  if (panel.models.everything() == nullptr) return;
  ImGui::Separator();
  if (ImGui::IsWindowAppearing()) ImGui::SetKeyboardFocusHere();
  const bool refreshes =
      text_field(style, "search", "part of a name", model.search, style(320), false) || ImGui::IsWindowAppearing();
  const std::vector<NameId>& names = model.matching_names(*panel.models.everything(), dictionary, refreshes);
  const auto choose = [&](NameId name) {
    choose_plotted(panel, name);
    panel.window_state.closes_menu = true;
  };
  if (ImGui::IsItemDeactivated() && was_enter_pressed() && !names.empty()) choose(names[0]);
  long_list(style, "names", 320, names.size(), [&](uint32_t index) {
    if (named_item(style, dictionary.text(names[index]), names[index] == model.name())) choose(names[index]);
    if (panel.positions.are_wanted) panel.positions.note("plot " + dictionary.text(names[index]));
  });
}

void plotted_name_button(const PanelContext& panel, float room) {
  const WindowStyle& style = panel.style;
  const std::optional<NameId> name = panel.models.plot.name();
  const std::string title = name ? one_line(panel.document.capture->dictionary.text(*name)) : kAllFunctionsTitle;
  drop_button(style, "plotted", title, std::min(width_of(title) + style(36), std::clamp(room, style(70), style(320))),
              style.theme.text);
  panel.positions.note("plotted");
  const Area button = last_item();
  tooltip(style, "What is plotted. You can also click a zone or a span in the timeline, or a row in a table");
  const bool opens_upwards = button.top > ImGui::GetIO().DisplaySize.y / 2;
  if (ImGui::IsPopupOpen("plotted")) {
    ImGui::SetNextWindowPos({button.left, opens_upwards ? button.top - style(2) : button.bottom + style(2)},
                            ImGuiCond_Always, {0, opens_upwards ? 1.0F : 0.0F});
  }
  panel.commands.popup_menu(style, "plotted", [&] { plotted_name_items(panel); });
  ImGui::SameLine(0, style(4));
}

bool plot_switch(const PanelContext& panel, const char* label, bool is_on, std::string_view meaning) {
  const bool is_clicked = flat_button(panel.style, label, is_on);
  panel.positions.note(label);
  tooltip(panel.style, meaning);
  ImGui::SameLine(0, panel.style(2));
  return is_clicked;
}

void function_switches(const PanelContext& panel) {
  PlotModel& model = panel.models.plot;
  PlotModel::Options& options = model.options;
  if (plot_switch(panel, model.is_sampled() ? "Each run" : "Each call", !options.shows_sums,
                  model.is_sampled() ? "The length of each run of samples that have it on their stack"
                                     : "The length of each call"))
    options.shows_sums = false;
  if (plot_switch(panel, model.has_frames() ? "Per frame" : "Sum", options.shows_sums,
                  model.has_frames() ? "Its inclusive sum in each frame, over the scope's threads"
                                     : "Its inclusive sum in equal intervals, over the scope's threads"))
    options.shows_sums = true;
  const bool is_log = options.is_log.value_or(model.grid() != nullptr && model.grid()->axis.is_log);
  if (plot_switch(panel, "Log", is_log, "A logarithmic axis, or else a linear one")) options.is_log = !is_log;
  if (plot_switch(panel, "Track", model.has_track(),
                  model.has_track() ? "Remove this plot from the timeline"
                                    : "Add this plot to the timeline, for the whole capture. It is saved with it"))
    model.flip_track(panel.document.timeline());
}

void stack_switches(const PanelContext& panel) {
  PlotModel& model = panel.models.plot;
  if (model.stacks() == nullptr || model.stacks()->frame_thread == kNoTrack || panel.models.choice.tracks) return;
  const Track& thread = *panel.document.timeline().scene().snapshot->tracks[model.stacks()->frame_thread];
  bool& has_all = model.options.stacks_all_threads;
  if (plot_switch(panel, "Frame's thread", !has_all, "Only " + one_line(name_of(thread)) + ", which marks the frames"))
    has_all = false;
  if (plot_switch(panel, "Every thread", has_all, "The sum of all threads and tasks")) has_all = true;
}

std::string plot_caption(const PanelContext& panel) {
  const PlotModel& model = panel.models.plot;
  if (model.name()) return model.grid() != nullptr ? caption_of_grid(*model.grid(), model.is_sampled()) : "";
  if (model.stacks() == nullptr) return {};
  const FrameStacks& stacks = *model.stacks();
  if (!stacks.is_of_frame_thread) return caption_of_stacks(stacks);
  return one_line(name_of(*panel.document.timeline().scene().snapshot->tracks[stacks.frame_thread])) + " · " +
         caption_of_stacks(stacks);
}

}  // namespace

void plot_panel(const PanelContext& panel, Area area) {
  const WindowStyle& style = panel.style;
  PlotModel& model = panel.models.plot;
  const Summary& summary = panel.document.summary();
  if (summary.zones == 0 && summary.samples == 0 && !model.name()) return show_no_zones(panel, area);

  Area line{area.left + style(2), area.top, area.right - style(2), area.top + ImGui::GetFrameHeight()};
  area.top = line.bottom + style(2);
  ImGui::PushID("over time");
  ImGui::SetCursorScreenPos(top_left(line));
  if (model.name() && plot_switch(panel, icon::kBack, false, "Back to where the time of all functions went"))
    choose_plotted(panel, std::nullopt);
  plotted_name_button(panel, line.width() - style(model.name() ? 350 : 270));
  model.name() ? function_switches(panel) : stack_switches(panel);
  ImGui::BeginDisabled(!model.options.zoom.is_zoomed());
  if (plot_switch(
          panel, icon::kZoomOut, model.options.zoom.is_zoomed(),
          "Show all of the plot. The wheel zooms in time, Ctrl and the wheel in value, and a drag with the right "
          "button pans"))
    model.options.zoom = {};
  ImGui::EndDisabled();
  line.left = ImGui::GetCursorScreenPos().x + style(8);
  ImGui::NewLine();
  if (!model.track_error().empty() && model.name()) {
    draw_text(line, model.track_error(), style.theme.warning);
  } else {
    // It gives way part by part, from its end.
    std::string caption = plot_caption(panel);
    while (!caption.empty() && width_of(caption) > line.width())
      caption.resize(caption.find(" · ") != std::string::npos ? caption.rfind(" · ") : 0);
    draw_text(line, caption, style.theme.muted, Side::right);
  }

  // About what is left inside the axes.
  model.resize(area.width() - style(56) - (model.name() ? 0 : stack_legend_width(style, area)),
               area.height() - style(23), style.scale);
  if (area.height() >= style(36) && area.width() >= style(240)) {
    if (model.name() ? model.grid() == nullptr : model.stacks() == nullptr) {
      show_no_zones(panel, area);
    } else if (model.name()) {
      points_chart(panel, area, *model.grid());
    } else {
      stack_chart(panel, area, *model.stacks());
    }
  }
  ImGui::PopID();
}

}  // namespace kymo::viewer
