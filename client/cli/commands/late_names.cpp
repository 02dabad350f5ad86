#include "client/cli/commands/late_names.hpp"

#include "client/capture/model/text.hpp"
#include "client/cli/console.hpp"
#include "client/cli/query.hpp"
#include "client/derive/track_deriver.hpp"

namespace kymo::cli {
namespace {

void wait_for_downloads(const Session& session, const std::function<bool()>& wait) {
  // Nobody may be there to press Ctrl-C.
  constexpr Nanos kLongestStall = 10 * kSecond;
  ProgressLine progress;
  DebugDownloads::State state = session.downloads();
  for (Nanos deadline = now() + kLongestStall; !state.module.empty() && now() < deadline && wait();) {
    const DebugDownloads::State before = std::exchange(state, session.downloads());
    if (state.bytes != before.bytes || state.fetched != before.fetched) deadline = now() + kLongestStall;
    if (!state.module.empty()) progress.show("kymo: " + printable(state.progress()) + "; Ctrl-C goes on without");
  }
  progress.clear();
  for (const std::string& failure : state.failures) print_error("note: " + printable(failure));
  if (!state.module.empty()) print_error("note: gave up " + printable(state.progress()));
}

}  // namespace

std::shared_ptr<Capture> finish_names(const Session& session, const SourceOrigin& origin, const std::string& path,
                                      const std::function<bool()>& wait) {
  wait_for_downloads(session, wait);
  if (!session.has_late_names()) return session.capture();
  const auto rewrite = [&]() -> Result<std::shared_ptr<Capture>> {
    Result<std::shared_ptr<Capture>> named =
        derive::add_late_names(session.capture()->store.first_file(), session.search_paths(), show_progress("naming"));
    if (!named.ok()) return named;
    const std::shared_ptr<const Snapshot> snapshot = (*named)->snapshot();
    Modules modules(session.search_paths());
    Buffer attachments = gather_attachments(**named, *snapshot, modules, origin);
    Result<FileStamp> saved = save_capture(**named, snapshot->bytes, snapshot->annotations, path,
                                           show_progress("writing"), attachments.written());
    return saved.ok() ? open_capture(path) : saved.error();
  };
  Result<std::shared_ptr<Capture>> capture = rewrite();
  if (!capture.ok()) print_error("warning: the capture lacks the names that came late: " + capture.error().message);
  return capture.ok() ? *capture : session.capture();
}

}  // namespace kymo::cli
