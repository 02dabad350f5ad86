#include "client/viewer/models/workspace/view_printer.hpp"

#include <filesystem>
#include "client/analysis/units.hpp"
#include "client/capture/model/text.hpp"

namespace kymo::viewer {
namespace {

std::string notice_for(const Printed& printed) {
  const char* caution = printed.whole_height != 0 ? "; not all tracks fit" : "";
  if (printed.files.empty())
    return printed.pages != 0 ? "Sent " + count_of(printed.pages, "page") + " to the printer" + caution : "";
  const std::string others =
      printed.files.size() > 1 ? " to " + printed.files.back().substr(printed.files.back().rfind('/') + 1) : "";
  return printable("Printed " + printed.files[0] + others + caution);
}

/// Prints through the desktop's dialog. The result has no files, and no pages if the user cancelled.
Result<Printed> print_on_paper(const DesktopPrinter& printer, Capture& capture, const PrintContent& subject,
                               const PrintOptions& print_options, const OnProgress& on_progress) {
  std::error_code ignored;
  std::string folder = std::filesystem::temp_directory_path(ignored) / "kymo-print-XXXXXX";
  if (mkdtemp(folder.data()) == nullptr) return system_error("cannot create " + folder, errno);
  Result<Printed> printed = print(capture, subject, print_options, folder + "/timeline.pdf", on_progress);
  Result<File> pdf = printed.ok() ? File::open_for_reading(printed->files[0]) : printed.error();
  std::filesystem::remove_all(folder, ignored);
  if (!pdf.ok()) return pdf.error();
  const DesktopResponse::Kind response = printer(*pdf, part_of(on_progress, 1, 1));
  if (response == DesktopResponse::Kind::unavailable)
    return Error{"the desktop has no dialog for printing; print to a PDF file, and give that to lp"};
  printed->files.clear();
  if (response == DesktopResponse::Kind::cancelled) printed->pages = 0;
  return printed;
}

}  // namespace

void ViewPrinter::open_print_form(const std::optional<std::string>& window_name) {
  dialogs_.open<PrintDialog>();
  dialogs_.print_form.printer = window_name ? desktop_printer(*window_name) : nullptr;
}

void ViewPrinter::accept_print() {
  if (!dialogs_.print_form.read().ok()) return;
  dialogs_.close();
  dialogs_.open<FileChooser>(FileChooser::Purpose::print, host_.path_stem() + dialogs_.print_form.ending);
}

void ViewPrinter::accept_printer() {
  if (!dialogs_.print_form.read().ok()) return;
  dialogs_.close();
  start_printing(
      [form = dialogs_.print_form](Capture& capture, const PrintContent& subject, const OnProgress& on_progress) {
        return print_on_paper(form.printer, capture, subject, form.print_options, on_progress);
      });
}

void ViewPrinter::print_to(const std::string& path) {
  start_printing([print_options = dialogs_.print_form.print_options, path](
                     Capture& capture, const PrintContent& subject, const OnProgress& on_progress) {
    return print(capture, subject, print_options, path, on_progress);
  });
}

void ViewPrinter::start_printing(
    std::function<Result<Printed>(Capture&, const PrintContent&, const OnProgress&)> work) {
  const Timeline& timeline = host_.document()->timeline();
  PrintContent subject{timeline.state(), timeline.marks().now(),     timeline.budget(),
                       timeline.caret(), timeline.scene().highlight, timeline.search()};
  subject.view.range = {timeline.view().time_at(0), timeline.view().time_at(timeline.view().width())};
  notices_.error.clear();
  const auto run = [capture = host_.document()->capture, subject, work = std::move(work)](
                       const OnProgress& on_progress) { return work(*capture, subject, on_progress); };
  printing_ = std::make_unique<Job<Result<Printed>>>(run, wake_);
}

void ViewPrinter::finish_job() {
  Result<Printed>* printed = printing_ != nullptr ? printing_->result() : nullptr;
  if (printed == nullptr) return;
  if (printed->ok()) notices_.announce(notice_for(**printed));
  if (!printed->ok() && !printing_->is_cancelled()) notices_.fail(printed->error());
  printing_.reset();
}

}  // namespace kymo::viewer
