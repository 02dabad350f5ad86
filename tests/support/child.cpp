// Starts, feeds and waits for the child processes of tests.
#include "tests/support/child.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/personality.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <filesystem>
#include <stdexcept>
#include <utility>

#include "tests/support/sum_rule.hpp"

namespace kymo::test {
namespace {

std::vector<char*> pointers_to(const Words& words) {
  std::vector<char*> pointers;
  for (const std::string& word : words) pointers.push_back(const_cast<char*>(word.c_str()));
  pointers.push_back(nullptr);
  return pointers;
}

Nanos nanos_of(timeval time) {
  return time.tv_sec * kSecond + time.tv_usec * kMicrosecond;
}

Words environment_with(Words variables) {
  const Words given = variables;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view name(*entry, std::string_view(*entry).find('=') + 1);
    bool is_replaced = false;
    for (const std::string& variable : given) is_replaced |= variable.starts_with(name);
    if (!is_replaced) variables.emplace_back(*entry);
  }
  return variables;
}

/// The output of a `kymo` anywhere in the command, and that of a program's own server. Some may be no captures.
Words outputs_of(const Words& command, const Words& variables) {
  constexpr std::string_view kVariable = "KYMO_OUTPUT=";
  Words paths;
  const auto kymo = std::ranges::find_if(command, [](const std::string& word) { return word.ends_with("/kymo"); });
  const auto option = std::find(kymo, command.end(), "-o");
  if (command.end() - option > 1) paths.push_back(option[1]);
  for (const Words* words : {&command, &variables}) {
    for (const std::string& word : *words) {
      if (word.starts_with(kVariable)) paths.push_back(word.substr(kVariable.size()));
    }
  }
  return paths;
}

}  // namespace

std::string built(const std::string& name) {
  return std::filesystem::read_symlink("/proc/self/exe").parent_path() / name;
}

void wait_until(const std::string& what, const std::function<bool()>& is_done, Nanos timeout) {
  for (const Nanos deadline = now() + timeout; !is_done(); usleep(2000)) {
    if (now() > deadline) throw std::runtime_error("gave up waiting for " + what);
  }
}

Child::Child(const Words& command, const Words& variables, const std::string& terminal)
    : captures_(outputs_of(command, variables)) {
  const Words environment = environment_with(variables);
  const std::vector<char*> arguments = pointers_to(command);
  const std::vector<char*> entries = pointers_to(environment);
  const std::string output = folder_ / "output";
  const std::string errors = terminal.empty() ? folder_ / "errors" : terminal;
  // A child's peak memory starts at this process's peak, so reset that to the present size.
  write_file("/proc/self/clear_refs", "5");
  // A plain fork of a large process takes long.
  int ends[2] = {-1, -1};
  if (pipe2(ends, O_CLOEXEC) != 0 || (pid_ = vfork()) < 0) throw std::runtime_error("cannot start " + command[0]);
  if (pid_ == 0) {
    setsid();
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    personality(ADDR_NO_RANDOMIZE);  // older ThreadSanitizers cannot start under newer kernels' randomization
    for (const int number : {SIGPIPE, SIGINT}) std::signal(number, SIG_DFL);
    dup2(ends[0], STDIN_FILENO);
    dup2(open(output.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0600), STDOUT_FILENO);
    dup2(open(errors.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0600), STDERR_FILENO);
    execvpe(arguments[0], arguments.data(), entries.data());
    _exit(127);
  }
  close(ends[0]);
  input_ = ends[1];
}

Child::~Child() {
  close(input_);
  if (ended_) return;
  kill(-pid_, SIGKILL);
  kill(pid_, SIGKILL);
  waitpid(pid_, nullptr, 0);
}

void Child::send_line(const std::string& text) const {
  const std::string line = text + "\n";
  if (write(input_, line.data(), line.size()) != std::ssize(line)) throw std::runtime_error("the child does not read");
}

std::string Child::read_line() {
  std::string output;
  wait_until("a line", [&] {
    const bool was_running = is_running();
    output = read_file(folder_ / "output");
    const bool has_line = output.find('\n', read_) != std::string::npos;
    if (!has_line && !was_running) throw std::runtime_error("the child has ended: " + read_file(folder_ / "errors"));
    return has_line;
  });
  std::string line = output.substr(read_, output.find('\n', read_) - read_);
  read_ += line.size() + 1;
  return line;
}

void Child::signal(int number) const {
  if (!ended_) kill(pid_, number);
}

bool Child::is_running() {
  int status = 0;
  rusage usage{};
  if (!ended_ && wait4(pid_, &status, WNOHANG, &usage) == pid_) {
    ended_ = true;
    outcome_ = {WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status), read_file(folder_ / "output"),
                read_file(folder_ / "errors"), nanos_of(usage.ru_utime) + nanos_of(usage.ru_stime),
                usage.ru_maxrss / 1024};
  }
  return !ended_;
}

bool Child::ends_within(Nanos timeout) {
  const Nanos deadline = now() + timeout;
  pollfd end{ended_ ? -1 : static_cast<int>(syscall(SYS_pidfd_open, pid_, 0)), POLLIN, 0};
  for (Nanos left = timeout; is_running() && left > 0; left = deadline - now())
    poll(&end, 1, end.fd >= 0 ? static_cast<int>(left / kMillisecond) + 1 : 2);
  close(end.fd);
  return ended_;
}

Outcome Child::wait(Nanos timeout) {
  close(input_);
  input_ = -1;
  if (!ends_within(timeout)) throw std::runtime_error("gave up waiting for the end of a child");
  for (const std::string& path : std::exchange(captures_, {})) check_sum_rule(path);
  return outcome_;
}

Outcome run(const Words& command, const Words& variables) {
  return Child(command, variables).wait();
}

std::string must_succeed(const Outcome& outcome) {
  if (outcome.status != 0)
    throw std::runtime_error("a command ended with " + std::to_string(outcome.status) + ": " + outcome.errors);
  return outcome.output;
}

Words kymo_command(Words arguments) {
  arguments.insert(arguments.begin(), built("kymo"));
  return arguments;
}

Outcome kymo(const Words& arguments, const Words& variables) {
  return run(kymo_command(arguments), variables);
}

Words launched_to(const std::string& path, const Words& program, const Words& options) {
  Words command = kymo_command({"record", "-o", path});
  command.insert(command.end(), options.begin(), options.end());
  command.emplace_back("--");
  command.insert(command.end(), program.begin(), program.end());
  return command;
}

}  // namespace kymo::test
