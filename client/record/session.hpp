#pragma once

#include <functional>
#include <memory>

#include "client/capture/storage/capture.hpp"
#include "client/record/launch/program.hpp"
#include "client/record/session_state.hpp"
#include "client/record/target.hpp"
#include "client/symbols/native/debug_downloads.hpp"
#include "client/symbols/native/module.hpp"

namespace kymo::record {

/// One recording: it wires a target to a capture, through the network thread and the ingest thread.
class Session {
 public:
  struct Options {
    bool live = false;  // publish snapshots as data comes, and not only at the end
    /// Called on another thread after each snapshot, when the phase or the error changes, and when the program ends.
    std::function<void()> on_change = [] {};
    /// Makes the chunks with source and code, on that thread, once all data has come. May be empty.
    std::function<Buffer(Capture&, const Snapshot&, Modules&)> gather_attachments;
  };

  /// `file` must be empty. A failure to connect comes later, in the state.
  static Result<std::unique_ptr<Session>> start(const Target& target, File file, Options options);

  /// Closes every connection at once, and leaves a launched program running.
  ~Session();

  [[nodiscard]] const std::shared_ptr<Capture>& capture() const;
  [[nodiscard]] SessionState state() const;
  [[nodiscard]] const SymbolSearchPaths& search_paths() const;
  /// Of the debug files that are fetched in the background.
  [[nodiscard]] DebugDownloads::State downloads() const;
  /// Whether `add_late_names` would name more, by what has been fetched or was written late.
  [[nodiscard]] bool has_late_names() const { return state().has_missed_names || downloads().fetched != 0; }
  /// The launched program. Null unless the target was a command.
  [[nodiscard]] Program* program() const;
  /// Whether the recording has yet to start on another machine. Until then, ssh may be asking for a password.
  [[nodiscard]] bool is_logging_in() const;
  /// Once a launched program has ended: the first few of its descendants that are still being recorded, as
  /// "name (pid 12)". Not yet safe to print.
  [[nodiscard]] std::vector<std::string> survivors() const;

  /// The value of KYMO_RECORDER by which programs reach this recording. Empty unless the target has `listen`.
  [[nodiscard]] const std::string& listening_on() const;
  /// Joins the programs at the target's `addresses` too, or with `ssh_host` its `pids` there. A failure to connect
  /// comes later, in the state.
  Status add(const Target& target);
  /// Collects what one of the state's `connections` has recorded so far, and then closes it.
  void drop(uint32_t source);

  /// Asks the program of a live stream to change one of its parameters. The program records the change.
  void set_parameter(const Stream& stream, std::string_view name, int64_t value);

  /// The user wants to stop; the program may be about to die of the same key press.
  void note_stop();
  /// Collects what the servers have recorded so far, and then ends the recording.
  void finish();

 private:
  struct Parts;

  Session() = default;

  std::unique_ptr<Parts> parts_;
};

}  // namespace kymo::record
