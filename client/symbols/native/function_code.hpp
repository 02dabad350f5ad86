// A function's machine code, with all that is needed to show it without its module's files.
#pragma once

#include "client/symbols/native/module.hpp"
#include "common/base/buffer.hpp"
#include "common/base/result.hpp"

namespace kymo::symbols {

struct FunctionCode {
  std::string name;
  uint32_t machine = 0;  // as ELF numbers them
  uint64_t start = 0;
  std::vector<uint8_t> bytes;
  std::map<uint64_t, std::string> targets;  // the functions that it may call or jump to, by the address there
  /// From each address on: the function and those that are inlined there, with only their names, files and lines.
  std::map<uint64_t, std::vector<CodeFrame>> positions;

  [[nodiscard]] std::span<const CodeFrame> frames_at(uint64_t address) const;

  void write(Buffer& out) const;
  /// None if the bytes are damaged.
  static std::optional<FunctionCode> read(Bytes stored);
};

/// The bounds of the function that contains the address. For a very long function, or one with unknown bounds, these
/// are of a part. The module must have a binary.
ElfSymbol bounds_around(Module& module, uint64_t address);

/// Reads the code within those bounds. `name` stands for the module in error messages.
Result<FunctionCode> read_function(Module& module, std::string_view name, uint64_t address);

}  // namespace kymo::symbols
