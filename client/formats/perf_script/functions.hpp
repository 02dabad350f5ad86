// Works out which frames of `perf script` belong to one function. A symbol's name is not enough: static functions,
// overloads and functions of different modules can share it. Nor is a frame's source file, which may be that of code
// that was inlined. What identifies a function is its module and the address at which it starts.
#pragma once

#include <map>
#include <unordered_map>

#include "client/formats/builder/builder.hpp"

namespace kymo::formats {

/// A frame as perf prints it. Anything but the symbol may be missing.
struct PerfFrame {
  std::string symbol;
  std::string module;
  uint64_t address = 0;
  std::optional<uint64_t> offset;  // of the address in the symbol
  bool is_inlined = false;
  std::string file;
  uint32_t line = 0;
};

/// Collects all frames of a file first, and names them afterwards.
class PerfFunctions {
 public:
  explicit PerfFunctions(Builder& builder) : builder_(builder) {}

  /// Returns the frame's index in `names`. `process` is the same for frames that share an address space.
  uint32_t add(const PerfFrame& frame, std::string_view process, bool is_innermost);
  std::vector<Builder::Name> names();

 private:
  struct Function {
    std::string module;
    std::string file;  // the likeliest of its frames' files
    uint64_t file_offset = 0;
    std::optional<uint64_t> start;
    uint64_t last_address = 0;
    size_t process_hash = 0;  // of the process in which it has those addresses
    bool is_inlined = false;
    bool has_own_samples = false;
    std::map<std::pair<std::string, uint32_t>, uint32_t> frames;  // by file and line
  };
  using Functions = std::vector<Function>;

  [[nodiscard]] static bool is_function_of(const Function& function, const PerfFrame& frame, std::string_view module,
                                           size_t process_hash);
  /// Assigns each incompletely known function to the better known function that it fits, if there is exactly one.
  static void join_incomplete(Functions& functions);
  void name_frames(const std::string& symbol, Functions& functions, std::vector<Builder::Name>& names);

  Builder& builder_;
  std::unordered_map<std::string, Functions> symbols_;
  uint32_t frame_count_ = 1;  // index 0 stands for frames past the limit
  size_t text_bytes_ = 0;
};

}  // namespace kymo::formats
