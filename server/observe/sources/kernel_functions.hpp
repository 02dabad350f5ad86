// Names the kernel's code. Its addresses would defeat the kernel's address randomization, so they never leave this
// class: a stack gets a number for each function instead.
#pragma once

#include "common/format/observation.hpp"

namespace kymo::sources {

class KernelFunctions {
 public:
  KernelFunctions() = default;
  ~KernelFunctions() { names_.release(); }
  KernelFunctions(const KernelFunctions&) = delete;
  KernelFunctions& operator=(const KernelFunctions&) = delete;

  /// Reads a list of symbols, unless that has been done. The kernel takes tens of milliseconds to write its own.
  void load(const char* path = "/proc/kallsyms");

  /// Empty if the function is unknown, as all are for a user from whom the kernel hides its addresses.
  std::string_view name_at(uint64_t address);

  /// Puts the kernel's part of a call chain into `room` as an observation has it, and returns how many frames that is.
  /// Observes each function's name before its first use.
  size_t put_frames(std::span<const uint64_t> chain, std::span<uint64_t> room, Observe observe);

  /// Observes again the names that have been used.
  void repeat_names(Observe observe) const;

 private:
  struct Function {
    uint64_t address;
    uint32_t name;    // its offset in `names_`
    uint32_t number;  // 0 until it has been used
    uint16_t size;    // of the name
    bool is_global;
  };

  void add(std::string_view line);
  Function* find(uint64_t address);
  [[nodiscard]] std::string_view name_of(const Function& function) const {
    return {names_.data() + function.name, function.size};
  }

  bool is_loaded_ = false;
  List<Function> functions_;  // by address
  Storage<char> names_;
  size_t name_bytes_ = 0;
  uint32_t used_ = 0;
};

/// The kernel's part of a call chain from perf events, innermost first, and the user's part.
std::span<const uint64_t> kernel_part_of(std::span<const uint64_t> chain);
std::span<const uint64_t> user_part_of(std::span<const uint64_t> chain);

}  // namespace kymo::sources
