#include "client/record/ssh/remote_recording.hpp"

#include <unistd.h>

#include <csignal>

#include "client/capture/model/text.hpp"
#include "client/record/ssh/program_stdio.hpp"

namespace kymo::record {
namespace {

/// How long the user waits for a far side that does not act on a second request to stop, or does not answer a signal.
constexpr Nanos kShortPatience = 3 * kSecond;

std::string far_text(ByteReader& in) {
  constexpr size_t kLongest = 1000;
  return printable(in.get_text().substr(0, kLongest));
}

}  // namespace

Result<std::unique_ptr<RemoteRecording>> RemoteRecording::start(const Target& target, bool is_live,
                                                                std::function<void()> on_exit) {
  Result<std::unique_ptr<SshProcess>> ssh = SshProcess::start(target.ssh_host);
  if (!ssh.ok()) return ssh.error();
  RecordRequest request{target, is_live, (*ssh)->patience(), OutputKinds::of_this_process()};
  const char* token = !target.addresses.empty() && target.token.empty() ? secure_getenv("KYMO_TOKEN") : nullptr;
  if (token != nullptr) request.target.token = token;
  return std::unique_ptr<RemoteRecording>(new RemoteRecording(std::move(*ssh), std::move(request), std::move(on_exit)));
}

RemoteRecording::RemoteRecording(std::unique_ptr<SshProcess> ssh, RecordRequest request, std::function<void()> on_exit)
    : title_(ssh->title()),
      request_(std::move(request)),
      on_exit_(std::move(on_exit)),
      ssh_(std::move(ssh)),
      link_(ssh_->link()),
      thread_([this] { run(); }) {}

RemoteRecording::~RemoteRecording() {
  {
    const std::lock_guard lock(shared_mutex_);
    quits_ = true;
  }
  wakeup_.wake();
  thread_.join();
}

std::optional<ProgramExit> RemoteRecording::exit() {
  const std::lock_guard lock(shared_mutex_);
  return published_exit_;
}

std::vector<std::string> RemoteRecording::survivors() {
  const std::lock_guard lock(shared_mutex_);
  return survivors_;
}

void RemoteRecording::post(std::function<void()> task) {
  const std::lock_guard lock(shared_mutex_);
  tasks_.push_back(std::move(task));
  wakeup_.wake();
}

void RemoteRecording::post_signal(int signal, bool is_for_group) {
  post([this, signal, is_for_group] {
    is_stopped_ = was_signalled_ = true;
    link_.send(RelayMessage::signal, [&](Buffer& body) {
      body.put_uint(static_cast<uint64_t>(signal));
      body.put_uint(is_for_group);
    });
  });
}

void RemoteRecording::set_parameter(const Stream& stream, std::string_view name, int64_t value) {
  post([this, pid = stream.pid, unix_start = stream.unix_start, name = std::string(name), value] {
    link_.send(RelayMessage::parameter, [&](Buffer& body) {
      body.put_uint(pid);
      body.put_int(unix_start);
      ParameterRecord{name, value}.write(body);
    });
  });
}

void RemoteRecording::note_stop() {
  post([this] {
    is_stopped_ = true;
    link_.send(RelayMessage::stop);
  });
}

void RemoteRecording::finish() {
  post([this] {
    is_stopped_ = true;
    link_.send(RelayMessage::finish);
  });
}

void RemoteRecording::give_up_soon() {
  post([this] { give_up_at_ = std::min(give_up_at_, now() + kShortPatience); });
}

std::deque<IngestMessage> RemoteRecording::take_messages() {
  const std::lock_guard lock(shared_mutex_);
  has_messages_.clear();
  message_bytes_ = 0;
  wakeup_.wake();
  return std::exchange(messages_, {});
}

void RemoteRecording::discard_messages() {
  {
    const std::lock_guard lock(shared_mutex_);
    discards_ = true;
  }
  take_messages();
  finish();
}

void RemoteRecording::run() {
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGPIPE);
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
  for (PollSet set; step(set);) set.wait(50 * kMillisecond);
  if (has_requested_) link_.flush();
  write_last_output();
  if (!far_exit_) far_exit_ = ProgramExit{.code = 1, .is_unknown = true};
  exited_at_ = kStartOfTime;
  was_signalled_ = true;
  is_logging_in_ = false;
  // ssh may be asking for a password, and must give the terminal back before an error is printed.
  if (!has_requested_) ssh_.reset();
  publish();
  ssh_.reset();
}

/// Returns false if this object is being destroyed.
bool RemoteRecording::run_tasks() {
  wakeup_.clear();
  std::unique_lock lock(shared_mutex_);
  const std::vector<std::function<void()>> tasks = std::exchange(tasks_, {});
  const bool goes_on = !quits_;
  lock.unlock();
  for (const auto& task : tasks) task();
  return goes_on;
}

