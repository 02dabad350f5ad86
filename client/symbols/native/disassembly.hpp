// Disassembles x86-64 and AArch64 functions with Capstone.
#pragma once

#include "client/symbols/native/module.hpp"
#include "common/base/result.hpp"

namespace kymo::symbols {

struct Instruction {
  uint64_t address = 0;
  uint32_t size = 0;
  std::string mnemonic;
  std::string operands;
  std::string target;            // the function that the instruction calls or jumps to, unless that is its own
  std::optional<uint64_t> jump;  // the address that it jumps to, if that is in the same function
};

struct Disassembly {
  std::string function;
  std::vector<Instruction> instructions;
};

/// Disassembles the function that contains the address; x86-64 is in Intel syntax. For a very long function, or one
/// with unknown bounds, gives only a part. `name` stands for the module in error messages.
Result<Disassembly> disassemble(Module& module, std::string_view name, uint64_t address);

}  // namespace kymo::symbols
