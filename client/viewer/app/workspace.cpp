#include "client/viewer/app/workspace.hpp"

namespace kymo::viewer {

Workspace::Workspace(std::function<void()> wake, Result<Preferences> loaded)
    : preferences(loaded.ok() ? *loaded : Preferences()),
      host(preferences, dialogs, notices, wake),
      saver(host, dialogs, notices, wake),
      printer(host, dialogs, notices, wake),
      exporter(host, dialogs, notices, wake),
      switcher(host, saver, dialogs, notices, wake),
      start_model(wake),
      wake_(std::move(wake)) {
  if (!loaded.ok()) notices.fail(loaded.error());
}

Workspace::~Workspace() {
  preferences_saver_.save(preferences);
}

bool Workspace::update() {
  const std::string error_before = notices.error;
  preferences_saver_.update(preferences);
  switcher.begin_update();
  bool changed = update_chooser();
  changed |= finish_jobs() || notices.error != error_before;
  if (!is_busy()) changed |= switcher.run_request();
  if (document() != nullptr) changed |= host.update_document(!has_dialog());
  if (Document* open = document(); open != nullptr && open->has_data()) {
    changed |= open->preset_chooser.update(*open->capture->snapshot(), open->summary(), open->is_recording(), now(),
                                           preferences.arrangement);
  }
  if (document() == nullptr) changed |= start_model.update();
  changed |= notices.update(now());
  return changed;
}

void Workspace::end_frame() {
  window_state.wants_table_copied = false;
  std::optional<PanelDrag>& drag = window_state.panel_drag;
  if (document() == nullptr || has_dialog()) drag.reset();
  if (!drag) return;
  const std::optional<PanelPlace> target = std::exchange(drag->target, std::nullopt);
  const bool is_on_desktop = !std::exchange(drag->is_over_other_window, false) && drag->is_outside_source;
  // The windows are drawn in turn, so those before the source learn only in the next frame where the drag has ended.
  if (!drag->is_released || !std::exchange(drag->has_landed, true)) return;
  if (target) {
    preferences.move(drag->panel, *target);
  } else if (is_on_desktop && !drag->is_cancelled) {
    const PixelPoint corner = drag->on_desktop.value_or(PixelPoint());
    preferences.move_to_new_window(
        drag->panel, {drag->on_desktop.has_value(), static_cast<int>(corner.x), static_cast<int>(corner.y)});
  }
  drag.reset();
}

bool Workspace::finish_jobs() {
  const bool was_busy = is_busy();
  host.finish_job();
  if (!saver.finish_job()) switcher.drop_request();
  printer.finish_job();
  exporter.finish_job();
  return was_busy;
}

bool Workspace::update_chooser() {
  auto* chooser = dialogs.get<FileChooser>();
  if (chooser == nullptr || !window_name) return false;
  chooser->offer_to_desktop(*window_name, wake_);
  const std::optional<DesktopResponse::Kind> response = chooser->take_response();
  if (response == DesktopResponse::Kind::chosen) accept_file();
  if (response == DesktopResponse::Kind::cancelled) cancel();
  return response.has_value();
}

void Workspace::accept_file() {
  using Purpose = FileChooser::Purpose;
  FileChooser& chooser = *dialogs.get<FileChooser>();
  const std::optional<std::string> path = chooser.accept();
  if (!path) return;
  const Purpose purpose = chooser.purpose;
  dialogs.close();
  switch (purpose) {
    case Purpose::open: return switcher.open(*path);
    case Purpose::baseline: return host.start_opening(*path, DocumentHost::Opening::baseline);
    case Purpose::print: return printer.print_to(*path);
    case Purpose::exporting: return exporter.start_export(*path);
    case Purpose::table: return exporter.write_table(*path);
    case Purpose::save: return saver.save_as(*path);
    case Purpose::source: notices.error = dialogs.answer_browsed(*path);
  }
}

void Workspace::cancel() {
  switcher.answer(DocumentSwitcher::Answer::cancel);
  dialogs.close();
  host.cancel();
  saver.cancel();
  printer.cancel();
  exporter.cancel();
}

std::optional<JobProgress> Workspace::progress() const {
  if (printer.is_busy()) return printer.progress();
  if (exporter.is_busy()) return exporter.progress();
  return host.is_busy() ? host.progress() : saver.progress();
}

}  // namespace kymo::viewer
