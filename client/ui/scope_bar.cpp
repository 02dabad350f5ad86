#include <fmt/core.h>

#include "client/analysis/units.hpp"
#include "client/ui/analysis_widgets.hpp"
#include "client/ui/commands.hpp"
#include "client/ui/widgets.hpp"

namespace kymo {
namespace {

using Tab = Preferences::Tab;

void menu_button(const Desk& desk, const char* name, const std::string& text, bool is_lit, const char* meaning,
                 const std::function<void()>& items) {
  const Look& look = desk.look;
  drop_button(look, name, text, std::min(width_of(text) + look(34), look(270)),
              is_lit ? look.theme.accent : look.theme.text);
  desk.landmarks.note(name);
  tooltip(look, meaning);
  popup_menu(look, name, desk.workspace, items);
  ImGui::SameLine(0, look(4));
}

void thread_items(const Desk& desk) {
  menu_items(desk.look, "Threads", desk.workspace);
  ImGui::Separator();
  const Snapshot& snapshot = *desk.document.timeline().scene().snapshot;
  std::optional<std::set<uint32_t>>& chosen = desk.inquiry.choice.threads;
  const float height = ImGui::GetTextLineHeightWithSpacing();
  ImGui::BeginChild("threads",
                    {desk.look(290), height * static_cast<float>(std::clamp<size_t>(snapshot.threads.size(), 1, 10))});
  ImGuiListClipper clipper;
  clipper.Begin(static_cast<int>(snapshot.threads.size()), height);
  while (clipper.Step()) {
    for (auto place = static_cast<uint32_t>(clipper.DisplayStart); place < static_cast<uint32_t>(clipper.DisplayEnd);
         ++place) {
      const std::string name = name_of(*snapshot.threads[place]);
      ImGui::PushID(static_cast<int>(place));
      if (named_item(desk.look, name, chosen && chosen->contains(place)))
        flip(chosen ? *chosen : chosen.emplace(), place);
      desk.landmarks.note("choose " + name);
      ImGui::PopID();
    }
  }
  ImGui::EndChild();
}

/// The tree and the flame graph show one metric, and the tables all that are chosen.
void metric_button(const Desk& desk, bool takes_one) {
  Inquiry& inquiry = desk.inquiry;
  if (inquiry.everything() == nullptr || inquiry.everything()->metrics.size() < 2) return;
  const auto title_of = [&](NameId name) {
    return name == Metric::kTime ? "time" : one_line(desk.document.capture->dictionary.text(name));
  };
  menu_button(desk, "metrics", takes_one ? title_of(inquiry.metric) : "Metrics", false, "What is added up", [&] {
    for (const Metric& metric : inquiry.everything()->metrics) {
      const bool is_chosen =
          named_item(desk.look, title_of(metric.name),
                     takes_one ? metric.name == inquiry.metric : !inquiry.hidden_metrics.contains(metric.name));
      desk.landmarks.note("metric " + title_of(metric.name));
      if (is_chosen && takes_one) inquiry.metric = metric.name;
      if (is_chosen && !takes_one) flip(inquiry.hidden_metrics, metric.name);
    }
  });
}

void panel_controls(const Desk& desk, Tab tab) {
  if (tab <= Tab::flame) metric_button(desk, tab == Tab::tree || tab == Tab::flame);
  if (tab == Tab::compare) {
    const std::string& baseline = desk.inquiry.baseline_title();
    menu_button(desk, "baseline", baseline.empty() ? "No baseline" : "against: " + baseline, false,
                "What the scope is compared with", [&] { menu_items(desk.look, "Compare", desk.workspace); });
    menu_button(desk, "per", std::array{"In total", "Per call", "Per frame"}[static_cast<size_t>(desk.inquiry.per)],
                false, "What the times are divided by", [&] { menu_items(desk.look, "Per", desk.workspace); });
  }
  for (const Action& action : actions()) {
    if (action.place != Action::Place::panel || (action.tabs & 1U << static_cast<unsigned>(tab)) == 0) continue;
    action_button(desk.look, action, desk.workspace, desk.landmarks);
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

void scope_bar(const Desk& desk, const Area& area) {
  const Look& look = desk.look;
  Inquiry& inquiry = desk.inquiry;
  const ScopeChoice& choice = inquiry.choice;
  const Tab tab = desk.workspace.preferences.tab;
  ImGui::SetCursorScreenPos(top_left(area));
  menu_button(desk, "scope", inquiry.scope().title, choice.kind != ScopeChoice::Kind::whole,
              "What all of these panels look at", [&] { menu_items(look, "Scope", desk.workspace); });
  if (choice.kind != ScopeChoice::Kind::call) {
    const std::string threads = (choice.threads ? count_of(choice.threads->size(), "thread") : "All threads") +
                                (choice.keeps_threads_apart ? ", apart" : "");
    menu_button(desk, "threads", threads, choice.threads.has_value(), "Whose zones are counted",
                [&] { thread_items(desk); });
  }
  panel_controls(desk, tab);

  const float left = ImGui::GetCursorScreenPos().x + look(6);
  const float width = std::clamp(area.right - left, 0.0F, look(190));
  const Area field{area.right - width, area.top, area.right, area.bottom};
  const bool has_room = field.left - left > look(190);
  const bool is_busy =
      show_progress(desk, has_room ? Area{field.left - look(186), area.top, field.left - look(6), area.bottom}
                                   : Area{area.right - look(180), area.top, area.right, area.bottom});
  if (const std::optional<double> share = inquiry.flame.matched_share(); share && tab == Tab::flame && !is_busy)
    draw_text({left, area.top, field.left - look(8), area.bottom}, fmt::format("{:.1f} % matches", 100 * *share),
              look.theme.muted, Side::right);
  if (tab == Tab::source || width < look(50) || (is_busy && !has_room)) return;
  ImGui::SetCursorScreenPos(top_left(field));
  if (text_field(look, "names", tab == Tab::flame ? "search names" : "filter names", inquiry.filter_text, width, false))
    inquiry.apply_filter();
  desk.landmarks.note("names");
  tooltip(look, "Part of a name, in either case");
}

}  // namespace kymo
