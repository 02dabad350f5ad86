// The controls of the analysis panels: the bar that they share, with the scope's menus, progress and the name filter,
// and each panel's own menus and buttons.
#include <fmt/core.h>

#include "client/analysis/thread_title.hpp"
#include "client/analysis/units.hpp"
#include "client/analysis/waits/scheduling.hpp"
#include "client/capture/model/process_labels.hpp"
#include "client/viewer/app/commands.hpp"
#include "client/viewer/panels/dock/dock.hpp"
#include "client/viewer/widgets/analysis_widgets.hpp"
#include "client/viewer/widgets/widgets.hpp"

namespace kymo::viewer {

void wrap_for(const WindowStyle& style, float width) {
  const ImVec2 cursor = ImGui::GetCursorScreenPos();
  const float left = ImGui::GetWindowDrawList()->GetClipRectMin().x;
  if (cursor.x <= left || cursor.x + width <= ImGui::GetWindowDrawList()->GetClipRectMax().x) return;
  ImGui::NewLine();
  ImGui::SetCursorScreenPos({left, cursor.y + ImGui::GetFrameHeight() + style(4)});
}

void menu_button(const PanelContext& panel, const char* name, const std::string& text, bool is_highlighted,
                 const char* meaning, const std::function<void()>& items) {
  const WindowStyle& style = panel.style;
  const float width = std::min(width_of(text) + style(34), style(270));
  wrap_for(style, width);
  drop_button(style, name, text, width, is_highlighted ? style.theme.accent : style.theme.text);
  panel.positions.note(name);
  const Area button = last_item();
  tooltip(style, meaning);
  const bool opens_upwards = button.top > ImGui::GetIO().DisplaySize.y / 2;
  const bool opens_leftwards = button.left > ImGui::GetIO().DisplaySize.x / 2;
  if (ImGui::IsPopupOpen(name)) {
    ImGui::SetNextWindowPos({opens_leftwards ? button.right : button.left,
                             opens_upwards ? button.top - style(2) : button.bottom + style(2)},
                            ImGuiCond_Always, {opens_leftwards ? 1.0F : 0.0F, opens_upwards ? 1.0F : 0.0F});
  }
  panel.commands.popup_menu(style, name, items);
  ImGui::SameLine(0, style(4));
}

namespace {

using Tab = Preferences::Tab;

void thread_items(const PanelContext& panel) {
  panel.commands.menu_items(panel.style, "Threads");
  ImGui::Separator();
  const Snapshot& snapshot = *panel.document.timeline().scene().snapshot;
  const std::vector<TrackIndex>& track_indices = panel.models.threads_by_name();
  std::optional<std::set<TrackIndex>>& chosen = panel.models.choice.tracks;
  long_list(panel.style, "threads", 290, track_indices.size(), [&](uint32_t index) {
    const std::string name = name_of(*snapshot.tracks[track_indices[index]]);
    if (named_item(panel.style, thread_title(snapshot, *snapshot.tracks[track_indices[index]]),
                   chosen && chosen->contains(track_indices[index])))
      flip(chosen ? *chosen : chosen.emplace(), track_indices[index]);
    panel.positions.note("choose " + name);
  });
}

void machine_button(const PanelContext& panel) {
  const Snapshot& snapshot = *panel.document.timeline().scene().snapshot;
  if (!has_several_machines(snapshot)) return;
  std::optional<std::set<MachineIndex>>& chosen = panel.models.choice.machines;
  menu_button(panel, "machines", machines_title(panel.models.choice, snapshot), chosen.has_value(),
              "Whose processes are counted", [&] {
                if (named_item(panel.style, "All machines", !chosen)) chosen.reset();
                panel.positions.note("All machines");
                if (named_item(panel.style, "Split by machine, in Groups", false)) {
                  panel.models.groups.choose_key({analysis::Key::Kind::machine}, false);
                  panel.preferences.show(Tab::groups);
                }
                panel.positions.note("Split by machine");
                ImGui::Separator();
                long_list(panel.style, "machine list", 240, snapshot.machines.size(), [&](uint32_t index) {
                  const MachineIndex machine{index};
                  const std::string name = machine_name(snapshot, machine);
                  if (named_item(panel.style, name, chosen && chosen->contains(machine))) {
                    flip(chosen ? *chosen : chosen.emplace(), machine);
                    if (chosen->empty()) chosen.reset();
                  }
                  panel.positions.note("machine " + name);
                });
              });
}

void data_button(const PanelContext& panel) {
  const Summary& summary = panel.document.summary();
  if (summary.samples == 0 && summary.gpu_zones == 0) return;
  using Data = std::pair<NameId, bool>;  // the event, and whether it is the GPU's zones
  const auto title_of = [&](Data data) {
    return data.first != 0 ? "Samples: " + one_line(panel.document.capture->dictionary.text(data.first))
           : data.second   ? "GPU zones"
                           : "Zones";
  };
  const Data present{panel.models.scope().scope.event, panel.models.scope().scope.is_gpu};
  const auto item = [&](Data data) {
    if (named_item(panel.style, title_of(data), data == present) && data != present) {
      std::tie(panel.models.choice.event, panel.models.choice.is_gpu) = data;
      panel.models.choose_function(std::nullopt, panel.document.timeline());
    }
    panel.positions.note("data " + title_of(data));
  };
  menu_button(panel, "data", title_of(present), false, "What the panels count", [&] {
    if (summary.zones != summary.gpu_zones) item({0, false});
    if (summary.gpu_zones != 0) item({0, true});
    for (const NameId event : sampled_events(*panel.document.timeline().scene().snapshot)) item({event, false});
  });
}

void clock_button(const PanelContext& panel) {
  const Snapshot& snapshot = *panel.document.timeline().scene().snapshot;
  const uint32_t cores = count_cores(snapshot);
  if (cores == 0 || panel.models.choice.is_gpu) return;
  ScopeChoice& choice = panel.models.choice;
  const char* unlimited = panel.models.scope().scope.event == 0 ? "Wall time" : "Any state";
  const auto item = [&](const std::string& title, bool is_cpu_time, std::optional<uint32_t> core) {
    if (named_item(panel.style, title, choice.is_cpu_time == is_cpu_time && choice.core == core)) {
      choice.is_cpu_time = is_cpu_time;
      choice.core = core;
    }
    panel.positions.note(title);
  };
  const auto on_core = [](uint32_t core) { return fmt::format("On core {}", core); };
  menu_button(panel, "clock",
              choice.core          ? on_core(*choice.core)
              : choice.is_cpu_time ? "CPU time"
                                   : unlimited,
              choice.core || choice.is_cpu_time,
              "All the time, or only that in which the thread ran, on any core or on one", [&] {
                item(unlimited, false, std::nullopt);
                if (precision_of(snapshot) != Precision::edges) item("CPU time", true, std::nullopt);
                ImGui::Separator();
                long_list(panel.style, "cores", 160, cores, [&](uint32_t core) { item(on_core(core), false, core); });
              });
}

void area_button(const PanelContext& panel) {
  const Snapshot& snapshot = *panel.document.timeline().scene().snapshot;
  Dictionary& dictionary = panel.document.capture->dictionary;
  std::optional<StateValue>& area = panel.models.choice.area;
  if (!area && advice_on(Topic::states, snapshot) != nullptr) return;
  menu_button(panel, "area", area ? "While " + area_title(*area, dictionary) : "Always", area.has_value(),
              "All the time, or only while a variable or an inspector is in one state", [&] {
                if (named_item(panel.style, "Always", !area)) area.reset();
                panel.positions.note("Always");
                ImGui::Separator();
                const std::vector<StateValue> states = known_states(snapshot, dictionary);
                long_list(panel.style, "states", 290, states.size(), [&](uint32_t index) {
                  const std::string title = area_title(states[index], dictionary);
                  if (named_item(panel.style, title, area == states[index])) {
                    area = states[index];
                    panel.window_state.closes_menu = true;
                  }
                  panel.positions.note("while " + title);
                });
              });
}

void where_button(const PanelContext& panel) {
  std::vector<ZoneQuery>& where = panel.models.choice.where;
  if (where.empty()) return;
  menu_button(panel, "kept zones", "Where " + where_title(where), true,
              "Only these zones count, with what happened in them", [&] {
                if (named_item(panel.style, "All zones", false)) where.clear();
                panel.positions.note("All zones");
              });
}

/// The menu that chooses the one metric that the tree and the flame graph show.
void metric_button(const PanelContext& panel) {
  AnalysisModels& models = panel.models;
  // Samples always have their weight and their number.
  const NameId event = models.scope().scope.event;
  if (models.everything() == nullptr || models.everything()->metrics.size() < (event != 0 ? 3U : 2U)) return;
  menu_button(panel, "metrics", title_of_metric(panel, models.metric), false, "What is added up", [&] {
    for (const Metric& metric : models.everything()->metrics) {
      const std::string title = title_of_metric(panel, metric.name);
      if (named_item(panel.style, title, metric.name == models.metric)) models.metric = metric.name;
      panel.positions.note("metric " + title);
    }
  });
}

/// Whether a panel that `is_wanted` accepts shows in any window.
bool shows_any(const PanelContext& panel, bool (*is_wanted)(Tab)) {
  return std::any_of(std::begin(kPanelTraits), std::end(kPanelTraits), [&](const PanelTraits& traits) {
    return is_wanted(traits.kind) && panel.preferences.is_showing(traits.kind);
  });
}

}  // namespace

void panel_controls(const PanelContext& panel) {
  const Tab tab = panel.tab;
  if (tab == Tab::tree || tab == Tab::flame) metric_button(panel);
  if (tab == Tab::statistics || tab == Tab::callers) {
    SortedTable& table = tab == Tab::callers ? panel.models.caller_tables[0] : panel.models.statistics;
    if (!table.table().columns.empty())
      menu_button(panel, "metrics", "Metrics", false, "Which values and shares are shown",
                  [&] { column_items(panel, table); });
  }
  if (tab == Tab::compare) {
    const std::string& baseline = panel.models.comparison.baseline_title();
    menu_button(panel, "baseline", baseline.empty() ? "No baseline" : "against: " + baseline, false,
                "What the scope is compared with", [&] { panel.commands.menu_items(panel.style, "Compare"); });
    menu_button(panel, "per", std::array{"In total", "Per call", "Per frame"}[static_cast<size_t>(panel.models.per)],
                false, "What the times are divided by", [&] { panel.commands.menu_items(panel.style, "Per"); });
  }
  for (const Action& action : actions()) {
    if (action.location != Action::Location::panel || (action.tabs & 1U << static_cast<unsigned>(tab)) == 0) continue;
    wrap_for(panel.style, width_of(action.icon) + 2 * ImGui::GetStyle().FramePadding.x);
    ImGui::PushID("panel");
    panel.commands.action_button(panel.style, action, panel.positions);
    ImGui::PopID();
    ImGui::SameLine(0, panel.style(2));
  }
}

namespace {

/// Draws the progress of a slow or cancelled query. Returns false if there is no such query.
bool show_progress(const PanelContext& panel, const Area& area) {
  const WindowStyle& style = panel.style;
  for (AsyncQueryBase* query : panel.models.queries()) {
    const std::optional<double> done = query->progress();
    if (!done && !query->is_cancelled()) continue;
    const char* label = done ? "Cancel" : "Try again";
    const Area bar{area.left, area.top + style(5), area.right - width_of(label) - style(24), area.bottom - style(5)};
    fill(bar, ink(style.theme.raised), style(4));
    fill({bar.left, bar.top, bar.left + bar.width() * static_cast<float>(done.value_or(0)), bar.bottom},
         ink(style.theme.accent, 0.4F), style(4));
    {
      const WithFont font(style.fonts.small);
      draw_text(bar, done ? fmt::format("{:.0f} %", 100 * *done) : "cancelled",
                done ? style.theme.text : style.theme.warning, Side::middle);
    }
    ImGui::SetCursorScreenPos({bar.right + style(6), area.top});
    if (ImGui::Button(label)) done ? query->cancel() : query->retry();
    panel.positions.note(label);
    tooltip(style, "Until it is done, the panel shows its earlier answer");
    return true;
  }
  return false;
}

}  // namespace

float scope_bar(const PanelContext& panel, Area area) {
  const WindowStyle& style = panel.style;
  AnalysisModels& models = panel.models;
  const ScopeChoice& choice = models.choice;
  ImGui::SetCursorScreenPos(top_left(area));
  menu_button(panel, "scope", models.scope().title, choice.kind != ScopeChoice::Kind::whole,
              "What all of these panels look at", [&] { panel.commands.menu_items(style, "Scope"); });
  if (choice.kind != ScopeChoice::Kind::call) machine_button(panel);
  if (choice.kind != ScopeChoice::Kind::call && !choice.is_gpu &&
      panel.document.timeline().tracks().context.kind != Context::Kind::task) {
    const std::string threads = (choice.tracks ? count_of(choice.tracks->size(), "thread") : "All threads") +
                                (choice.keeps_threads_apart ? ", apart" : "");
    menu_button(panel, "threads", threads, choice.tracks.has_value(), "Whose zones are counted",
                [&] { thread_items(panel); });
  }
  if (shows_any(panel, [](Tab tab) { return Preferences::follows_scope(tab) && tab != Tab::processes; }))
    area_button(panel);
  where_button(panel);
  if (shows_any(panel, [](Tab tab) { return Preferences::is_profile(tab) && tab != Tab::frames; }) ||
      (panel.document.summary().gpu_zones != 0 && panel.preferences.is_showing(Tab::frames)))
    data_button(panel);
  if (shows_any(panel, Preferences::is_profile)) clock_button(panel);
  if (shows_any(panel, [](Tab tab) {
        return tab == Tab::statistics || tab == Tab::tree || tab == Tab::callers || tab == Tab::flame;
      })) {
    menu_button(panel, "reshape", "Reshape", false, "Focus on, merge, drop, fold or group functions",
                [&] { panel.commands.menu_items(style, "Reshape"); });
  }
  const bool has_filter = shows_any(panel, [](Tab tab) {
    return Preferences::follows_scope(tab) && tab != Tab::source && tab != Tab::plot && tab != Tab::sql;
  });
  if (has_filter) wrap_for(style, style(110));
  const float top = ImGui::GetCursorScreenPos().y;
  area = {area.left, top, area.right, top + area.height()};

  const float left = ImGui::GetCursorScreenPos().x + style(6);
  const float width = std::clamp(area.right - left, 0.0F, style(190));
  const Area field{area.right - width, area.top, area.right, area.bottom};
  const bool has_room = field.left - left > style(190);
  const Area second{area.left + style(8), area.bottom + style(4), area.right, area.bottom + style(4) + area.height()};
  const std::span<AsyncQueryBase* const> queries = models.queries();
  const bool is_cancelled =
      std::any_of(queries.begin(), queries.end(), [](const AsyncQueryBase* each) { return each->is_cancelled(); });
  if (is_cancelled)
    draw_text({second.left, second.top, second.right - style(190), second.bottom},
              "Cancelled: this is not the answer for the present scope.", style.theme.warning);
  const bool is_busy =
      show_progress(panel, has_room ? Area{field.left - style(186), area.top, field.left - style(6), area.bottom}
                                    : Area{area.right - style(180), second.top, area.right, second.bottom});
  const float bottom = is_cancelled || (is_busy && !has_room) ? second.bottom : area.bottom;
  if (const std::optional<double> share = models.flame.matched_share();
      share && panel.preferences.is_showing(Tab::flame) && !is_busy)
    draw_text({left, area.top, field.left - style(8), area.bottom},
              fmt::format("{:.1f} % of the flame graph matches", 100 * *share), style.theme.muted, Side::right);
  if (!has_filter) return bottom;
  ImGui::SetCursorScreenPos(top_left(field));
  if (text_field(style, "names", "filter names", models.filter_text, width, false)) models.apply_filter();
  panel.positions.note("names");
  tooltip(style, "Part of a name, in either case. The tables keep its rows, and the flame graph marks them");
  return bottom;
}

}  // namespace kymo::viewer
