// Disassembles x86-64 and AArch64 functions with Capstone.
#pragma once

#include "client/symbols/native/function_code.hpp"

namespace kymo::symbols {

struct Instruction {
  uint64_t address = 0;
  uint32_t size = 0;
  std::string mnemonic;
  std::string operands;
  std::string target;            // the function that the instruction calls or jumps to, unless that is its own
  std::optional<uint64_t> jump;  // the address that it jumps to, if that is in the same function
};

/// x86-64 is in Intel syntax.
Result<std::vector<Instruction>> disassemble(const FunctionCode& code);

}  // namespace kymo::symbols
