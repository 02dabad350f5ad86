#include "client/viewer/models/dialogs/dialogs.hpp"

namespace kymo::viewer {

void Dialogs::choose_file(FileChooser::Purpose purpose, const Document* document) {
  const std::string path = document != nullptr ? document->suggested_path() : "";
  open<FileChooser>(purpose, purpose == FileChooser::Purpose::save ? path : path.substr(0, path.rfind('/') + 1));
}

void Dialogs::browse(const Document* document) {
  browsed_ = std::move(*get<Prompt>());
  choose_file(FileChooser::Purpose::source, document);
}

std::string Dialogs::answer_browsed(const std::string& path) {
  browsed_.text = path;
  return browsed_.apply(browsed_);
}

void Dialogs::open_launch_form() {
  open<LaunchDialog>();
  launch_form.wants_focus = true;
  launch_form.validation_error.clear();
}

void Dialogs::open_export_form(const Document& document) {
  open<ExportDialog>();
  export_form.open(document);
}

void Dialogs::open_inspector_form(const Document& document) {
  open<InspectorDialog>();
  inspector_form.open(document.timeline().marks().now().inspectors);
}

void Dialogs::accept_inspectors(Document& document, Preferences& preferences) {
  inspector_form.check();
  if (!inspector_form.validation_error.empty()) return;
  close();
  document.timeline().marks().set_inspectors(inspector_form.text);
  document.models.reports_model.topic = Topic::states;
  preferences.show(Preferences::Tab::states);
}

}  // namespace kymo::viewer
