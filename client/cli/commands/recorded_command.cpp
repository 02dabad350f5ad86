#include "client/cli/commands/recorded_command.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <filesystem>
#include <fstream>
#include <vector>

#include "client/capture/model/text.hpp"
#include "client/capture/storage/file.hpp"

namespace kymo::cli {
namespace {

std::atomic<bool> is_stopping = false;
std::atomic<pid_t> recorder_pid = 0;

void handle_stops(void (*handler)(int)) {
  for (const int signal : {SIGINT, SIGTERM, SIGHUP}) std::signal(signal, handler);
}

std::string last_line_of(const std::string& path) {
  constexpr size_t kLongest = 300;
  std::ifstream file(path);
  std::string last;
  for (std::string line; std::getline(file, line);) {
    if (!line.empty() && !line.starts_with("kymo: ")) last = line.substr(0, kLongest);
  }
  return last.empty() ? "" : "; it last printed: " + printable(last);
}

}  // namespace

CommandRecorder::CommandRecorder() : folder_(cache_folder() + "/runs-XXXXXX") {
  if (folder_.starts_with("/runs")) folder_.insert(0, std::filesystem::temp_directory_path().string());
  if (mkdtemp(folder_.data()) == nullptr) folder_.clear();
  handle_stops([](int) {
    is_stopping = true;
    if (const pid_t pid = recorder_pid; pid != 0) kill(pid, SIGTERM);
  });
}

CommandRecorder::~CommandRecorder() {
  std::error_code ignored;
  if (!folder_.empty()) std::filesystem::remove_all(folder_, ignored);
  handle_stops(SIG_DFL);
}

Result<std::string> CommandRecorder::record(const std::string& command, Nanos deadline) {
  if (folder_.empty()) return Error{"cannot make a folder for the runs in " + cache_folder()};
  if (is_stopping || now() >= deadline) return std::string();
  const std::string capture = folder_ + "/run.kymo";
  const std::string log = folder_ + "/output";
  std::vector<std::string> words{"kymo", "record",  "-o", capture, "--duration", fmt::format("{}ns", deadline - now()),
                                 "--",   "/bin/sh", "-c", command};
  std::vector<char*> arguments;
  arguments.reserve(words.size() + 1);
  for (std::string& word : words) arguments.push_back(word.data());
  arguments.push_back(nullptr);

  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, log.c_str(), O_WRONLY | O_CREAT | O_TRUNC,
                                   S_IRUSR | S_IWUSR);
  posix_spawn_file_actions_adddup2(&actions, STDOUT_FILENO, STDERR_FILENO);
  pid_t pid = 0;
  const std::string self = std::filesystem::read_symlink("/proc/self/exe");
  const int error = posix_spawn(&pid, self.c_str(), &actions, nullptr, arguments.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) return system_error("cannot start a recording", error);
  recorder_pid = pid;
  int status = 0;
  while (waitpid(pid, &status, 0) < 0 && errno == EINTR) continue;
  recorder_pid = 0;
  if (is_stopping || now() >= deadline) return std::string();
  if (status == 0) return capture;
  return Error{fmt::format("'{}' failed with status {}{}", printable(command),
                           WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status), last_line_of(log))};
}

}  // namespace kymo::cli
