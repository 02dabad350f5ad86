#include "client/record/ssh/relay.hpp"

#include <fcntl.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include <csignal>

#include "client/record/ssh/capture_tail.hpp"
#include "client/record/ssh/program_stdio.hpp"

namespace kymo::record {
namespace {

/// Blocks the signals that ask to stop, and those that would end the relay for a failed write.
File open_stop_signals() {
  sigset_t signals;
  sigemptyset(&signals);
  for (const int signal : {SIGINT, SIGTERM, SIGHUP}) sigaddset(&signals, signal);
  File file(signalfd(-1, &signals, SFD_CLOEXEC | SFD_NONBLOCK), "the signals");
  for (const int signal : {SIGPIPE, SIGXFSZ}) sigaddset(&signals, signal);
  sigprocmask(SIG_BLOCK, &signals, nullptr);
  return file;
}

/// Moves the conversation away from the standard files, so that nothing else can write into it.
RelayLink take_standard_files() {
  RelayLink link(RelayLink::Side::far, copy_of_standard_file(STDIN_FILENO), copy_of_standard_file(STDOUT_FILENO));
  const File nothing(open("/dev/null", O_RDWR | O_CLOEXEC), "/dev/null");
  for (const int number : {STDIN_FILENO, STDOUT_FILENO}) dup2(nothing.descriptor(), number);
  return link;
}

class Relay {
 public:
  explicit Relay(const MakeSessionOptions& make_options) : make_options_(make_options) {}

  void run() {
    constexpr Nanos kTick = 50 * kMillisecond;
    // The group stands for a terminal's foreground job: it has the launched program and that program's descendants.
    setpgid(0, 0);
    for (PollSet set;;) {
      wakeup_.clear();
      link_.receive();
      const Nanos received_at = now();
      while (const std::optional<Chunk> chunk = link_.next()) take(*chunk, received_at);
      // The near side gives up first, and so is the one to say why.
      if (link_.fault() != RelayLink::Fault::none || link_.silence() > 2 * patience_) return hang_up();
      take_own_signals();
      stdio_.pump();
      if (session_ != nullptr) report();
      link_.flush();
      link_.watch(set);
      stdio_.watch(set);
      set.add(wakeup_.file(), POLLIN);
      set.add(signals_, POLLIN);
      set.wait(tail_ && tail_->has_more() && link_.count_unsent() == 0 ? 0 : kTick);
    }
  }

 private:
  [[nodiscard]] Program* program() const { return session_ != nullptr ? session_->program() : nullptr; }

  void take(const Chunk& chunk, Nanos received_at) {
    ByteReader in(chunk.body);
    const std::optional<RelayMessage> message = message_of(chunk);
    if (!message && chunk.header.kind == ChunkKind::clock_query) answer(ClockQuery::read(in), received_at);
    if (!message) return;
    switch (*message) {
      case RelayMessage::data:
      case RelayMessage::taken:
      case RelayMessage::refused: stdio_.take(*message, in); break;
      case RelayMessage::list:
        link_.send(RelayMessage::programs,
                   [&](Buffer& body) { HostPrograms::of_this_machine(in.get_uint() != 0).write(body); });
        break;
      case RelayMessage::record:
        if (session_ != nullptr) break;
        if (const Status status = start(in); !status.ok()) end(status.error().message);
        break;
      default:
        if (session_ != nullptr) steer(*message, in);
    }
  }

  void answer(const ClockQuery& query, Nanos received_at) {
    Buffer chunk;
    put_chunk(chunk, ChunkKind::clock_answer, [&](Buffer& body) {
      ClockAnswer{query.sent, query.holds_history, received_at, now()}.write(body);
    });
    link_.send_chunk(chunk.written());
    link_.flush();
  }

  Status start(ByteReader& in) {
    const RecordRequest request = RecordRequest::read(in);
    if (!in.ok() || request.target.empty()) return Error{"it cannot read the request"};
    patience_ = std::clamp(request.patience, kSecond, kLatestTime);
    // The file has no name, so it cannot outlast this process.
    Result<File> spool = File::create_spool();
    if (!spool.ok()) return spool.error();
    Target target = request.target;
    if (!request.outputs.terminal_type.empty())
      target.variables.insert(target.variables.begin(), "TERM=" + request.outputs.terminal_type);
    ProgramStdio files;
    if (Status status = target.command.empty() ? Status() : files.connect(request.outputs, stdio_); !status.ok())
      return status;
    auto session =
        Session::start(target, std::move(*spool), make_options_(target, request.is_live, [this] { wakeup_.wake(); }));
    if (!session.ok()) return session.error();
    session_ = std::move(*session);
    tail_.emplace(*session_, request.is_live);
    link_.send(RelayMessage::started, [&](Buffer& body) {
      body.put_uint(program() != nullptr ? static_cast<uint64_t>(program()->pid()) : 0);
    });
    return {};
  }

