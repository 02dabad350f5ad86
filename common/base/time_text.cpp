#include "common/base/time_text.hpp"

namespace kymo {

std::optional<Nanos> parse_time(std::string_view typed) {
  constexpr size_t kMostDigits = 24;
  __uint128_t digits = 0;
  __uint128_t divisor = 1;
  size_t count = 0;
  bool is_fraction = false;
  for (; !typed.empty() && count <= kMostDigits; typed.remove_prefix(1)) {
    if (typed[0] >= '0' && typed[0] <= '9') {
      digits = digits * 10 + static_cast<unsigned>(typed[0] - '0');
      if (is_fraction) divisor *= 10;
      ++count;
    } else if (typed[0] == '.' && !is_fraction) {
      is_fraction = true;
    } else if (typed[0] != ' ') {
      break;
    }
  }
  if (count == 0 || count > kMostDigits) return std::nullopt;
  while (typed.ends_with(' ')) typed.remove_suffix(1);
  if (typed.empty() && digits == 0) return 0;
  for (const TimeUnit& unit : kTimeUnits) {
    if (unit.name != typed) continue;
    const __uint128_t time = (digits * static_cast<uint64_t>(unit.length) + divisor / 2) / divisor;
    if (time < static_cast<uint64_t>(kEndOfTime / 2)) return static_cast<Nanos>(time);
  }
  return std::nullopt;
}

}  // namespace kymo
