#include "client/ingest/target.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include "client/capture/text.hpp"
#include "client/ingest/discovery.hpp"
#include "common/format.hpp"
#include "common/time.hpp"

namespace kymo {
namespace {

Endpoint endpoint_of(const RunningProgram& program, bool lossless) {
  Endpoint endpoint{fmt::format("{} (pid {})", printable(program.name), program.pid), {}, program.token, lossless};
  parse_host_and_port(program.address(), endpoint.address);
  return endpoint;
}

bool has_just_started(uint64_t start) {
  constexpr Nanos kStartUp = 2 * kSecond;
  return read_clock(CLOCK_BOOTTIME) - static_cast<Nanos>(start) * (kSecond / sysconf(_SC_CLK_TCK)) < kStartUp;
}

Result<Endpoint> find_by_pid(const Target& target) {
  constexpr useconds_t kRetryMicroseconds = 10'000;
  for (;; usleep(kRetryMicroseconds)) {
    for (const RunningProgram& program : find_programs()) {
      if (program.pid == target.pid) return endpoint_of(program, target.lossless);
    }
    const uint64_t start = process_start(target.pid);
    if (start == 0) return Error{fmt::format("there is no process {}", target.pid)};
    if (has_just_started(start)) continue;
    return Error{
        fmt::format("process {} is not listening: it has no Kymo in it, has recorded nothing yet, has "
                    "KYMO_LISTEN or KYMO_MODE off, or is another user's",
                    target.pid)};
  }
}

}  // namespace

Result<Endpoint> find_endpoint(const Target& target) {
  if (target.pid != 0) return find_by_pid(target);

  Endpoint endpoint{printable(target.address), {}, target.token, target.lossless};
  if (!parse_host_and_port(target.address, endpoint.address) || endpoint.address.port == 0) {
    return Error{fmt::format("'{}' is not an address of the form HOST:PORT", endpoint.title)};
  }
  const char* variable = secure_getenv("KYMO_TOKEN");
  if (endpoint.token.empty() && variable != nullptr) endpoint.token = variable;
  if (endpoint.token.size() > kMaxTokenBytes) return Error{fmt::format("a token has at most {} bytes", kMaxTokenBytes)};
  if (!endpoint.token.empty()) return endpoint;

  // A token from discovery goes only to the very address that its program listens on.
  const std::string_view host = endpoint.address.host.data();
  for (const RunningProgram& program : find_programs()) {
    const bool same_host = host == program.host || (host == "localhost" && program.host == "127.0.0.1");
    if (same_host && program.port == endpoint.address.port) return endpoint_of(program, target.lossless);
  }
  return endpoint;
}

}  // namespace kymo
