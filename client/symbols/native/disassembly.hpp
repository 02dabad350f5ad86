#pragma once

#include "client/symbols/native/module.hpp"
#include "common/base/result.hpp"

namespace kymo::symbols {

struct Instruction {
  uint64_t address = 0;
  uint32_t size = 0;
  std::string mnemonic;
  std::string operands;
  std::string target;  // the function that it calls or jumps to, if that is another
};

struct Disassembly {
  std::string function;
  std::vector<Instruction> instructions;
};

/// The function that has the address, in Intel's syntax. Of a very long one, or without a symbol, the part near that.
Result<Disassembly> disassemble(Module& module, std::string_view name, uint64_t address);

}  // namespace kymo::symbols
