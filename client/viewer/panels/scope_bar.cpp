#include <fmt/core.h>

#include "client/analysis/thread_title.hpp"
#include "client/analysis/units.hpp"
#include "client/analysis/waits/scheduling.hpp"
#include "client/viewer/app/commands.hpp"
#include "client/viewer/widgets/analysis_widgets.hpp"
#include "client/viewer/widgets/widgets.hpp"

namespace kymo {
namespace {

using Tab = Preferences::Tab;

void menu_button(const Desk& desk, const char* name, const std::string& text, bool is_lit, const char* meaning,
                 const std::function<void()>& items) {
  const Look& look = desk.look;
  drop_button(look, name, text, std::min(width_of(text) + look(34), look(270)),
              is_lit ? look.theme.accent : look.theme.text);
  desk.landmarks.note(name);
  const Area button = last_item();
  tooltip(look, meaning);
  const bool opens_upwards = button.top > ImGui::GetIO().DisplaySize.y / 2;
  if (ImGui::IsPopupOpen(name))
    ImGui::SetNextWindowPos({button.left, opens_upwards ? button.top - look(2) : button.bottom + look(2)},
                            ImGuiCond_Always, {0, opens_upwards ? 1.0F : 0.0F});
  popup_menu(look, name, desk.workspace, items);
  ImGui::SameLine(0, look(4));
}

void thread_items(const Desk& desk) {
  menu_items(desk.look, "Threads", desk.workspace);
  ImGui::Separator();
  const Snapshot& snapshot = *desk.document.timeline().scene().snapshot;
  const std::vector<uint32_t>& places = desk.inquiry.threads_by_name();
  std::optional<std::set<uint32_t>>& chosen = desk.inquiry.choice.threads;
  long_list(desk.look, "threads", 290, places.size(), [&](uint32_t index) {
    const std::string name = name_of(*snapshot.threads[places[index]]);
    if (named_item(desk.look, thread_title(snapshot, *snapshot.threads[places[index]]),
                   chosen && chosen->contains(places[index])))
      flip(chosen ? *chosen : chosen.emplace(), places[index]);
    desk.landmarks.note("choose " + name);
  });
}

void data_button(const Desk& desk) {
  if (desk.document.summary().samples == 0) return;
  const auto title_of = [&](NameId event) {
    return event == 0 ? "Zones" : "Samples: " + one_line(desk.document.capture->dictionary.text(event));
  };
  const NameId present = desk.inquiry.scope().scope.event;
  menu_button(desk, "data", title_of(present), false, "What the panels count", [&] {
    std::vector<NameId> events = sampled_events(*desk.document.timeline().scene().snapshot);
    if (desk.document.summary().zones != 0) events.insert(events.begin(), 0);
    for (const NameId event : events) {
      if (named_item(desk.look, title_of(event), event == present) && event != present) {
        desk.inquiry.choice.event = event;
        desk.inquiry.choose_function(std::nullopt, desk.document.timeline());
      }
      desk.landmarks.note("data " + title_of(event));
    }
  });
}

void clock_button(const Desk& desk) {
  const Snapshot& snapshot = *desk.document.timeline().scene().snapshot;
  const uint32_t cores = count_cores(snapshot);
  if (cores == 0) return;
  ScopeChoice& choice = desk.inquiry.choice;
  const char* unlimited = desk.inquiry.scope().scope.event == 0 ? "Wall time" : "Any state";
  const auto item = [&](const std::string& title, bool is_cpu_time, std::optional<uint32_t> core) {
    if (named_item(desk.look, title, choice.is_cpu_time == is_cpu_time && choice.core == core)) {
      choice.is_cpu_time = is_cpu_time;
      choice.core = core;
    }
    desk.landmarks.note(title);
  };
  const auto on_core = [](uint32_t core) { return fmt::format("On core {}", core); };
  menu_button(desk, "clock",
              choice.core          ? on_core(*choice.core)
              : choice.is_cpu_time ? "CPU time"
                                   : unlimited,
              choice.core || choice.is_cpu_time,
              "All the time, or only that in which the thread ran, on any core or on one", [&] {
                item(unlimited, false, std::nullopt);
                if (precision_of(snapshot) != Precision::edges) item("CPU time", true, std::nullopt);
                ImGui::Separator();
                long_list(desk.look, "cores", 160, cores, [&](uint32_t core) { item(on_core(core), false, core); });
              });
}

void area_button(const Desk& desk) {
  const Snapshot& snapshot = *desk.document.timeline().scene().snapshot;
  Dictionary& dictionary = desk.document.capture->dictionary;
  std::optional<StateValue>& area = desk.inquiry.choice.area;
  if (!area && advice_on(Topic::states, snapshot) != nullptr) return;
  menu_button(desk, "area", area ? "While " + title_of(*area, dictionary) : "Always", area.has_value(),
              "All the time, or only while a variable or an inspector is in one state", [&] {
                if (named_item(desk.look, "Always", !area)) area.reset();
                desk.landmarks.note("Always");
                ImGui::Separator();
                const std::vector<StateValue> states = known_states(snapshot, dictionary);
                long_list(desk.look, "states", 290, states.size(), [&](uint32_t index) {
                  const std::string title = title_of(states[index], dictionary);
                  if (named_item(desk.look, title, area == states[index])) {
                    area = states[index];
                    desk.workspace.closes_menu = true;
                  }
                  desk.landmarks.note("while " + title);
                });
              });
}

/// The tree and the flame graph show one metric.
void metric_button(const Desk& desk) {
  Inquiry& inquiry = desk.inquiry;
  // Samples always have their weight and their number.
  const NameId event = inquiry.scope().scope.event;
  if (inquiry.everything() == nullptr || inquiry.everything()->metrics.size() < (event != 0 ? 3U : 2U)) return;
  menu_button(desk, "metrics", title_of_metric(desk, inquiry.metric), false, "What is added up", [&] {
    for (const Metric& metric : inquiry.everything()->metrics) {
      const std::string title = title_of_metric(desk, metric.name);
      if (named_item(desk.look, title, metric.name == inquiry.metric)) inquiry.metric = metric.name;
      desk.landmarks.note("metric " + title);
    }
  });
}

/// Where they take another line, `line` moves down to it.
void panel_controls(const Desk& desk, Tab tab, Area& line) {
  area_button(desk);
  if (tab != Tab::frames && tab < Tab::locks) data_button(desk);
  if (tab < Tab::locks) clock_button(desk);
  if (tab == Tab::tree || tab == Tab::flame) metric_button(desk);
  if (tab == Tab::statistics || tab == Tab::callers) {
    SortedTable& table = tab == Tab::callers ? desk.inquiry.parties[0] : desk.inquiry.statistics;
    if (!table.table().columns.empty())
      menu_button(desk, "metrics", "Metrics", false, "Which values and shares are shown",
                  [&] { column_items(desk, table); });
  }
  if (tab == Tab::compare) {
    const std::string& baseline = desk.inquiry.baseline_title();
    menu_button(desk, "baseline", baseline.empty() ? "No baseline" : "against: " + baseline, false,
                "What the scope is compared with", [&] { menu_items(desk.look, "Compare", desk.workspace); });
    menu_button(desk, "per", std::array{"In total", "Per call", "Per frame"}[static_cast<size_t>(desk.inquiry.per)],
                false, "What the times are divided by", [&] { menu_items(desk.look, "Per", desk.workspace); });
  }
  for (const Action& action : actions()) {
    if (action.place != Action::Place::panel || (action.tabs & 1U << static_cast<unsigned>(tab)) == 0) continue;
    if (ImGui::GetCursorScreenPos().x + width_of(action.icon) + 2 * ImGui::GetStyle().FramePadding.x > line.right) {
      line = {line.left, line.bottom + desk.look(4), line.right, line.bottom + desk.look(4) + line.height()};
      ImGui::SetCursorScreenPos(top_left(line));
    }
    ImGui::PushID("panel");
    action_button(desk.look, action, desk.workspace, desk.landmarks);
    ImGui::PopID();
    ImGui::SameLine(0, desk.look(2));
  }
}

/// Returns false if there is nothing to tell.
bool show_progress(const Desk& desk, const Area& area) {
  const Look& look = desk.look;
  for (Pending* answer : desk.inquiry.pending()) {
    const std::optional<double> done = answer->progress();
    if (!done && !answer->is_cancelled()) continue;
    const char* label = done ? "Cancel" : "Try again";
    const Area bar{area.left, area.top + look(5), area.right - width_of(label) - look(24), area.bottom - look(5)};
    fill(bar, ink(look.theme.raised), look(4));
    fill({bar.left, bar.top, bar.left + bar.width() * static_cast<float>(done.value_or(0)), bar.bottom},
         ink(look.theme.accent, 0.4F), look(4));
    {
      const WithFont font(look.fonts.small);
      draw_text(bar, done ? fmt::format("{:.0f} %", 100 * *done) : "cancelled",
                done ? look.theme.text : look.theme.warning, Side::middle);
    }
    ImGui::SetCursorScreenPos({bar.right + look(6), area.top});
    if (ImGui::Button(label)) done ? answer->cancel() : answer->retry();
    desk.landmarks.note(label);
    tooltip(look, "Until it is done, the panel shows its earlier answer");
    return true;
  }
  return false;
}

}  // namespace

float scope_bar(const Desk& desk, Area area) {
  const Look& look = desk.look;
  Inquiry& inquiry = desk.inquiry;
  const ScopeChoice& choice = inquiry.choice;
  const Tab tab = desk.workspace.preferences.tab;
  ImGui::SetCursorScreenPos(top_left(area));
  menu_button(desk, "scope", inquiry.scope().title, choice.kind != ScopeChoice::Kind::whole,
              "What all of these panels look at", [&] { menu_items(look, "Scope", desk.workspace); });
  if (choice.kind != ScopeChoice::Kind::call && desk.document.timeline().tracks().context.kind != Context::Kind::task) {
    const std::string threads = (choice.threads ? count_of(choice.threads->size(), "thread") : "All threads") +
                                (choice.keeps_threads_apart ? ", apart" : "");
    menu_button(desk, "threads", threads, choice.threads.has_value(), "Whose zones are counted",
                [&] { thread_items(desk); });
  }
  panel_controls(desk, tab, area);

  const float left = ImGui::GetCursorScreenPos().x + look(6);
  const float width = std::clamp(area.right - left, 0.0F, look(190));
  const Area field{area.right - width, area.top, area.right, area.bottom};
  const bool has_room = field.left - left > look(190);
  const Area second{area.left + look(8), area.bottom + look(4), area.right, area.bottom + look(4) + area.height()};
  const std::span<Pending* const> pending = inquiry.pending();
  const bool is_cancelled =
      std::any_of(pending.begin(), pending.end(), [](const Pending* each) { return each->is_cancelled(); });
  if (is_cancelled)
    draw_text({second.left, second.top, second.right - look(190), second.bottom},
              "Cancelled: this is not the answer for the present scope.", look.theme.warning);
  const bool is_busy =
      show_progress(desk, has_room ? Area{field.left - look(186), area.top, field.left - look(6), area.bottom}
                                   : Area{area.right - look(180), second.top, area.right, second.bottom});
  const float bottom = is_cancelled || (is_busy && !has_room) ? second.bottom : area.bottom;
  if (const std::optional<double> share = inquiry.flame.matched_share(); share && tab == Tab::flame && !is_busy)
    draw_text({left, area.top, field.left - look(8), area.bottom}, fmt::format("{:.1f} % matches", 100 * *share),
              look.theme.muted, Side::right);
  if (tab == Tab::source || width < look(50)) return bottom;
  ImGui::SetCursorScreenPos(top_left(field));
  if (text_field(look, "names", tab == Tab::flame ? "search names" : "filter names", inquiry.filter_text, width, false))
    inquiry.apply_filter();
  desk.landmarks.note("names");
  tooltip(look, "Part of a name, in either case");
  return bottom;
}

}  // namespace kymo
