// Translates the three kinds of stack samples in a Perfetto trace: those of perf events, Chromium's, and the general.
#pragma once

#include "client/formats/builder/address_names.hpp"
#include "client/formats/perfetto/clocks.hpp"
#include "client/formats/perfetto/tracks.hpp"

namespace kymo::formats::perfetto {

class Samples {
 public:
  Samples(Builder& builder, Tracks& tracks) : builder_(builder), tracks_(tracks), address_names_(builder) {}

  /// A symbolizer appends these to the trace, so they must all be given before any sample.
  void learn_symbols(const Message& module);

  void take_perf_sample(const Message& sample, Nanos time, Sequence& sequence);
  void take_stack_sample(const Message& sample, Nanos time, Sequence& sequence);
  void take_streamed(const Message& samples, Clocks& clocks, Sequence& sequence);

 private:
  std::vector<Builder::Name> names_of(const Message& frame, const Sequence& sequence);
  Builder::Stack stack_for(uint64_t iid, Sequence& sequence);
  Builder::Name function_in(const Message& line, std::string_view module);

  Builder& builder_;
  Tracks& tracks_;
  AddressNames address_names_;
  std::map<std::string, uint32_t> modules_;                                      // numbers, by build id and path
  std::map<std::pair<uint32_t, uint64_t>, std::vector<Builder::Name>> symbols_;  // by module and address
};

}  // namespace kymo::formats::perfetto
