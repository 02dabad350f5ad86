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

Result<MaybeEndpoint> find_by_pid(const Target& target) {
  constexpr useconds_t kRetryMicroseconds = 10'000;
  for (;; usleep(kRetryMicroseconds)) {
    for (const RunningProgram& program : find_programs()) {
      if (program.pid == target.pid) return MaybeEndpoint(endpoint_of(program, target.lossless));
    }
    const uint64_t start = process_start(target.pid);
    if (start == 0) return Error{fmt::format("there is no process {}", target.pid)};
    if (may_listen_soon(target.pid, start)) continue;
    const std::optional<int64_t> owner = sources::number_in_file(sources::Path("/proc/%d/status", target.pid), "Tgid:");
    if (owner.value_or(target.pid) != target.pid)
      return Error{fmt::format("{} is a thread; its process is {}", target.pid, *owner)};
    if (sources::read_task(target.pid).value_or(sources::TaskState()).resident_pages == 0)
      return Error{fmt::format("process {} has ended, or is the kernel's", target.pid)};
    // Opening the maps file tests for permission to inspect the process.
    const int maps = open(sources::Path("/proc/%d/maps", target.pid), O_RDONLY | O_CLOEXEC);
    if (maps < 0)
      return Error{fmt::format("process {} is another user's, or is not dumpable; root can record it", target.pid)};
    close(maps);
    return MaybeEndpoint();
  }
}

}  // namespace

bool has_kymo_in_it(int pid) {
  bool found = false;
  sources::visit_code(
      pid, [&](const sources::CodeRange& range) { found |= range.path.find("/libkymo.so") != std::string::npos; });
  // A statically linked server is recognized by kClaimVariable among the executable's constants.
  constexpr uint64_t kMostBytes = uint64_t{64} << 20U;
  const sources::Image image(sources::Path("/proc/%d/exe", pid));
  std::string bytes;
  image.visit_segments([&](const Elf64_Phdr& segment) {
    if (found || segment.p_type != PT_LOAD || segment.p_flags != PF_R) return;
    bytes.resize(std::min(segment.p_filesz, kMostBytes));
    found = image.read(segment.p_offset, bytes.data(), bytes.size()) && bytes.find(kClaimVariable) != std::string::npos;
  });
  return found;
}

Result<MaybeEndpoint> find_endpoint(const Target& target) {
  if (target.pid != 0) return find_by_pid(target);

  Endpoint endpoint{printable(target.address), {}, target.token, target.lossless};
  if (!parse_host_and_port(target.address, endpoint.address) || endpoint.address.port == 0) {
    return Error{fmt::format("'{}' is not an address of the form HOST:PORT", endpoint.title)};
  }
  const char* variable = secure_getenv("KYMO_TOKEN");
  if (endpoint.token.empty() && variable != nullptr) endpoint.token = variable;
  if (endpoint.token.size() > kMaxTokenBytes) return Error{fmt::format("a token has at most {} bytes", kMaxTokenBytes)};

  // A token from discovery goes only to the very address that its program listens on.
  const std::string_view host = endpoint.address.host.data();
  for (const RunningProgram& program : find_programs()) {
    const bool same_host = host == program.host || (host == "localhost" && program.host == "127.0.0.1");
    if (!same_host || program.port != endpoint.address.port) continue;
    if (endpoint.token.empty()) return MaybeEndpoint(endpoint_of(program, target.lossless));
    endpoint.pid = program.pid;
  }
  return MaybeEndpoint(endpoint);
}

}  // namespace kymo::record
