#include "client/record/ssh/ssh_process.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>
#include <wordexp.h>

#include <csignal>

#include "client/capture/model/text.hpp"
#include "common/base/time_text.hpp"

namespace kymo::record {
namespace {

std::string setting_or(const char* variable, const char* usual) {
  const char* value = secure_getenv(variable);
  return value != nullptr && *value != '\0' ? value : usual;
}

std::string far_kymo() {
  return setting_or("KYMO_REMOTE_COMMAND", "kymo");
}

Result<std::vector<std::string>> ssh_command(const std::string& host, Nanos patience) {
  if (host.empty() || host[0] == '-' || printable(host) != host || host.find(' ') != std::string::npos)
    return Error{fmt::format("'{}' is not a host for ssh, such as box or me@box", printable(host))};
  wordexp_t expanded{};
  if (wordexp(setting_or("KYMO_SSH", "ssh").c_str(), &expanded, WRDE_NOCMD) != 0)
    return Error{"KYMO_SSH is not a simple command, such as \"ssh -p 2222\""};
  std::vector<std::string> words(expanded.we_wordv, expanded.we_wordv + expanded.we_wordc);
  wordfree(&expanded);
  if (words.empty()) words.emplace_back("ssh");
  // A connection that is shared already is used. A new master would live on with this process's blocked signals.
  words.insert(words.end(),
               {"-T", "-oRemoteCommand=none", "-oControlMaster=no",
                fmt::format("-oConnectTimeout={}", patience / kSecond), "--", host, far_kymo() + " relay"});
  return words;
}

/// From the background, a question on the terminal would stop this whole job.
bool is_in_background() {
  const File terminal(open("/dev/tty", O_RDONLY | O_CLOEXEC | O_NONBLOCK), "the terminal");
  return terminal.is_open() && tcgetpgrp(terminal.descriptor()) != getpgrp();
}

Result<int> spawn_ssh(std::vector<std::string>& words, const std::array<File, 3>& streams) {
  std::vector<char*> arguments;
  arguments.reserve(words.size() + 1);
  for (std::string& word : words) arguments.push_back(word.data());
  arguments.push_back(nullptr);
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  for (size_t number = 0; number < streams.size(); ++number)
    posix_spawn_file_actions_adddup2(&actions, streams[number].descriptor(), static_cast<int>(number));
  // These reach the whole job, and the connection must outlast them. Ignoring them would not do, since ssh has a
  // handler of its own while it uses a shared connection.
  sigset_t signals;
  sigemptyset(&signals);
  for (const int signal : {SIGINT, SIGTERM, SIGHUP}) sigaddset(&signals, signal);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setsigmask(&attributes, &signals);
  posix_spawnattr_setflags(&attributes,
                           static_cast<short>(POSIX_SPAWN_SETSIGMASK | (is_in_background() ? POSIX_SPAWN_SETSID : 0)));
  pid_t pid = 0;
  const int error = posix_spawnp(&pid, arguments[0], &actions, &attributes, arguments.data(), environ);
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  if (error == 0) return pid;
  const std::string what = "cannot run " + printable(words[0]);
  if (error != ENOENT) return system_error(what, error);
  return Error{what + ": it is not installed; install OpenSSH's client, or name another in KYMO_SSH"};
}

std::string_view without_final(std::string_view text, const char* letters) {
  return text.substr(0, text.find_last_not_of(letters) + 1);
}

/// The last line that is not empty, fit to go into a message.
std::string last_words_of(std::string_view text) {
  constexpr size_t kLongest = 300;
  text = without_final(text, " .\r\n");
  text.remove_prefix(text.rfind('\n') + 1);
  if (text.starts_with("ssh: ")) text.remove_prefix(std::string_view("ssh: ").size());
  return printable(text.substr(0, kLongest));
}

}  // namespace

Result<std::unique_ptr<SshProcess>> SshProcess::start(const std::string& host) {
  constexpr Nanos kLeastPatience = 2 * kSecond;
  constexpr Nanos kMostPatience = 24 * kSecond * 3600;
  const Nanos patience = parse_time(setting_or("KYMO_SSH_TIMEOUT", "30s")).value_or(0);
  if (patience < kLeastPatience || patience > kMostPatience)
    return Error{"KYMO_SSH_TIMEOUT is not a time from 2s to a day, such as 90s"};
  Result<std::vector<std::string>> words = ssh_command(host, patience);
  if (!words.ok()) return words.error();

  std::array<File, 3> own;
  std::array<File, 3> theirs;
  for (size_t number = 0; number < own.size(); ++number) {
    int ends[2] = {-1, -1};
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0) return system_error("cannot run ssh", errno);
    own[number] = File(ends[0], "ssh");
    theirs[number] = File(ends[1], "ssh");
  }
  const Result<int> pid = spawn_ssh(*words, theirs);
  if (!pid.ok()) return pid.error();
  RelayLink link(RelayLink::Side::near, std::move(own[STDOUT_FILENO]), std::move(own[STDIN_FILENO]));
  return std::unique_ptr<SshProcess>(
      new SshProcess(printable(host), patience, *pid, std::move(link), std::move(own[STDERR_FILENO])));
}