bool RemoteRecording::step(PollSet& set) {
  constexpr size_t kEnoughBytes = size_t{512} << 10U;
  if (!run_tasks()) return false;
  if (is_stopped_ && !has_requested_) {
    end_recording("stopped before " + title_ + " had answered");
    return false;
  }
  const bool has_room = message_bytes_ < kEnoughBytes;
  if (has_room) link_.receive();
  const Nanos time = now();
  Status status;
  while (const std::optional<Chunk> chunk = status.ok() && ssh_->is_logged_in() ? link_.next() : std::nullopt)
    status = take(*chunk, time);
  if (const std::optional<Error> error = status.ok() ? failure() : Error{title_ + " " + status.error().message}) {
    end_recording(error->message + (streams_.has_streams() ? "; the capture has what came before" : ""));
    return false;
  }
  if (ssh_->is_logged_in()) send_request_if_due();
  if (has_requested_ && !has_ended_) probe_.query_if_due();
  link_.flush();
  stdio_.pump();
  link_.flush();
  ssh_->pump();
  publish();
  ssh_->watch(set, has_room);
  stdio_.watch(set);
  set.add(wakeup_.file(), POLLIN);
  // A relay that has launched nothing has no more to say.
  return !has_ended_ || far_pid_ != 0;
}

/// The clock is measured first, while both machines are idle.
void RemoteRecording::send_request_if_due() {
  if (request_at_ == kEndOfTime) {
    request_at_ = now() + kLongestHold;
    probe_.start();
  }
  if (has_requested_ || now() < request_at_) return;
  has_requested_ = true;
  link_.send(RelayMessage::record, [&](Buffer& body) { request_.write(body); });
}

Status RemoteRecording::take(const Chunk& chunk, Nanos time) {
  ByteReader in(chunk.body);
  if (const std::optional<RelayMessage> message = message_of(chunk)) return take_message(*message, in);
  if (chunk.header.kind == ChunkKind::clock_answer) {
    const ClockAnswer answer = ClockAnswer::read(in);
    // An answer that was not asked for would be stored for nothing.
    if (!probe_.awaits(answer)) return {};
    if (!answer.holds_history) request_at_ = 0;
    probe_.note_answer(answer);
  } else if (is_logging_in_) {
    return Error{"sent data before it had started"};
  }
  return has_ended_ ? Status() : streams_.take(chunk, time);
}

Status RemoteRecording::take_message(RelayMessage message, ByteReader& in) {
  constexpr size_t kMostSurvivors = 100;
  constexpr uint32_t kGreatestCode = 255;
  switch (message) {
    case RelayMessage::data:
    case RelayMessage::taken:
    case RelayMessage::refused:
      if (!stdio_.take(message, in)) in.fail();
      break;
    case RelayMessage::started:
      if (!has_requested_ || !is_logging_in_) return Error{"has started without being asked to"};
      is_logging_in_ = false;
      if (request_.target.command.empty()) break;
      far_pid_ = static_cast<int>(in.get_uint32(INT32_MAX));
      stdio_.add_source(STDIN_FILENO, copy_of_standard_file(STDIN_FILENO));
      for (const int number : {STDOUT_FILENO, STDERR_FILENO})
        stdio_.add_sink(static_cast<uint32_t>(number), copy_of_standard_file(number));
      break;
    case RelayMessage::survivors: {
      const std::lock_guard lock(shared_mutex_);
      survivors_ = get_texts(in, kMostSurvivors);
      break;
    }
    case RelayMessage::exited:
      if (far_exit_) break;
      far_exit_ = {static_cast<int>(in.get_uint32(kGreatestCode)), static_cast<int>(in.get_uint32(NSIG - 1))};
      exited_at_ = now();
      stdio_.mark();
      break;
    case RelayMessage::warning:
      if (!has_ended_) streams_.warn(title_ + ": " + far_text(in));
      break;
    case RelayMessage::ended: {
      const std::string error = far_text(in);
      end_recording(error.empty() ? "" : title_ + ": " + error);
      break;
    }
    default: break;
  }
  return in.ok() ? Status() : Error{"sent a damaged message"};
}

std::optional<Error> RemoteRecording::failure() {
  if (!has_ended_ && now() >= give_up_at_) return Error{"stopped before " + title_ + " had sent all of the recording"};
  if (was_signalled_ && link_.silence() > kShortPatience) return Error{title_ + " does not answer"};
  return ssh_->failure();
}

void RemoteRecording::end_recording(const std::string& error) {
  if (!std::exchange(has_ended_, true)) streams_.close(error, now() - link_.silence());
}

void RemoteRecording::write_last_output() {
  stdio_.mark();
  const Nanos deadline = now() + kLongestLastOutput;
  for (PollSet nothing; !stdio_.has_passed_mark() && now() < deadline; nothing.wait(kMillisecond)) stdio_.pump();
}

void RemoteRecording::publish() {
  std::unique_lock lock(shared_mutex_);
  const bool has_exited = !published_exit_ && far_exit_ &&
                          (stdio_.has_passed_mark() || (was_signalled_ && now() - exited_at_ > kLongestLastOutput));
  if (has_exited) published_exit_ = far_exit_;
  if (discards_) streams_.messages.clear();
  if (!streams_.messages.empty()) has_messages_.wake();
  for (IngestMessage& message : std::exchange(streams_.messages, {})) {
    message_bytes_ += sizeof message + message.chunks.size();
    messages_.push_back(std::move(message));
  }
  lock.unlock();
  if (has_exited) on_exit_();
}

}  // namespace kymo::record
