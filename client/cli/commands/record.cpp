// `kymo record`: records a launched or running program to a file, and handles signals and the program's exit.

#include <fmt/core.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include <csignal>

#include "client/analysis/reports/machines.hpp"
#include "client/analysis/reports/summary.hpp"
#include "client/analysis/units.hpp"
#include "client/capture/model/text.hpp"
#include "client/cli/commands/commands.hpp"
#include "client/cli/commands/late_names.hpp"
#include "client/cli/commands/recording_file.hpp"
#include "client/cli/console.hpp"
#include "client/formats/export.hpp"
#include "client/record/session.hpp"

namespace kymo::cli {
namespace {

constexpr int kTickMs = 100;
/// After Ctrl-C, a launched program has this long to end its own stream.
constexpr Nanos kGrace = kSecond;
/// At the end of --duration, a launched program has this long between SIGTERM and SIGKILL.
constexpr Nanos kTermination = 3 * kSecond;

bool is_ignored(int signal) {
  struct sigaction action {};
  return sigaction(signal, nullptr, &action) == 0 && action.sa_handler == SIG_IGN;
}

/// Sleeps until the session's state changes, a signal asks to stop, or a tick has passed. It blocks those signals, so
/// construct it before starting any thread.
class Waiter {
 public:
  Waiter() : news_(eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)) {
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGINT);
    sigaddset(&signals, SIGTERM);
    if (!is_ignored(SIGHUP)) sigaddset(&signals, SIGHUP);
    signals_ = signalfd(-1, &signals, SFD_CLOEXEC | SFD_NONBLOCK);
    sigaddset(&signals, SIGXFSZ);  // so that a file size limit is an error like any other
    sigprocmask(SIG_BLOCK, &signals, nullptr);
  }

  void wake() const { eventfd_write(news_, 1); }

  /// The signal's number is 0 when there was none.
  [[nodiscard]] signalfd_siginfo wait(Nanos deadline) const {
    pollfd entries[] = {{news_, POLLIN, 0}, {signals_, POLLIN, 0}};
    poll(entries, 2, static_cast<int>(std::clamp<Nanos>((deadline - now()) / kMillisecond + 1, 0, kTickMs)));
    eventfd_t count = 0;
    eventfd_read(news_, &count);
    signalfd_siginfo signal{};
    return read(signals_, &signal, sizeof signal) == sizeof signal ? signal : signalfd_siginfo{};
  }

 private:
  int news_;
  int signals_ = -1;
};

std::string progress_text(const SessionState& state, Nanos elapsed) {
  if (state.streams == 0) return "kymo: waiting for the first event";
  const std::string lost = state.lost_events != 0 ? ", " + format_count(state.lost_events) + " lost" : "";
  return fmt::format("kymo: recording {:.1f} s, {} events{}, {}; Ctrl-C stops", static_cast<double>(elapsed) / kSecond,
                     format_compact(static_cast<double>(state.events)), lost,
                     format_bytes(static_cast<double>(state.bytes)));
}

class Recorder {
 public:
  Recorder(const Waiter& waiter, Session& session, RecordingFile& output)
      : waiter_(waiter), session_(session), output_(output) {}

  /// Returns when the capture is whole.
  Status record(std::optional<Nanos> duration) {
    ProgressLine progress;
    wait_for_login();
    const Nanos start = now();
    Nanos finish_at = interrupted_ ? 0 : duration ? start + *duration : kEndOfTime;
    for (;;) {
      const SessionState state = session_.state();
      // An earlier file is replaced only once there is something to put in its place.
      if (Status status = state.streams != 0 ? output_.publish() : Status(); !status.ok()) return status;
      for (; warnings_ < state.warnings.size(); ++warnings_) {
        progress.clear();
        print_error("warning: " + state.warnings[warnings_]);
      }
      if (state.phase == SessionState::Phase::over) return state.error.empty() ? Status() : Error{state.error};
      if (now() >= finish_at) {
        timed_out_ = !interrupted_ && !has_exited();
        finish_at = kEndOfTime;
        session_.finish();
      }
      announce_survivors(progress);
      if (now() - start >= kTickMs * kMillisecond) progress.show(progress_text(state, now() - start));

      const signalfd_siginfo signal = waiter_.wait(finish_at);
      if (signal.ssi_signo == 0) continue;
      session_.note_stop();
      share(signal);
      const bool program_got_it = signal.ssi_code == SI_KERNEL && session_.program() != nullptr && !has_exited();
      if (!program_got_it) pending_signal_ = static_cast<int>(signal.ssi_signo);
      finish_at = program_got_it && !interrupted_ ? std::min(finish_at, now() + kGrace) : 0;
      interrupted_ = true;
    }
  }

