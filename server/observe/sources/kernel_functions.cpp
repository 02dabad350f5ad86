#include "server/observe/sources/kernel_functions.hpp"

#include <linux/perf_event.h>

#include <algorithm>
#include <tuple>

#include "server/observe/sources/procfs.hpp"

namespace kymo::sources {
namespace {

std::span<const uint64_t> part_after(std::span<const uint64_t> chain, uint64_t marker) {
  const auto start = std::find(chain.begin(), chain.end(), marker);
  if (start == chain.end()) return {};
  return {start + 1, std::find_if(start + 1, chain.end(), [](uint64_t each) { return each >= PERF_CONTEXT_MAX; })};
}

}  // namespace

std::span<const uint64_t> kernel_part_of(std::span<const uint64_t> chain) {
  return part_after(chain, PERF_CONTEXT_KERNEL);
}

std::span<const uint64_t> user_part_of(std::span<const uint64_t> chain) {
  return part_after(chain, PERF_CONTEXT_USER);
}

/// A line is "ADDRESS TYPE NAME", and perhaps "[MODULE]".
void KernelFunctions::add(std::string_view line) {
  const uint64_t address = take_number(line, 16);
  const std::string_view type = take_word(line);
  const std::string_view name = take_word(line);
  const bool is_code = type == "t" || type == "T" || type == "w" || type == "W";
  // The padding before each function has a symbol too.
  if (address == 0 || !is_code || name.starts_with("__pfx_") || !names_.reserve(name_bytes_ + name.size())) return;
  std::copy(name.begin(), name.end(), names_.data() + name_bytes_);
  functions_.push({address, static_cast<uint32_t>(name_bytes_), 0, static_cast<uint16_t>(name.size()), type == "T"});
  name_bytes_ += name.size();
}

void KernelFunctions::load(const char* path) {
  if (std::exchange(is_loaded_, true)) return;
  visit_lines(path, [&](std::string_view line) { add(line); });
  // Of the names of one address, the last is used: a global one, with few underscores before it, and long.
  const auto rank = [&](const Function& function) {
    return std::tuple(function.is_global, ~name_of(function).find_first_not_of('_'), function.size, ~function.name);
  };
  std::sort(functions_.begin(), functions_.end(), [&](const Function& left, const Function& right) {
    return left.address != right.address ? left.address < right.address : rank(left) < rank(right);
  });
}

KernelFunctions::Function* KernelFunctions::find(uint64_t address) {
  // The list has no sizes, and lacks code that was loaded after it was read.
  constexpr uint64_t kLongestFunction = uint64_t{64} << 10U;
  load();
  Function* after = std::partition_point(functions_.begin(), functions_.end(),
                                         [&](const Function& each) { return each.address <= address; });
  return after != functions_.begin() && address - after[-1].address < kLongestFunction ? after - 1 : nullptr;
}

std::string_view KernelFunctions::name_at(uint64_t address) {
  const Function* function = find(address);
  return function != nullptr ? name_of(*function) : std::string_view();
}

size_t KernelFunctions::put_frames(std::span<const uint64_t> chain, std::span<uint64_t> room, Observe observe) {
  size_t count = 0;
  for (const uint64_t address : kernel_part_of(chain)) {
    // A return address is just after the call, and may be in the next function.
    Function* function = find(address - (count != 0 ? 1 : 0));
    if (function != nullptr && function->number == 0 && used_ + 1 < kMaxKernelFunctions) {
      function->number = ++used_;
      observe({.kind = Observed::kernel_function, .number = function->number, .text = name_of(*function)});
    }
    const uint64_t frame = kKernelFrames + (function != nullptr ? function->number : 0);
    const bool repeats_unknown = frame == kKernelFrames && count != 0 && room[count - 1] == frame;
    if (!repeats_unknown && count < room.size()) room[count++] = frame;
  }
  return count;
}

void KernelFunctions::repeat_names(Observe observe) const {
  for (const Function& function : functions_) {
    if (function.number != 0)
      observe({.kind = Observed::kernel_function, .number = function.number, .text = name_of(function)});
  }
}

}  // namespace kymo::sources
