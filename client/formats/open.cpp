#include "client/formats/open.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>

#include "client/derive/track_deriver.hpp"
#include "client/formats/importers.hpp"
#include "client/formats/unsupported_formats.hpp"

namespace kymo::formats {
namespace {

struct Importer {
  bool (*detect)(std::string_view head);
  Status (*import)(Input& input, Builder& builder);
};

/// Tried in order, so the most reliable format detectors come first.
constexpr Importer kImporters[] = {{looks_like_perf_data, import_perf_data},
                                   {looks_like_ninja_log, import_ninja_log},
                                   {looks_like_speedscope, import_speedscope},
                                   {looks_like_firefox, import_firefox},
                                   {looks_like_perfetto, import_perfetto},
                                   {looks_like_trace_events, import_trace_events},
                                   {looks_like_csv, import_csv},
                                   {looks_like_btf, import_btf},
                                   {looks_like_pprof, import_pprof},
                                   {looks_like_counted_stacks, import_counted_stacks},
                                   {looks_like_perf_script, import_perf_script},
                                   {looks_like_folded, import_folded}};

/// The first ones go by marks that no other format has.
constexpr size_t kImportersWithMarks = 5;

constexpr size_t kHeadBytes = size_t{64} << 10U;

/// A file that is cut inside its preamble counts too, so that it is refused as a truncated capture.
bool starts_as_capture(std::string_view head) {
  const Preamble preamble;
  const std::string_view magic = as_text(preamble.magic);
  return !head.empty() && magic.starts_with(head.substr(0, magic.size()));
}

/// The input may be a pipe, as from <(...). A named pipe must have its writer already, since waiting might never end.
Result<File> open_input(const std::string& path) {
  if (path == "-") {
    if (isatty(STDIN_FILENO) != 0) return Error{"'-' means standard input, but that is a terminal"};
    return File(fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0), "standard input");
  }
  struct stat status {};
  if (stat((path + "/task.txt").c_str(), &status) == 0 && stat((path + "/info").c_str(), &status) == 0)
    return Error{"cannot read " + path +
                 ": it is uftrace's folder; convert it with `uftrace dump --chrome > trace.json`"};
  if (stat(path.c_str(), &status) != 0 || !S_ISFIFO(status.st_mode)) return File::open_for_reading(path);
  const int descriptor = open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  if (descriptor < 0) return system_error("cannot open " + path, errno);
  fcntl(descriptor, F_SETFL, 0);
  return File(descriptor, path);
}

Result<std::shared_ptr<Capture>> decompress_capture(Input& input, const std::string& name,
                                                    const std::vector<std::string>& folders,
                                                    const OnProgress& on_progress) {
  Result<File> spool = File::create_spool();
  if (!spool.ok()) return spool.error();
  uint64_t size = 0;
  for (std::string_view bytes; !(bytes = input.peek()).empty(); size += bytes.size(), input.skip(bytes.size())) {
    if (const Status status = spool->write_at(size, as_bytes(bytes)); !status.ok()) return status.error();
  }
  if (!input.status().ok()) return Error{"cannot read " + name + ": " + input.status().error().message};
  const File file(fcntl(spool->descriptor(), F_DUPFD_CLOEXEC, 0), name);
  Result<std::shared_ptr<Capture>> capture = open_with_symbols(file, folders, on_progress);
  if (capture.ok()) (*capture)->whole_file.reset();
  return capture;
}

Result<std::shared_ptr<Capture>> convert(Input& input, const std::string& name, const File& target,
                                         const std::vector<std::string>& folders, const OnProgress& on_progress) {
  const auto refuse = [&](const Error& error) {
    return error.is_cancellation ? error : Error{"cannot read " + name + ": " + error.message};
  };
  const std::string_view head = input.peek(kHeadBytes);
  if (!input.status().ok()) return refuse(input.status().error());
  if (head.empty()) return Error{name + " is not a Kymo capture: it is " + (input.is_cut() ? "cut short" : "empty")};
  const auto* importer = std::find_if(std::begin(kImporters), std::end(kImporters),
                                      [&](const Importer& each) { return each.detect(head); });
  const bool is_sure =
      importer != std::end(kImporters) && (importer->import == import_pprof || importer->import == import_csv ||
                                           importer < std::begin(kImporters) + kImportersWithMarks);
  if (const std::optional<std::string> advice = is_sure ? std::nullopt : advice_on_format(head))
    return refuse({"it is " + *advice});
  if (importer == std::end(kImporters)) {
    return Error{name +
                 " is not a Kymo capture, nor Trace Event JSON, a Perfetto trace, perf.data, perf script text, folded "
                 "stacks, DTrace's stacks, pprof, a profile of speedscope or Firefox, a .ninja_log, BTF or Kymo's CSV"};
  }

  Builder builder(input.name());
  builder.search_paths.folders = folders;
  const Status status = importer->import(input, builder);
  for (const Status* each : {&input.status(), &builder.status(), &status}) {
    if (!each->ok()) return refuse(each->error());
  }
  builder.position = {"byte", input.offset()};
  if (input.is_cut()) builder.report_cut("the compressed file is cut short, and was read as far as it goes");
  Result<std::shared_ptr<Capture>> capture = builder.finish(target.duplicate(), on_progress);
  return capture.ok() ? capture : refuse(capture.error());
}

/// An imported capture is written to `target`. A capture that only needed decompressing is not.
Result<std::shared_ptr<Capture>> read_into(const File& target, const std::string& path,
                                           const std::vector<std::string>& folders, const OnProgress& on_progress) {
  constexpr double kReadingShare = 0.5;
  Result<File> file = open_input(path);
  if (!file.ok()) return file.error();
  Input input(*file, part_of(on_progress, 0, kReadingShare));
  const OnProgress on_building = part_of(on_progress, kReadingShare, 1);
  if (starts_as_capture(input.peek(kHeadBytes))) return decompress_capture(input, file->name(), folders, on_building);
  return convert(input, file->name(), target, folders, on_building);
}

}  // namespace