  /// Waits for a launched program to end, passing signals on, and returns the status to exit with.
  int wait_for_program() {
    Program* program = session_.program();
    if (program == nullptr) return 0;
    const std::shared_ptr<const Snapshot> snapshot = session_.capture()->snapshot();
    const bool is_reported =
        std::any_of(snapshot->streams.begin(), snapshot->streams.end(),
                    [&](const Stream& stream) {
                      return stream.pid == static_cast<uint32_t>(program->pid()) && stream.ending == Ending::killed;
                    }) &&
        session_.state().error.empty();
    const Nanos kill_at = timed_out_ ? now() + kTermination : kEndOfTime;
    if (timed_out_) pending_signal_ = SIGTERM;
    while (!has_exited()) {
      // A program that inherited a signal as ignored could not be stopped by it.
      if (pending_signal_ != 0) program->send(is_ignored(pending_signal_) ? SIGTERM : pending_signal_);
      if (now() >= kill_at) program->send(SIGKILL);
      const signalfd_siginfo signal = waiter_.wait(kEndOfTime);
      share(signal);
      pending_signal_ = signal.ssi_code != SI_KERNEL ? static_cast<int>(signal.ssi_signo) : 0;
    }
    const ProgramExit exit = *program->exit();
    if (timed_out_ && (exit.signal == SIGTERM || exit.signal == SIGKILL)) return 0;
    if ((exit.signal != 0 && !interrupted_ && !is_reported) || (exit.is_unknown && session_.state().error.empty()))
      print_error("the program " + exit.describe());
    return exit.status();
  }

 private:
  /// The time that ssh takes is no part of --duration, and a progress line would overwrite its questions.
  void wait_for_login() {
    constexpr Nanos kShortTick = 5 * kMillisecond;
    while (session_.is_logging_in() && !interrupted_) {
      pending_signal_ = static_cast<int>(waiter_.wait(now() + kShortTick).ssi_signo);
      interrupted_ = pending_signal_ != 0;
    }
  }

  void share(const signalfd_siginfo& signal) const {
    if (signal.ssi_code == SI_KERNEL && session_.program() != nullptr)
      session_.program()->share_terminal_signal(static_cast<int>(signal.ssi_signo));
  }

  /// Says once why the recording goes on after the launched program has ended.
  void announce_survivors(ProgressLine& progress) {
    constexpr size_t kMostNamed = 3;
    constexpr Nanos kPatience = 200 * kMillisecond;
    const std::vector<std::string> titles = has_announced_ ? std::vector<std::string>() : session_.survivors();
    if (titles.empty() || now() - (outlived_since_ = std::min(outlived_since_, now())) < kPatience) return;
    std::string list;
    for (const std::string& title : std::span(titles).first(std::min(titles.size(), kMostNamed)))
      list += (list.empty() ? "" : ", ") + printable(title);
    progress.clear();
    print_error(fmt::format("the program has ended; waiting for {}{}; Ctrl-C stops", list,
                            titles.size() > kMostNamed ? " and others" : ""));
    has_announced_ = true;
  }

  [[nodiscard]] bool has_exited() const { return session_.program() != nullptr && session_.program()->exit(); }

  const Waiter& waiter_;
  Session& session_;
  RecordingFile& output_;
  bool interrupted_ = false;
  bool timed_out_ = false;
  bool has_announced_ = false;
  size_t warnings_ = 0;  // that have been printed
  Nanos outlived_since_ = kEndOfTime;
  int pending_signal_ = 0;  // to send to the program, once its stream is safe
};

