#include "server/platform/cycle_counter.hpp"

#if defined(__x86_64__)
#include <cpuid.h>
#endif

#include "common/format/rendezvous.hpp"

namespace kymo::server {

bool cycle_counter_is_trustworthy() {
#if defined(__x86_64__)
  char buffer[64];
  const std::string_view source =
      read_small_file("/sys/devices/system/clocksource/clocksource0/current_clocksource", buffer, sizeof buffer);
  if (source.starts_with("tsc")) return true;
  // The kernel falls back to these slow timers when it has caught the counter misbehaving.
  if (source.starts_with("hpet") || source.starts_with("acpi_pm")) return false;
  constexpr unsigned kPowerLeaf = 0x80000007;
  constexpr unsigned kInvariantCounter = 1U << 8U;
  unsigned unused = 0;
  unsigned features = 0;
  return __get_cpuid(kPowerLeaf, &unused, &unused, &unused, &features) != 0 && (features & kInvariantCounter) != 0;
#elif defined(__aarch64__)
  return true;
#else
  return false;
#endif
}

}  // namespace kymo::server
