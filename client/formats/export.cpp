#include "client/formats/export.hpp"

#include <fcntl.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>

#include "client/capture/model/process_labels.hpp"
#include "client/formats/html/writer.hpp"
#include "client/formats/kymo/writer.hpp"
#include "client/formats/parquet/writer.hpp"
#include "client/formats/walk/event_exporters.hpp"
#include "client/formats/walk/stack_exporters.hpp"

namespace kymo::formats {
namespace {

/// The permissions of the file that is replaced, or else those of a new file. The umask is read from /proc, since
/// setting it in order to learn it would disturb other threads.
mode_t usual_mode(const std::string& path) {
  if (struct stat old{}; stat(path.c_str(), &old) == 0) return old.st_mode & ACCESSPERMS;
  constexpr std::string_view kKey = "\nUmask:";
  char status[256] = {};
  const File file(open("/proc/self/status", O_RDONLY | O_CLOEXEC), "");
  const size_t position = read(file.descriptor(), status, sizeof status - 1) > 0 ? std::string_view(status).find(kKey)
                                                                                 : std::string_view::npos;
  if (position == std::string_view::npos) return S_IRUSR | S_IWUSR;
  return DEFFILEMODE & ~static_cast<mode_t>(std::strtoul(status + position + kKey.size(), nullptr, 8));
}

Status write_all(const File& file, const std::function<Status(Output&)>& write) {
  Output output(file);
  const Status status = write(output);
  return status.ok() ? output.flush() : status;
}

Status write_standard_output(OutputNeeds needs, const std::function<Status(Output&)>& write) {
  if (needs.is_binary && isatty(STDOUT_FILENO) != 0)
    return Error{"that format is binary, and standard output is a terminal; name a file, or use a pipe"};
  const File stream(fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0), "the output");
  return write_all(stream, write);
}

}  // namespace

std::span<const ExportFormat> export_formats() {
  static const ExportFormat formats[] = {
      {"html", "HTML", "One self-contained report, to read or to attach to a bug", export_html},
      {"json", "Trace Event JSON", "Events, for Perfetto and chrome://tracing", export_trace_events},
      {"pftrace",
       "Perfetto",
       "Events and samples, in Perfetto's own compact format",
       export_perfetto,
       {.is_binary = true}},
      {"csv", "CSV", "A row for each event, for spreadsheets and SQL", export_csv},
      {"txt", "Text", "Events in aligned columns, to read or to search", export_text},
      {"xml", "XML", "Events, with a schema", export_xml},
      {"btf", "BTF", "Best Trace Format, for timing tools and Trace Compass", export_btf},
      {"mf4", "MDF 4", "ASAM measurement data, for CANape and asammdf", export_mdf, {.is_binary = true}},
      {"parquet", "Parquet", "A row for each zone, for DuckDB and Spark", export_parquet, {.is_binary = true}},
      {"folded", "Folded stacks", "A line for each call path, for flame graph tools", export_folded},
      {"pprof", "pprof", "Call paths, for pprof and continuous profilers", export_pprof, {.is_binary = true}},
      {"kymo", "Kymo", "A smaller capture, of a range or of some threads", export_capture, kCaptureNeeds},
  };
  return formats;
}

const ExportFormat* format_named(std::string_view name) {
  for (const ExportFormat& format : export_formats()) {
    if (strcasecmp(std::string(name).c_str(), format.name) == 0) return &format;
  }
  return nullptr;
}

const ExportFormat* format_of_path(std::string_view path) {
  const size_t dot = path.rfind('.');
  return dot != std::string_view::npos ? format_named(path.substr(dot + 1)) : nullptr;
}

Status check_not_input(const std::string& path, const std::vector<std::string>& inputs) {
  const auto stat_file = [](const std::string& name, int stream, struct stat& status) {
    return (name == kStandardStream ? fstat(stream, &status) : stat(name.c_str(), &status)) == 0 &&
           S_ISREG(status.st_mode);
  };
  struct stat output {};
  if (!stat_file(path, STDOUT_FILENO, output)) return {};
  for (const std::string& name : inputs) {
    if (struct stat input{};
        stat_file(name, STDIN_FILENO, input) && input.st_dev == output.st_dev && input.st_ino == output.st_ino) {
      return Error{"cannot write " + (path == kStandardStream ? "the output" : path) +
                   ": it is the file that is being read; choose another name"};
    }
  }
  return {};
}

Status write_output(const std::string& path, OutputNeeds needs, const std::function<Status(Output&)>& write) {
  if (path == kStandardStream) return write_standard_output(needs, write);
  Result<AtomicFile> atomic_file = AtomicFile::create(path);
  if (!atomic_file.ok()) return atomic_file.error();
  if (Status status = write_all(atomic_file->file(), write); !status.ok()) return status;
  if (!needs.is_private) fchmod(atomic_file->file().descriptor(), usual_mode(path));
  const Status status = atomic_file->file().sync();
  return status.ok() ? atomic_file->commit() : status;
}

Status export_to(const std::string& path, const ExportFormat& format, const ExportRequest& request) {
  if (Status status = check_not_input(path, request.inputs); !status.ok()) return status;
  ExportRequest job = request;
  job.run.scope.idle_label = kNoLabel;
  if (!format.needs.is_private && !job.has_command_lines) job.run.snapshot = without_command_lines(*job.run.snapshot);
  return write_output(path, format.needs, [&](Output& output) {
    const Status status = format.write(job, output);
    return status.ok() && !request.on_progress(1) ? cancelled() : status;
  });
}

}  // namespace kymo::formats
