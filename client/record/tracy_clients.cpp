#include "client/record/tracy_clients.hpp"

#include <fmt/core.h>
#include <sys/socket.h>

#include "client/capture/model/text.hpp"
#include "client/record/launch/preload.hpp"
#include "server/observe/sources/procfs.hpp"

namespace kymo::record {

Status TracyClients::expect_address(const Target& target, const std::string& given) {
  tracy::Bridge::Plan plan{printable(given)};
  const bool has_port = given.find(':') != std::string::npos && !given.ends_with(']');
  const std::string address = has_port ? given : fmt::format("{}:{}", given, tracy::kUsualPort);
  if (!parse_host_and_port(address, plan.address) || plan.address.port == 0)
    return Error{fmt::format("'{}' is not an address of the form HOST:PORT", plan.title)};
  plan.system = {true, target.has_system, target.observe_options.wall};
  due_.push_back(std::move(plan));
  return {};
}

std::vector<std::string> TracyClients::prepare_launch(const Target& target) {
  const std::string own_port = variable_of(target, "TRACY_PORT");
  std::string_view digits = own_port;
  port_ = static_cast<uint16_t>(sources::take_number(digits));
  const std::string file = file_of_program(target);
  is_in_file_ = !file.empty() && has_constant(file.c_str(), {tracy::kClientThreadName, "libTracyClient.so"});
  if (is_in_file_ && port_ == 0) port_ = tracy::find_free_port();
  if (!is_in_file_ || port_ == 0) return {};
  // Kymo observes the program from outside, so the client's own samples and context switches would only cost time.
  std::vector<std::string> variables{fmt::format("TRACY_PORT={}", port_)};
  for (const std::string name : {"TRACY_NO_EXIT", "TRACY_ONLY_LOCALHOST", "TRACY_NO_SYS_TRACE"}) {
    if (variable_of(target, name).empty()) variables.push_back(name + "=1");
  }
  return variables;
}

void TracyClients::note_launch(int pid) {
  if (is_in_file_) expect_process(pid, false);
}

void TracyClients::note_thread(int pid, std::string_view name) {
  if (name == tracy::kClientThreadName) expect_process(pid, true);
}

void TracyClients::expect_process(int pid, bool has_started) {
  const std::lock_guard lock(mutex_);
  if (!processes_.emplace(pid, process_start(pid)).second) return;
  due_.push_back({fmt::format("process {}", pid), {}, {.is_wanted = false}, pid, port_, has_started, clock_});
}

Network::Bridges TracyClients::start_bridges() {
  const std::lock_guard lock(mutex_);
  Network::Bridges sockets;
  std::erase_if(due_, [&](const tracy::Bridge::Plan& plan) {
    int ends[2] = {-1, -1};
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0) return false;
    bridges_.emplace_back(plan, File(ends[0], "a socket"));
    sockets.emplace_back(ends[1], plan.address.port != 0 ? plan.title : "");
    return true;
  });
  return sockets;
}

}  // namespace kymo::record
