#include "client/viewer/models/workspace/document_switcher.hpp"

#include "client/capture/model/text.hpp"

namespace kymo::viewer {

void DocumentSwitcher::after_asking(std::function<void()> action) {
  next_action_ = std::move(action);
  // Keep an error from start-up, which the user has not been able to see yet.
  if (has_updated_) notices_.error.clear();
  dialogs_.close();
  const Document* document = host_.document();
  if (document != nullptr && document->has_unsaved_data() && !saver_.is_busy()) dialogs_.open<UnsavedQuestion>();
  host_.cancel();
  wake_();
}

void DocumentSwitcher::recover(const std::string& path) {
  after_asking([this, path] { host_.recover(path); });
}

void DocumentSwitcher::connect(const Target& target) {
  after_asking([this, target, is_from_form = dialogs_.is<LaunchDialog>()] { host_.connect(target, is_from_form); });
}

void DocumentSwitcher::open(const std::string& path) {
  after_asking([this, path] { host_.start_opening(path, DocumentHost::Opening::document); });
}

void DocumentSwitcher::accept_launch() {
  Result<Target> target = dialogs_.launch_form.read();
  dialogs_.launch_form.validation_error = printable(target.error().message);
  if (target.ok()) connect(*target);
}

void DocumentSwitcher::close() {
  after_asking([this] { host_.close(); });
}

void DocumentSwitcher::quit() {
  after_asking([this] { has_quit_ = true; });
}

void DocumentSwitcher::answer(Answer answer) {
  if (dialogs_.is<UnsavedQuestion>()) dialogs_.close();
  if (answer == Answer::save) saver_.save();
  if (answer == Answer::cancel) next_action_ = nullptr;
  wake_();
}

void DocumentSwitcher::begin_update() {
  has_updated_ = true;
  if (const std::optional<int> pid = std::exchange(wanted_process_, std::nullopt)) connect({.pids = {*pid}});
}

bool DocumentSwitcher::run_request() {
  if (!next_action_ || dialogs_.is<UnsavedQuestion>() || dialogs_.is<FileChooser>()) return false;
  // The user has been asked about the document's unsaved data.
  if (host_.document() != nullptr) host_.document()->is_discarded = true;
  std::exchange(next_action_, nullptr)();
  if (host_.document() != nullptr && !host_.is_busy() && !has_quit_) host_.document()->is_discarded = false;
  return true;
}

}  // namespace kymo::viewer
