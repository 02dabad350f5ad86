// `kymo list`: lists the user's running programs that accept a connection, here or on another machine.

#include <csignal>

#include "client/capture/model/text.hpp"
#include "client/cli/commands/commands.hpp"
#include "client/cli/console.hpp"
#include "client/cli/json.hpp"
#include "client/cli/table.hpp"
#include "client/record/ssh/host_listing.hpp"

namespace kymo::cli {
namespace {

/// ssh is deaf to the signals that ask to stop, so they must wait until it has been ended.
Result<HostPrograms> ask_host(const ListOptions& options) {
  constexpr std::array kSignals{SIGINT, SIGTERM, SIGHUP};
  sigset_t signals;
  sigset_t before;
  sigemptyset(&signals);
  for (const int signal : kSignals) sigaddset(&signals, signal);
  sigprocmask(SIG_BLOCK, &signals, &before);
  Result<HostPrograms> programs = list_programs_on(options.ssh_host, options.tokens, [&] {
    sigpending(&signals);
    return std::ranges::none_of(kSignals, [&](int signal) { return sigismember(&signals, signal) == 1; });
  });
  sigprocmask(SIG_SETMASK, &before, nullptr);
  return programs;
}

void print_listening(const std::vector<RunningProgram>& programs, bool tokens) {
  if (programs.empty())
    return print_error("none of your programs is listening; one appears here from its first event on");
  std::vector<TextRow> rows{{"name", "pid", "address"}};
  if (tokens) rows[0].emplace_back("token");
  for (const RunningProgram& program : programs) {
    rows.push_back({printable(program.name), std::to_string(program.pid), printable(program.address())});
    if (tokens) rows.back().push_back(printable(program.token));
  }
  print_table("<><<", rows);
}

void print_others(const HostPrograms& host) {
  if (host.others.empty()) return;
  std::vector<TextRow> rows{{"pid", "other process, which --pid can sample"}};
  rows.reserve(host.others.size() + 1);
  for (const HostPrograms::Process& each : host.others)
    rows.push_back({std::to_string(each.pid), printable(each.command)});
  if (!host.programs.empty()) std::fputs("\n", stdout);
  print_table("><", rows);
}

}  // namespace

int run_list(const ListOptions& options) {
  const bool is_here = options.ssh_host.empty();
  const Result<HostPrograms> host = is_here ? HostPrograms{find_programs(), {}} : ask_host(options);
  if (!host.ok()) return fail(host.error());
  if (options.json) {
    print_programs_json(*host, options.tokens, !is_here);
  } else {
    print_listening(host->programs, options.tokens);
    print_others(*host);
  }
  return 0;
}

}  // namespace kymo::cli
