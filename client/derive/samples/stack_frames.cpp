#include "client/derive/samples/stack_frames.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "client/capture/model/sample_frames.hpp"
#include "client/derive/samples/stack_text.hpp"
#include "client/symbols/runtimes/jit/jit_names.hpp"

namespace kymo::derive {
namespace {

size_t count_kernel_frames(std::span<const uint64_t> addresses) {
  return static_cast<size_t>(std::ranges::find_if_not(addresses, is_kernel_frame) - addresses.begin());
}

}  // namespace

void StackFrames::take(const Observation& observation) {
  if (!spaces_.take(observation)) writer_.count(Problem::too_many_mappings);
  late_names_.take(observation);
  unnamed_code_.take(observation);
  if (observation.kind == Observed::runtime_frame) take_runtime_frame(observation);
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

void StackFrames::take_runtime_frame(const Observation& observation) {
  if (observation.number <= 0 || observation.number >= kMaxRuntimeFrames || observation.addresses.size() < 2) return;
  std::array<std::string_view, 5> parts;
  std::string_view rest = observation.text;
  for (std::string_view& part : parts) {
    part = rest.substr(0, rest.find('\0'));
    rest.remove_prefix(std::min(part.size() + 1, rest.size()));
  }
  const auto [language, function, signature, file, own_module] = parts;
  const std::string module = !language.empty() ? module_of_language(language) : std::string(own_module);
  const auto first_line = static_cast<uint32_t>(observation.addresses[0]);
  const auto line = static_cast<uint32_t>(observation.addresses[1]);
  runtime_frames_[kRuntimeFrames + static_cast<uint64_t>(observation.number)] = {
      {{function_site({0, first_line, 0, function, signature, file, {}, module}),
        writer_.add_site({0, line, 0, function, {}, file, {}, module})}}};
}

uint32_t StackFrames::jit_site(const std::string& name) {
  if (is_code_of_v8(name)) return function_site({.name = name, .function = name, .module = module_of_language("V8")});
  const std::optional<CodeFrame> function = javascript_function(name);
  return function ? function_site(function_record(*function, module_of_language("JavaScript")))
                  : function_site({.name = name});
}

const StackFrames::CodeFrames& StackFrames::frames_at(const Mapping* mapping, uint64_t address) {
  const auto only = [&](uint32_t site, bool has_name = true) -> const CodeFrames& {
    return single_ = {{{site, site}}, has_name};
  };
  if (mapping == nullptr) {
    if (const auto known = runtime_frames_.find(address); known != runtime_frames_.end()) return known->second;
    if (address == 0 || address == kUnsampledAddress)
      return only(function_site({.name = address == 0 ? "[truncated]" : kUnsampledName}));
    return only(function_site({.name = "[unknown]"}), false);
  }
  if (mapping->is_jit) {
    uint32_t& site = jit_sites_[mapping->text];
    if (site == 0) site = jit_site(*mapping->text);
    return only(site);
  }
  address -= mapping->bias;
  const std::string& module = *mapping->text;
  if (!writer_.has_room_for_sites() && !frames_by_address_.contains({&module, address}))
    return only(writer_.add_site({}));
  CodeFrames& frames = frames_by_address_[{&module, address}];
  if (!frames.stack.empty()) return frames;
  for (const CodeFrame& each : symbols_.stack_at(module, address, writer_)) {
    frames.stack.push_back({function_site(function_record(each, module)),
                            writer_.add_site({0, each.line, 0, each.name, {}, each.file, {}, module, address})});
    frames.has_name = !has_no_name(each);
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
  while (addresses.size() > 1 && addresses.back() != 0 && !is_of_runtime(addresses.back()) &&
         space.find(addresses.back()) == nullptr)
    addresses = addresses.first(addresses.size() - 1);

  SampledStack stack;
  const std::string* last_module = nullptr;
  for (size_t index = addresses.size(); index-- != 0;) {
    const uint64_t address = addresses[index];
    const Mapping* mapping =
        is_of_runtime(address) ? nullptr : late_names_.find(observation, address, space.find(address));
    const CodeFrames& frames = frames_at(mapping, address);
    stack.insert(stack.end(), frames.stack.begin(), frames.stack.end());
    if (observation.kind != Observed::sample) continue;
    const std::string* module = mapping != nullptr && !mapping->is_jit ? mapping->text.get() : nullptr;
    if (module != nullptr && std::exchange(last_module, module) != module) symbols_.note_sample_in(*module, writer_);
    if (index == 0) unnamed_code_.count(module, frames.has_name);
  }
  if (stack.size() > kDeepest) {
    stack.erase(stack.begin(), stack.end() - kDeepest);
    stack[0] = frames_at(nullptr, 0).stack[0];
  }
  return stack;
}

std::string StackFrames::text_of(const Observation& observation) {
  const SampledStack stack = user_stack_of(observation);
  writer_.flush();
  const Dictionary& dictionary = writer_.dictionary();
  std::vector<CodeFrame> frames;
  for (const SampledFrame& frame : stack) {
    const Site& site = dictionary.site_of_label(writer_.label_of(frame.position));
    frames.push_back({.name = dictionary.text(site.name), .file = dictionary.text(site.file), .line = site.line});
  }
  return text_of_stack(frames);
}

void StackFrames::add_kernel_frames(const Observation& observation, SampledStack& stack) {
  for (size_t index = count_kernel_frames(observation.addresses); index-- != 0;)
    stack.push_back(kernel_frame(static_cast<uint32_t>(observation.addresses[index] - kKernelFrames)));
}

}  // namespace kymo::derive
