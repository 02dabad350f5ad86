#include "tests/support/ordinary_user.hpp"

#include <sched.h>
#include <sys/ptrace.h>
#include <sys/wait.h>
#include <unistd.h>

#include <filesystem>

#include "server/sources/events.hpp"
#include "server/sources/procfs.hpp"

namespace kymo::test {

namespace fs = std::filesystem;

OrdinaryUser::OrdinaryUser(Perf perf) : perf_(perf) {
  fs::create_directory(folder / "home");
  for (const std::string& path : {folder.path(), folder / "home"}) fs::permissions(path, fs::perms::all);
  for (const fs::directory_entry& entry : fs::directory_iterator(built("../lib"))) {
    if (entry.path().filename().string().starts_with("libkymo.so"))
      fs::copy_file(entry, folder / entry.path().filename());
  }
}

std::string OrdinaryUser::program(const std::string& name) const {
  if (!fs::exists(folder / name)) fs::copy_file(built(name), folder / name);
  fs::permissions(folder / name, fs::perms::others_read | fs::perms::others_exec, fs::perm_options::add);
  return folder / name;
}

Words OrdinaryUser::command(const Words& words) const {
  constexpr const char* kRules[] = {"allow", "refuse", "kill"};
  Words all{built("kymo-confine"), kRules[static_cast<size_t>(perf_)], "env"};
  all.push_back("LD_LIBRARY_PATH=" + folder.path());
  for (const std::string name : {"XDG_RUNTIME_DIR=", "XDG_CACHE_HOME="}) all.push_back(name + (folder / "home"));
  all.insert(all.end(), words.begin(), words.end());
  return all;
}

std::string OrdinaryUser::record(const Words& arguments, const Words& variables) {
  std::string path = folder / (std::to_string(++captures_) + ".kymo");
  Words words{program("kymo"), "record", "-o", path};
  words.insert(words.end(), arguments.begin(), arguments.end());
  const Outcome outcome = run(command(words), variables);
  if (outcome.status != 0) throw std::runtime_error("kymo record failed: " + outcome.errors);
  return path;
}

bool has_perf_events() {
  const int own[] = {gettid()};
  return sources::number_in_file("/proc/sys/kernel/perf_event_paranoid", "").value_or(3) <= 2 &&
         sources::EventSet().attach(sources::event_for(Counter::cpu_clock), {own}) == 0;
}

bool has_ptrace() {
  const pid_t child = fork();
  if (child == 0) _exit(ptrace(PTRACE_TRACEME, 0, nullptr, nullptr) == 0 ? 0 : 1);
  int status = 1;
  waitpid(child, &status, 0);
  return status == 0 && sources::number_in_file("/proc/sys/kernel/yama/ptrace_scope", "").value_or(0) <= 1;
}

bool has_two_cores() {
  cpu_set_t allowed;
  return sched_getaffinity(0, sizeof allowed, &allowed) == 0 && CPU_COUNT(&allowed) >= 2;
}

}  // namespace kymo::test
