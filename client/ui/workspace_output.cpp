// The part of the workspace that makes other files of a capture: pictures, exports and tables.
#include "client/capture/text.hpp"
#include "client/formats/export/report/table_csv.hpp"
#include "client/ui/workspace.hpp"

namespace kymo {

std::string Workspace::stem() const {
  std::string path = document_->suggested_path();
  for (const std::string_view packing : {".gz", ".zst"}) {
    if (path.ends_with(packing)) path.resize(path.size() - packing.size());
  }
  return path == kStandardStream ? "trace" : format_of_path(path) != nullptr ? path.substr(0, path.rfind('.')) : path;
}

void Workspace::accept_print() {
  if (!print_form.read().ok()) return;
  print_form.is_open = false;
  chooser_.emplace(FileChooser::Purpose::print, stem() + print_form.ending);
}

void Workspace::print_to(const std::string& path) {
  const Timeline& timeline = document_->timeline();
  Subject subject{timeline.state(), timeline.marks().now(),     timeline.budget(),
                  timeline.caret(), timeline.scene().highlight, timeline.search()};
  subject.view.range = {timeline.view().time_at(0), timeline.view().time_at(timeline.view().width())};
  error.clear();
  job_start_ = now();
  const auto work = [capture = document_->capture, subject, paper = print_form.paper, path](
                        const OnProgress& on_progress) { return print(*capture, subject, paper, path, on_progress); };
  printing_ = std::make_unique<Job<Result<Printed>>>(work, wake_);
}

void Workspace::accept_export() {
  if (!export_form.obstacle(*document_).empty()) return;
  export_form.is_open = false;
  const std::string ending = std::string(".") + export_form.format->name;
  const bool is_taken = !check_not_input(stem() + ending, document_->inputs()).ok();
  chooser_.emplace(FileChooser::Purpose::exporting, stem() +
                                                        (export_form.is_of_scope ? "-part"
                                                         : is_taken              ? "-copy"
                                                                                 : "") +
                                                        ending);
}

void Workspace::start_export(const std::string& path) {
  error.clear();
  job_start_ = now();
  const auto work = [request = export_form.request(*document_),
                     path](const OnProgress& on_progress) mutable -> Result<Exported> {
    Exported result{printable(path)};
    request.on_progress = on_progress;
    request.on_loss = [&](const std::string& loss) { result.losses.push_back(printable(loss)); };
    if (const Status status = export_to(path, *format_of_path(path), request); !status.ok()) return status.error();
    return result;
  };
  exporting_ = std::make_unique<Job<Result<Exported>>>(work, wake_);
}

void Workspace::finish_export(Result<Exported>& result) {
  if (result.ok()) announce("Exported " + result->path);
  if (result.ok() && !result->losses.empty()) exported = *result;
  if (!result.ok() && !exporting_->is_cancelled()) fail(result.error());
  exporting_.reset();
}

void Workspace::export_table(const Table& table, const std::string& what, bool is_tree) {
  table_csv_ = csv_of(table, {.is_tree = is_tree});
  chooser_.emplace(FileChooser::Purpose::table, stem() + "-" + what + ".csv");
}

void Workspace::write_table(const std::string& path) {
  Status status = check_not_input(path, document_->inputs());
  if (status.ok()) {
    status = write_output(path, {}, [&](Output& output) {
      output.write(table_csv_);
      return Status();
    });
  }
  status.ok() ? announce("Exported " + printable(path)) : fail(status.error());
}

}  // namespace kymo
