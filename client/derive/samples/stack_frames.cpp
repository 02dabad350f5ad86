#include "client/derive/samples/stack_frames.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "client/capture/model/sample_frames.hpp"

namespace kymo::derive {
namespace {

size_t count_kernel_frames(std::span<const uint64_t> addresses) {
  return static_cast<size_t>(std::ranges::find_if_not(addresses, is_kernel_frame) - addresses.begin());
}

}  // namespace

void StackFrames::take(const Observation& observation) {
  if (!spaces_.take(observation)) writer_.count(Problem::too_many_mappings);
  if (observation.kind == Observed::kernel_function && observation.number > 0 &&
      observation.number < kMaxKernelFunctions)
    kernel_sites_[static_cast<uint32_t>(observation.number)] =
        function_site({.name = observation.text, .function = observation.text, .module = kKernelModule});
}

uint32_t StackFrames::function_site(const SiteRecord& record) {
  uint32_t& site = functions_[fmt::format("{}\n{}\n{}\n{}\n{}", record.name, record.function, record.file, record.line,
                                          record.module)];
  if (site == 0) site = writer_.add_site(record);
  return site;
}

const SampledStack& StackFrames::frames_at(const Mapping* mapping, uint64_t address) {
  const auto only = [&](uint32_t site) -> const SampledStack& { return single_ = {{site, site}}; };
  if (mapping == nullptr)
    return only(function_site({.name = address == 0                   ? "[truncated]"
                                       : address == kUnsampledAddress ? kUnsampledName
                                                                      : "[unknown]"}));
  if (mapping->is_jit) {
    uint32_t& site = jit_sites_[mapping->text];
    if (site == 0) site = function_site({.name = *mapping->text});
    return only(site);
  }
  address -= mapping->bias;
  const std::string& module = *mapping->text;
  if (!writer_.has_room_for_sites() && !frames_by_address_.contains({&module, address}))
    return only(writer_.add_site({}));
  SampledStack& frames = frames_by_address_[{&module, address}];
  if (!frames.empty()) return frames;
  for (const CodeFrame& each : symbols_.stack_at(module, address, writer_)) {
    frames.push_back({function_site(function_record(each, module)),
                      writer_.add_site({0, each.line, 0, each.name, {}, each.file, {}, module, address})});
  }
  return frames;
}

SampledFrame StackFrames::frame_named(std::string_view name) {
  const uint32_t site = function_site({.name = name});
  return {site, site};
}

SampledFrame StackFrames::kernel_frame(uint32_t number) {
  const auto named = kernel_sites_.find(number);
  const uint32_t site = named != kernel_sites_.end()
                            ? named->second
                            : kernel_sites_[number] = function_site({.name = kKernelName, .module = kKernelModule});
  return {site, site};
}

SampledStack StackFrames::user_stack_of(const Observation& observation) {
  constexpr size_t kDeepest = 2048;
  const AddressSpace& space = spaces_.of(observation.pid);
  std::span<const uint64_t> addresses = observation.addresses.subspan(count_kernel_frames(observation.addresses));
  // Where a function has no frame pointer, the chain continues into garbage. Drops the outer addresses that are
  // unmapped.
  while (addresses.size() > 1 && addresses.back() != 0 && space.find(addresses.back()) == nullptr)
    addresses = addresses.first(addresses.size() - 1);

  SampledStack stack;
  for (size_t index = addresses.size(); index-- != 0;) {
    const SampledStack& frames = frames_at(space.find(addresses[index]), addresses[index]);
    stack.insert(stack.end(), frames.begin(), frames.end());
  }
  if (stack.size() > kDeepest) {
    stack.erase(stack.begin(), stack.end() - kDeepest);
    stack[0] = frames_at(nullptr, 0)[0];
  }
  return stack;
}

void StackFrames::add_kernel_frames(const Observation& observation, SampledStack& stack) {
  for (size_t index = count_kernel_frames(observation.addresses); index-- != 0;)
    stack.push_back(kernel_frame(static_cast<uint32_t>(observation.addresses[index] - kKernelFrames)));
}

}  // namespace kymo::derive
