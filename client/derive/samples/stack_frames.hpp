// Turns the addresses of observed stacks into the sites of named frames.
#pragma once

#include "client/derive/samples/symbol_table.hpp"
#include "client/symbols/native/address_space.hpp"

namespace kymo::derive {

/// The site of a frame's function, and the site of its line and address.
struct SampledFrame {
  uint32_t function = 0;
  uint32_t position = 0;
};

/// The outermost frame comes first.
using SampledStack = std::vector<SampledFrame>;

class StackFrames {
 public:
  StackFrames(TrackWriter& writer, SymbolTable& symbols) : writer_(writer), symbols_(symbols) {}

  /// Follows mappings and the names of the kernel's functions. Must be given all observations.
  void take(const Observation& observation);

  /// The frames of the program's own code. Empty for a stack that is all the kernel's.
  SampledStack user_stack_of(const Observation& observation);
  void add_kernel_frames(const Observation& observation, SampledStack& stack);

  /// A frame that is no code, such as kUnsampledName.
  SampledFrame frame_named(std::string_view name);
  /// Number 0 is kernel code without a name.
  SampledFrame kernel_frame(uint32_t number);

 private:
  uint32_t function_site(const SiteRecord& record);
  const SampledStack& frames_at(const Mapping* mapping, uint64_t address);

  TrackWriter& writer_;
  SymbolTable& symbols_;
  AddressSpaces spaces_;
  std::map<std::string, uint32_t> functions_;
  std::map<std::shared_ptr<const std::string>, uint32_t> jit_sites_;
  std::unordered_map<uint32_t, uint32_t> kernel_sites_;  // by the function's number
  std::map<std::pair<const std::string*, uint64_t>, SampledStack> frames_by_address_;
  SampledStack single_;
};

}  // namespace kymo::derive
