// Turns the addresses of observed stacks into the sites of named frames.
#pragma once

#include "client/derive/samples/late_names.hpp"
#include "client/derive/samples/symbol_table.hpp"
#include "client/derive/samples/unnamed_code.hpp"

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
  StackFrames(TrackWriter& writer, SymbolTable& symbols, LateNames& late_names)
      : writer_(writer), symbols_(symbols), late_names_(late_names) {}

  /// Follows mappings and the names of the kernel's and the runtimes' functions. Must be given all observations.
  void take(const Observation& observation);

  /// The frames of the program's own code. Empty for a stack that is all the kernel's.
  SampledStack user_stack_of(const Observation& observation);
  /// The same in words.
  std::string text_of(const Observation& observation);
  void add_kernel_frames(const Observation& observation, SampledStack& stack);

  /// A frame that is no code, such as kUnsampledName.
  SampledFrame frame_named(std::string_view name);
  /// Number 0 is kernel code without a name.
  SampledFrame kernel_frame(uint32_t number);

  /// Warns if many of the samples so far are in code without names.
  void report_unnamed_code() { unnamed_code_.report(); }

 private:
  struct CodeFrames {
    SampledStack stack;
    bool has_name = true;
  };

  void take_runtime_frame(const Observation& observation);
  uint32_t jit_site(const std::string& name);
  uint32_t function_site(const SiteRecord& record);
  const CodeFrames& frames_at(const Mapping* mapping, uint64_t address);

  TrackWriter& writer_;
  SymbolTable& symbols_;
  LateNames& late_names_;
  UnnamedCode unnamed_code_{writer_};
  AddressSpaces spaces_;
  std::map<std::string, uint32_t> functions_;
  std::map<std::shared_ptr<const std::string>, uint32_t> jit_sites_;
  std::unordered_map<uint32_t, uint32_t> kernel_sites_;  // by the function's number
  std::map<std::pair<const std::string*, uint64_t>, CodeFrames> frames_by_address_;
  std::unordered_map<uint64_t, CodeFrames> runtime_frames_;  // by the address that stacks have
  CodeFrames single_;
};

}  // namespace kymo::derive