bool is_capture_file(const std::string& path) {
  // Opening a pipe, even for a moment, would disturb its writer.
  struct stat status {};
  if (path == "-" || stat(path.c_str(), &status) != 0 || !S_ISREG(status.st_mode)) return false;
  Result<File> file = File::open_for_reading(path);
  std::vector<uint8_t> head(std::min<uint64_t>(static_cast<uint64_t>(status.st_size), sizeof(Preamble)));
  return file.ok() && file->read_at(0, head) && starts_as_capture(as_text(head));
}

Result<std::shared_ptr<Capture>> open_any(const std::string& path, const std::vector<std::string>& symbol_folders,
                                          const OnProgress& on_progress) {
  if (is_capture_file(path)) return open_with_symbols(path, symbol_folders, on_progress);
  if (const Status status = check_symbol_folders(symbol_folders); !status.ok()) return status.error();
  Result<File> spool = File::create_spool();
  return spool.ok() ? read_into(*spool, path, symbol_folders, on_progress) : spool.error();
}

Result<std::shared_ptr<Capture>> import_file(const std::string& in_path, const std::string& out_path,
                                             const OnProgress& on_progress) {
  Result<AtomicFile> atomic_file = AtomicFile::create(out_path);
  if (!atomic_file.ok()) return atomic_file.error();
  Result<std::shared_ptr<Capture>> capture = is_capture_file(in_path)
                                                 ? open_with_symbols(in_path, {}, on_progress)
                                                 : read_into(atomic_file->file(), in_path, {}, on_progress);
  if (!capture.ok()) return capture.error();
  if (atomic_file->file().size() == 0) {
    const std::shared_ptr<const Snapshot> snapshot = (*capture)->snapshot();
    const Result<FileStamp> saved =
        save_capture(**capture, snapshot->bytes, snapshot->annotations, out_path, on_progress);
    return saved.ok() ? capture : saved.error();
  }
  Status status = atomic_file->file().sync();
  if (status.ok()) status = atomic_file->commit();
  return status.ok() ? capture : status.error();
}

}  // namespace kymo::formats
