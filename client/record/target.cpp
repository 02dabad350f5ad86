#include "client/record/target.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include "client/capture/model/text.hpp"
#include "client/record/network/discovery.hpp"
#include "common/base/time.hpp"
#include "common/format/format.hpp"
#include "server/observe/sources/module.hpp"

namespace kymo::record {
namespace {

Endpoint endpoint_of(const RunningProgram& program, bool lossless) {
  Endpoint endpoint{
      fmt::format("{} (pid {})", printable(program.name), program.pid), {}, program.token, lossless, {}, program.pid};
  parse_host_and_port(program.address(), endpoint.address);
  return endpoint;
}

bool may_listen_soon(int pid, uint64_t start) {
  constexpr Nanos kTimeToExec = 100 * kMillisecond;
  constexpr Nanos kStartUp = 2 * kSecond;
  const Nanos since_boot = read_clock(CLOCK_BOOTTIME) - clock_offsets.boottime;
  const Nanos age = since_boot - static_cast<Nanos>(start) * (kSecond / sysconf(_SC_CLK_TCK));
  return age < kTimeToExec || (age < kStartUp && has_kymo_in_it(pid));
}

using MaybeEndpoint = std::optional<Endpoint>;

Result<MaybeEndpoint> find_by_pid(const Target& target, int pid) {
  constexpr useconds_t kRetryMicroseconds = 10'000;
  for (;; usleep(kRetryMicroseconds)) {
    for (const RunningProgram& program : find_programs()) {
      if (program.pid == pid) return MaybeEndpoint(endpoint_of(program, target.lossless));
    }
    const uint64_t start = process_start(pid);
    if (start == 0) return Error{fmt::format("there is no process {}", pid)};
    if (may_listen_soon(pid, start)) continue;
    const std::optional<int64_t> owner = sources::number_in_file(sources::Path("/proc/%d/status", pid), "Tgid:");
    if (owner.value_or(pid) != pid) return Error{fmt::format("{} is a thread; its process is {}", pid, *owner)};
    if (sources::read_task(pid, sources::living_thread_of(pid)).value_or(sources::TaskState()).resident_pages == 0)
      return Error{fmt::format("process {} has ended, or is the kernel's", pid)};
    if (!sources::may_inspect(pid))
      return Error{fmt::format("process {} is another user's, or is not dumpable; root can record it", pid)};
    return MaybeEndpoint();
  }
}

/// Recognizes one of this user's programs at the endpoint's address. A token from discovery goes only to the very
/// address that its program listens on.
Endpoint with_discovery(Endpoint endpoint) {
  const std::string_view host = endpoint.address.host.data();
  for (const RunningProgram& program : find_programs()) {
    const bool same_host = host == program.host || (host == "localhost" && program.host == "127.0.0.1");
    if (!same_host || program.port != endpoint.address.port) continue;
    if (endpoint.token.empty()) return endpoint_of(program, endpoint.lossless);
    endpoint.pid = program.pid;
  }
  return endpoint;
}

}  // namespace

bool has_constant(const char* path, std::initializer_list<std::string_view> texts) {
  bool found = false;
  constexpr uint64_t kMostBytes = uint64_t{64} << 20U;
  const sources::Image image(path);
  std::string bytes;
  image.visit_segments([&](const Elf64_Phdr& segment) {
    if (found || segment.p_type != PT_LOAD || segment.p_flags != PF_R) return;
    bytes.resize(std::min(segment.p_filesz, kMostBytes));
    found = image.read(segment.p_offset, bytes.data(), bytes.size()) &&
            std::ranges::any_of(texts, [&](std::string_view text) {
              return memmem(bytes.data(), bytes.size(), text.data(), text.size()) != nullptr;
            });
  });
  return found;
}

bool links_kymo(const char* path) {
  // A statically linked server is recognized by kClaimVariable.
  return has_constant(path, {kClaimVariable, "libkymo.so."});
}

bool has_kymo_in_it(int pid) {
  bool found = false;
  sources::visit_code(
      pid, [&](const sources::CodeRange& range) { found |= range.path.find("/libkymo.so") != std::string::npos; });
  return found || links_kymo(sources::Path("/proc/%d/exe", pid));
}

std::vector<Endpoint> find_descendant_endpoints(const Target& target, std::set<int>& known) {
  constexpr int kMostGenerations = 1000;
  std::vector<Endpoint> endpoints;
  for (const RunningProgram& program : find_programs()) {
    if (known.contains(program.pid)) continue;
    const auto is_recorded = [&](int pid) { return known.contains(pid) || std::ranges::count(target.pids, pid) != 0; };
    int ancestor = program.pid;
    for (int generation = 0; generation < kMostGenerations && ancestor != 0 && !is_recorded(ancestor); ++generation)
      ancestor = sources::read_task(ancestor).value_or(sources::TaskState()).parent;
    if (!is_recorded(ancestor)) continue;
    known.insert(program.pid);
    endpoints.emplace_back(endpoint_of(program, target.lossless)).is_optional = true;
  }
  return endpoints;
}

Result<std::vector<Endpoint>> find_pid_endpoints(const Target& target) {
  std::vector<Endpoint> endpoints;
  for (const int pid : std::set(target.pids.begin(), target.pids.end())) {
    Result<MaybeEndpoint> found = find_by_pid(target, pid);
    if (!found.ok()) return found.error();
    if (*found) endpoints.push_back(std::move(**found));
  }
  return endpoints;
}

Result<std::string> token_of(const Target& target, size_t position) {
  std::string token = target.token;
  for (const std::string& name : {fmt::format("KYMO_TOKEN_{}", position), std::string("KYMO_TOKEN")}) {
    if (const char* variable = secure_getenv(name.c_str()); token.empty() && variable != nullptr) token = variable;
  }
  if (token.size() > kMaxTokenBytes) return Error{fmt::format("a token has at most {} bytes", kMaxTokenBytes)};
  return token;
}

Result<std::vector<Endpoint>> find_address_endpoints(const Target& target) {
  std::vector<Endpoint> endpoints;
  std::set<std::string_view> seen;
  for (size_t index = 0; index < target.addresses.size(); ++index) {
    const std::string& address = target.addresses[index];
    if (!seen.insert(address).second) continue;
    Result<std::string> token = token_of(target, index + 1);
    if (!token.ok()) return token.error();
    Endpoint endpoint{printable(address), {}, *token, target.lossless};
    if (!parse_host_and_port(address, endpoint.address) || endpoint.address.port == 0)
      return Error{fmt::format("'{}' is not an address of the form HOST:PORT", endpoint.title)};
    endpoints.push_back(with_discovery(std::move(endpoint)));
    endpoints.back().observe_options = target.observe_options;
  }
  return endpoints;
}

}  // namespace kymo::record
