// The part of the workspace that makes other files of a capture: pictures, exports and tables.
#include <filesystem>

#include "client/capture/model/text.hpp"
#include "client/formats/csv/table_writer.hpp"
#include "client/viewer/app/workspace.hpp"

namespace kymo::viewer {
namespace {

/// It has no files, and no pages if the user has thought better of it.
Result<Printed> print_on_paper(const DesktopPrinter& printer, Capture& capture, const PrintContent& subject,
                               const PrintOptions& paper, const OnProgress& on_progress) {
  std::error_code ignored;
  std::string folder = std::filesystem::temp_directory_path(ignored) / "kymo-print-XXXXXX";
  if (mkdtemp(folder.data()) == nullptr) return system_error("cannot create " + folder, errno);
  Result<Printed> printed = print(capture, subject, paper, folder + "/timeline.pdf", on_progress);
  Result<File> pdf = printed.ok() ? File::open_for_reading(printed->files[0]) : printed.error();
  std::filesystem::remove_all(folder, ignored);
  if (!pdf.ok()) return pdf.error();
  const DesktopAnswer::Kind answer = printer(*pdf, part_of(on_progress, 1, 1));
  if (answer == DesktopAnswer::Kind::unavailable)
    return Error{"the desktop has no dialog for printing; print to a PDF file, and give that to lp"};
  printed->files.clear();
  if (answer == DesktopAnswer::Kind::cancelled) printed->pages = 0;
  return printed;
}

}  // namespace

std::string Workspace::stem() const {
  std::string path = document_->suggested_path();
  for (const std::string_view packing : {".gz", ".zst"}) {
    if (path.ends_with(packing)) path.resize(path.size() - packing.size());
  }
  return path == kStandardStream ? "trace" : format_of_path(path) != nullptr ? path.substr(0, path.rfind('.')) : path;
}

void Workspace::open_print_form() {
  print_form.is_open = true;
  print_form.printer = window_name ? desktop_printer(*window_name) : nullptr;
}

void Workspace::accept_print() {
  if (!print_form.read().ok()) return;
  print_form.is_open = false;
  chooser_.emplace(FileChooser::Purpose::print, stem() + print_form.ending);
}

void Workspace::accept_printer() {
  if (!print_form.read().ok()) return;
  print_form.is_open = false;
  start_printing([form = print_form](Capture& capture, const PrintContent& subject, const OnProgress& on_progress) {
    return print_on_paper(form.printer, capture, subject, form.paper, on_progress);
  });
}

void Workspace::print_to(const std::string& path) {
  start_printing(
      [paper = print_form.paper, path](Capture& capture, const PrintContent& subject, const OnProgress& on_progress) {
        return print(capture, subject, paper, path, on_progress);
      });
}

void Workspace::start_printing(std::function<Result<Printed>(Capture&, const PrintContent&, const OnProgress&)> work) {
  const Timeline& timeline = document_->timeline();
  PrintContent subject{timeline.state(), timeline.marks().now(),     timeline.budget(),
                       timeline.caret(), timeline.scene().highlight, timeline.search()};
  subject.view.range = {timeline.view().time_at(0), timeline.view().time_at(timeline.view().width())};
  error.clear();
  job_start_ = now();
  const auto run = [capture = document_->capture, subject, work = std::move(work)](const OnProgress& on_progress) {
    return work(*capture, subject, on_progress);
  };
  printing_ = std::make_unique<Job<Result<Printed>>>(run, wake_);
}

void Workspace::accept_export() {
  if (!export_form.obstacle(*document_).empty()) return;
  export_form.is_open = false;
  const std::string ending = std::string(".") + export_form.format->name;
  const bool is_taken = !check_not_input(stem() + ending, document_->inputs()).ok();
  chooser_.emplace(FileChooser::Purpose::exporting, stem() +
                                                        (export_form.part != ExportForm::Part::whole ? "-part"
                                                         : is_taken                                  ? "-copy"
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

}  // namespace kymo::viewer