  void steer(RelayMessage message, ByteReader& in) {
    if (message == RelayMessage::stop) session_->note_stop();
    if (message == RelayMessage::finish) session_->finish();
    if (message == RelayMessage::signal && program() != nullptr) {
      const auto signal = static_cast<int>(in.get_uint32(NSIG - 1));
      was_signalled_ = true;
      in.get_uint() != 0 ? static_cast<void>(kill(0, signal)) : program()->send(signal);
    }
    if (message == RelayMessage::parameter) {
      const uint32_t pid = in.get_uint32();
      const Nanos unix_start = in.get_int();
      const ParameterRecord parameter = ParameterRecord::read(in);
      const std::shared_ptr<const Snapshot> snapshot = session_->capture()->snapshot();
      for (const Stream& stream : snapshot->streams) {
        if (in.ok() && stream.pid == pid && stream.unix_start == unix_start)
          session_->set_parameter(stream, parameter.name, parameter.value);
      }
    }
  }

  /// A signal from someone on this machine ends the recording and the program.
  void take_own_signals() {
    for (signalfd_siginfo signal{}; read(signals_.descriptor(), &signal, sizeof signal) == sizeof signal;) {
      if (signal.ssi_pid == static_cast<uint32_t>(getpid())) continue;
      if (session_ == nullptr) _exit(1);
      session_->finish();
      if (program() != nullptr) program()->send(static_cast<int>(signal.ssi_signo));
    }
  }

  void report() {
    if (program() != nullptr) report_exit();
    if (!tail_) return;
    const Status status = tail_->send_more(link_);
    const SessionState state = session_->state();
    for (; warnings_ < state.warnings.size(); ++warnings_)
      link_.send(RelayMessage::warning, [&](Buffer& body) { body.put_text(state.warnings[warnings_]); });
    if (std::vector<std::string> survivors = session_->survivors(); survivors != survivors_) {
      survivors_ = std::move(survivors);
      link_.send(RelayMessage::survivors, [&](Buffer& body) { put_texts(body, survivors_); });
    }
    if (!status.ok()) session_->finish();
    if (!status.ok() || tail_->is_done()) end(status.ok() ? state.error : status.error().message);
  }

  void report_exit() {
    const std::optional<ProgramExit> exit = has_reported_exit_ ? std::nullopt : program()->exit();
    if (!exit) return;
    if (exited_at_ == kEndOfTime) {
      exited_at_ = now();
      stdio_.mark();
      stdio_.pump();
    }
    if (!stdio_.has_passed_mark() && !(was_signalled_ && now() - exited_at_ > kLongestLastOutput)) return;
    has_reported_exit_ = true;
    link_.send(RelayMessage::exited, [&](Buffer& body) {
      for (const int number : {exit->code, exit->signal}) body.put_uint(static_cast<uint64_t>(number));
    });
  }

  void end(const std::string& error) {
    tail_.reset();
    link_.send(RelayMessage::ended, [&](Buffer& body) { body.put_text(error); });
  }

  /// A program that has been asked to end gets a moment for that, in which its output is thrown away.
  void hang_up() {
    constexpr Nanos kTimeToEnd = 3 * kSecond;
    if (program() == nullptr) return;
    const Nanos deadline = now() + (was_signalled_ ? kTimeToEnd : 0);
    for (PollSet nothing; !program()->exit() && now() < deadline; nothing.wait(10 * kMillisecond)) stdio_.pump();
    if (program()->exit()) return;
    for (const int signal : {SIGHUP, SIGCONT}) {
      kill(0, signal);
      if (getpgid(program()->pid()) != getpgrp()) program()->send(signal);
    }
  }

  const MakeSessionOptions& make_options_;
  File signals_ = open_stop_signals();
  RelayLink link_ = take_standard_files();
  StdioForwarder stdio_{link_};
  LoopWakeup wakeup_;
  Nanos patience_ = 30 * kSecond;
  std::unique_ptr<Session> session_;
  std::optional<CaptureTail> tail_;  // until `ended` has been sent
  size_t warnings_ = 0;              // that have been sent
  std::vector<std::string> survivors_;
  Nanos exited_at_ = kEndOfTime;
  bool has_reported_exit_ = false;
  bool was_signalled_ = false;
};

}  // namespace

void serve_as_relay(const MakeSessionOptions& make_options) {
  Relay(make_options).run();
}

}  // namespace kymo::record