/// `printed` has the warnings that were printed while it recorded.
void report(Capture& capture, const Target& target, const std::string& path, const std::vector<std::string>& printed) {
  const std::shared_ptr<const Snapshot> snapshot = capture.snapshot();
  const Summary summary = summarize(capture, *snapshot);
  const bool has_server = std::any_of(snapshot->streams.begin(), snapshot->streams.end(), [](const Stream& stream) {
    return stream.process != kNoProcess && (stream.ending != Ending::killed || stream.events != 0);
  });
  for (const std::string& warning : summary.warnings) {
    if (std::ranges::count(printed, warning) == 0) print_error("warning: " + warning);
  }
  Reader reader(capture);
  if (const std::string note = overhead_note(reader, *snapshot); !note.empty()) print_error("note: " + note);
  if (!target.listen.empty() && snapshot->streams.empty()) {
    print_error(summary.warnings.empty() && printed.empty()
                    ? fmt::format("warning: no program called; start one with {} while this listens", kRecorderVariable)
                    : "warning: no program was recorded");
  } else if (summary.events == 0 && summary.samples == 0) {
    print_error(has_server
                    ? "warning: the program had no events in that time"
                    : "warning: the program sent no events and gave no samples: it reached no zone, and hardly ran "
                      "or could not be sampled; --wall also samples it where it waits");
  }
  if (!has_server && !target.variables.empty())
    print_error("warning: the limits on calls had no effect: they need a program compiled with -finstrument-functions");
  const auto is_pool = [](const auto& series) { return series->signal == Signal::memory; };
  if (target.traces_memory && std::none_of(snapshot->series.begin(), snapshot->series.end(), is_pool)) {
    print_error(
        "warning: --memory recorded no allocation: the program made too few, or has an allocator linked into it "
        "statically, which cannot be traced");
  }
  if (const std::string machines = machines_line(*snapshot); !machines.empty()) print_error(machines);
  if (!summary.embedded.empty()) print_error("embedded " + summary.embedded + "; --no-source leaves that out");
  print_error(fmt::format("wrote {}: {} in {}, {}", path, contents_of(summary), format_time(summary.duration),
                          format_bytes(static_cast<double>(snapshot->bytes))));
}

}  // namespace

int run_record(const RecordOptions& options) {
  if (options.output == kStandardStream) {
    print_error("record needs a file to write, not standard output; `kymo export FILE -o - --format kymo` sends it on");
    return kWrongUsage;
  }
  const Waiter waiter;
  Result<RecordingFile> output = RecordingFile::create(options.output);
  if (!output.ok()) return fail(output.error());
  const SourceOrigin origin = source_origin_of(options.target);
  auto session = Session::start(options.target, output->file().duplicate(),
                                session_options(
                                    false, [&] { waiter.wake(); }, origin));
  if (!session.ok()) return fail(session.error());
  if (const std::string& address = (*session)->listening_on(); !address.empty())
    print_error(fmt::format("listening; start programs with {}={}", kRecorderVariable, printable(address)));

  Recorder recorder(waiter, **session, *output);
  Status status = recorder.record(options.duration);
  if (status.ok()) status = output->finish();
  // The program is not kept waiting for a download or a second pass.
  std::optional<int> program_status;
  if (status.ok()) {
    if ((*session)->has_late_names() || !(*session)->downloads().module.empty())
      program_status = recorder.wait_for_program();
    const auto wait = [&] { return waiter.wait(kEndOfTime).ssi_signo == 0; };
    report(*finish_names(**session, origin, output->path(), wait), options.target, output->path(),
           (*session)->state().warnings);
    if (const std::optional<Error> diversion = output->diversion()) status = *diversion;
  } else {
    (*session)->finish();
  }
  if (!status.ok()) print_error(status.error().message);
  if (!program_status) program_status = recorder.wait_for_program();
  return status.ok() ? *program_status : kFailure;
}

}  // namespace kymo::cli
