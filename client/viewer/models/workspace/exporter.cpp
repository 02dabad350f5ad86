#include "client/viewer/models/workspace/exporter.hpp"

#include "client/capture/model/text.hpp"
#include "client/formats/csv/table_writer.hpp"

namespace kymo::viewer {

void Exporter::accept_export() {
  if (!dialogs_.export_form.unavailable_reason(*host_.document()).empty()) return;
  dialogs_.close();
  const std::string ending = std::string(".") + dialogs_.export_form.format->name;
  const bool is_taken = !check_not_input(host_.path_stem() + ending, host_.document()->inputs()).ok();
  dialogs_.open<FileChooser>(FileChooser::Purpose::exporting,
                             host_.path_stem() +
                                 (dialogs_.export_form.part != ExportForm::Part::whole ? "-part"
                                  : is_taken                                           ? "-copy"
                                                                                       : "") +
                                 ending);
}

void Exporter::start_export(const std::string& path) {
  notices_.error.clear();
  const auto work = [request = dialogs_.export_form.request(*host_.document()),
                     path](const OnProgress& on_progress) mutable -> Result<Exported> {
    Exported result{printable(path)};
    request.on_progress = on_progress;
    request.on_loss = [&](const std::string& loss) { result.losses.push_back(printable(loss)); };
    if (const Status status = export_to(path, *format_of_path(path), request); !status.ok()) return status.error();
    return result;
  };
  exporting_ = std::make_unique<Job<Result<Exported>>>(work, wake_);
}

void Exporter::export_table(const Table& table, const std::string& what, bool is_tree) {
  table_csv_ = csv_of(table, {.is_tree = is_tree});
  dialogs_.open<FileChooser>(FileChooser::Purpose::table, host_.path_stem() + "-" + what + ".csv");
}

void Exporter::write_table(const std::string& path) {
  Status status = check_not_input(path, host_.document()->inputs());
  if (status.ok()) {
    status = write_output(path, {}, [&](Output& output) {
      output.write(table_csv_);
      return Status();
    });
  }
  status.ok() ? notices_.announce("Exported " + printable(path)) : notices_.fail(status.error());
}

void Exporter::finish_job() {
  if (Result<Exported>* result = exporting_ != nullptr ? exporting_->result() : nullptr) {
    if (result->ok()) notices_.announce("Exported " + (*result)->path);
    if (result->ok() && !(*result)->losses.empty()) unreported_ = **result;
    if (!result->ok() && !exporting_->is_cancelled()) notices_.fail(result->error());
    exporting_.reset();
  }
  if (unreported_ && !dialogs_.is_any_open()) dialogs_.open<Exported>(*std::exchange(unreported_, std::nullopt));
}

}  // namespace kymo::viewer
