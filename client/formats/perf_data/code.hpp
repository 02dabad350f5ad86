// Follows the code that the processes of a perf.data file have mapped, and makes their samples' stacks.
#pragma once

#include <set>

#include "client/formats/perf_data/file.hpp"
#include "client/symbols/native/unwinder.hpp"
#include "server/observe/sources/kernel_functions.hpp"

namespace kymo::formats {

class PerfCode {
 public:
  struct Inode {
    uint64_t device = 0;
    uint64_t number = 0;
    uint32_t generation = 0;
  };

  PerfCode(const PerfFile& file, Builder& builder) : file_(file), builder_(builder), unwinder_(builder.search_paths) {}

  /// Passes an observation on to the builder, and follows it if it is a fork or an exec.
  void observe(const Observation& observation);
  /// Takes a PERF_RECORD_MMAP or PERF_RECORD_MMAP2.
  void take_mapping(const PerfRecord& record);
  /// The addresses for the sample's observation. They are valid until the next call.
  std::span<const uint64_t> stack_of(const PerfRecord& record, const PerfSample& sample);

 private:
  /// The module's text and its file. Where this machine lacks the file, that is empty and the build id is unknown.
  const std::pair<std::string, std::string>& module_for(std::string_view path, std::string build_id,
                                                        const Inode& inode);
  void read_jit_map(uint32_t pid, Nanos time);
  void load_kernel(std::string_view symbol, uint64_t address, std::string_view build_id);
  void add_kernel_frames(std::span<const uint64_t> addresses);
  [[nodiscard]] std::optional<Registers> registers_of(const perf_event_attr& event, const PerfSample& sample) const;

  const PerfFile& file_;
  Builder& builder_;
  Unwinder unwinder_;
  AddressSpaces spaces_;
  std::map<std::string, std::pair<std::string, std::string>> modules_;
  std::set<uint32_t> jit_pids_;
  sources::KernelFunctions kernel_;
  bool has_looked_for_kernel_ = false;
  bool has_kernel_ = false;
  uint64_t kernel_shift_ = 0;  // from the recording's addresses to those of the list of symbols
  uint64_t kernel_start_ = 0;  // in that list
  uint64_t kernel_end_ = 0;
  std::vector<uint64_t> chain_;
  std::vector<uint64_t> addresses_;
};

}  // namespace kymo::formats
