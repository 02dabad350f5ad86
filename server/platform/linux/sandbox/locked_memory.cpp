#include "server/platform/linux/sandbox/locked_memory.hpp"

#include <sys/syscall.h>

#include "common/base/plain.hpp"
#include "server/observe/sources/procfs.hpp"
#include "server/platform/features.hpp"
#include "server/platform/linux/raw_call.hpp"

namespace kymo::server {
namespace {

struct Mapping {
  long start = 0;
  long size = 0;
  bool is_kymos = false;
};

/// Returns false where there is no /proc.
bool visit_mappings(Callback<const Mapping&> visit) {
  constexpr auto kAbsent = std::string_view::npos;
  Mapping mapping;
  bool can_be_kymos = false;
  return sources::visit_lines("/proc/self/smaps", [&](std::string_view line) {
           std::string_view first = sources::take_word(line);
           if (first == "VmFlags:") {
             mapping.is_kymos |= can_be_kymos && line.find(" dd") != kAbsent && line.find(" rr") != kAbsent;
             if (mapping.start > 0) visit(mapping);  // [vsyscall] is the kernel's
           } else if (const size_t dash = first.find('-'); dash != kAbsent && !first.ends_with(':')) {
             std::string_view end(first.data() + dash + 1, first.size() - dash - 1);
             const auto start = static_cast<long>(sources::take_number(first, 16));
             // The kernel does not lock the rings of perf events, but it does count them.
             mapping = {start, static_cast<long>(sources::take_number(end, 16)) - start,
                        line.ends_with("[perf_event]")};
             can_be_kymos = line.find('/') == kAbsent || line.find("/memfd:kymo ") != kAbsent;
           }
         }) != 0;
}

}  // namespace

long lock_programs_memory(int flags) {
  const long result = raw_call(SYS_mlockall, {flags});
  if ((flags & MCL_CURRENT) == 0 || !may_use(Feature::memory_locking) || !is_locking_limited()) return result;
  if (result == 0) {
    visit_mappings([](const Mapping& each) {
      if (each.is_kymos) raw_call(SYS_munlock, {each.start, each.size});
    });
  }
  if (result != -ENOMEM) return result;

  rlimit limit{};
  getrlimit(RLIMIT_MEMLOCK, &limit);
  rlim_t programs_bytes = 0;
  if (!visit_mappings([&](const Mapping& each) { programs_bytes += each.is_kymos ? 0 : each.size; }) ||
      programs_bytes > limit.rlim_cur)
    return result;
  if ((flags & MCL_FUTURE) != 0) raw_call(SYS_mlockall, {flags & ~MCL_CURRENT});
  // Like mlockall, this passes over what cannot be read in, such as a guard page.
  constexpr long kLockOnFault = 1;
  visit_mappings([&](const Mapping& each) {
    if (!each.is_kymos) raw_call(SYS_mlock2, {each.start, each.size, (flags & MCL_ONFAULT) != 0 ? kLockOnFault : 0});
  });
  return 0;
}

}  // namespace kymo::server