SshProcess::~SshProcess() {
  constexpr Nanos kMoment = 500 * kMillisecond;
  link_.close_output();
  if (wait_for_end(link_.greeting() ? kMoment : 0)) return;
  // On this signal, ssh restores a terminal on which it is asking for a password.
  kill(pid_, SIGALRM);
  if (wait_for_end(kMoment)) return;
  kill(pid_, SIGKILL);
  waitpid(pid_, nullptr, 0);
}

bool SshProcess::wait_for_end(Nanos longest) {
  constexpr useconds_t kRetryMicroseconds = 2'000;
  for (const Nanos deadline = now() + longest; !status_; usleep(kRetryMicroseconds)) {
    int status = 0;
    if (waitpid(pid_, &status, WNOHANG) != 0)
      status_ = WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
    read_errors();
    if (status_ || now() >= deadline) break;
    // ssh ends only once it has passed on all that the relay has sent.
    link_.receive();
    while (link_.next()) continue;
  }
  return status_.has_value();
}

void SshProcess::watch(PollSet& set, bool wants_input) const {
  link_.watch(set, wants_input);
  set.add(errors_, POLLIN);
}

void SshProcess::read_errors() {
  constexpr size_t kMostKept = size_t{16} << 10U;
  std::array<char, kMostKept> bytes;
  const ssize_t count = recv(errors_.descriptor(), bytes.data(), bytes.size(), MSG_DONTWAIT);
  if (count == 0) errors_ = {};
  if (count <= 0) return;
  if (unshown_ == 0) printed_at_ = now();
  printed_.append(bytes.data(), static_cast<size_t>(count));
  printed_.erase(0, printed_.size() - std::min(printed_.size(), kMostKept));
  unshown_ = std::min(unshown_ + static_cast<size_t>(count), printed_.size());
}

void SshProcess::pump() {
  constexpr Nanos kTimeToFail = 300 * kMillisecond;
  constexpr size_t kMostShown = size_t{64} << 10U;
  read_errors();
  if (unshown_ == 0 || now() - printed_at_ < kTimeToFail || link_.fault() != RelayLink::Fault::none) return;
  std::string_view rest = std::string_view(printed_).substr(printed_.size() - std::exchange(unshown_, 0));
  while (!rest.empty() && shown_ < kMostShown) {
    const std::string_view line = rest.substr(0, rest.find('\n'));
    rest.remove_prefix(std::min(line.size() + 1, rest.size()));
    shown_ += line.size() + 1;
    std::fprintf(stderr, "%s\n", printable(without_final(line, "\r")).c_str());
  }
}

bool SshProcess::is_logged_in() const {
  const std::optional<RelayGreeting>& greeting = link_.greeting();
  return greeting && greeting->version >= kRelayVersion && greeting->stream_version <= kFormatVersion;
}

std::string SshProcess::explain_closing() {
  constexpr int kOfSsh = 255;
  constexpr int kNotFound = 127;
  const bool has_ended = wait_for_end(kSecond);
  const std::string words = last_words_of(printed_);
  const std::string reason = words.empty() ? "" : ": " + words;
  const auto says = [&](std::string_view text) { return words.find(text) != std::string::npos; };
  if (link_.greeting()) return fmt::format("the connection to {} broke{}", title_, unshown_ != 0 ? reason : "");
  if (says("'relay' is not a command"))
    return fmt::format("the kymo on {} is too old for --ssh; install this version there", title_);
  if (status_ == kNotFound || says("ommand not found")) {
    return fmt::format("{} has no `{}`; install Kymo there, or give its path there in KYMO_REMOTE_COMMAND", title_,
                       printable(far_kymo()));
  }
  if (status_ != kOfSsh) {
    return fmt::format("`{} relay` on {} ended{} without an answer{}", printable(far_kymo()), title_,
                       has_ended ? fmt::format(" with status {}", *status_) : "", reason);
  }
  if (printed_.find("Permission denied (") != std::string::npos ||
      printed_.find("Too many authentication failures") != std::string::npos)
    return fmt::format("{} refused the login{}", title_, reason);
  if (says("Host key verification failed"))
    return fmt::format("ssh does not trust the key of {0}; `ssh {0}` says why", title_);
  return fmt::format("cannot reach {}{}", title_, reason);
}

std::optional<Error> SshProcess::failure() {
  if (const std::optional<RelayGreeting>& greeting = link_.greeting(); greeting && !is_logged_in()) {
    return Error{greeting->version < kRelayVersion
                     ? fmt::format("the kymo on {} is too old for this one; install this version there", title_)
                     : fmt::format("the kymo on {} sends format version {}, and this one reads up to version {}: use a "
                                   "newer Kymo here",
                                   title_, greeting->stream_version, kFormatVersion)};
  }
  switch (link_.fault()) {
    case RelayLink::Fault::closed: return Error{explain_closing()};
    case RelayLink::Fault::damaged:
      return Error{title_ + " sent damaged data; does its login print in the background?"};
    case RelayLink::Fault::no_greeting: return Error{title_ + " printed over 1 MiB, and no kymo answered"};
    case RelayLink::Fault::not_reading: return Error{title_ + " does not read what it is sent"};
    case RelayLink::Fault::none: break;
  }
  if (!link_.greeting() || link_.silence() < patience_) return std::nullopt;
  return Error{fmt::format("the connection to {} broke: no answer for {} seconds", title_, patience_ / kSecond)};
}

}  // namespace kymo::record
