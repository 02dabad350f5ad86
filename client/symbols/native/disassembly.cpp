#include "client/symbols/native/disassembly.hpp"

#include <capstone.h>
#include <elf.h>

#include "server/observe/sources/procfs.hpp"

namespace kymo::symbols {
namespace {

/// Where a direct call or branch goes. On AArch64 that is the last operand, after a register to test.
std::optional<uint64_t> destination_of(const Instruction& instruction) {
  const std::string_view mnemonic = instruction.mnemonic;
  const bool branches = mnemonic.starts_with('j') || mnemonic.starts_with("bnd j") || mnemonic.starts_with("loop") ||
                        mnemonic == "call" || mnemonic == "b" || mnemonic == "bl" || mnemonic.starts_with("b.") ||
                        mnemonic == "cbz" || mnemonic == "cbnz" || mnemonic == "tbz" || mnemonic == "tbnz";
  std::string_view operand = instruction.operands;
  operand.remove_prefix(operand.rfind(' ') + 1);
  if (operand.starts_with('#')) operand.remove_prefix(1);
  if (!branches || !operand.starts_with("0x") || operand.ends_with(']')) return std::nullopt;
  return sources::take_number(operand, 16);
}

}  // namespace

Result<std::vector<Instruction>> disassemble(const FunctionCode& code) {
  csh engine = 0;
  if ((code.machine != EM_X86_64 && code.machine != EM_AARCH64) ||
      (code.machine == EM_X86_64 ? cs_open(CS_ARCH_X86, CS_MODE_64, &engine)
                                 : cs_open(CS_ARCH_ARM64, CS_MODE_ARM, &engine)) != CS_ERR_OK)
    return Error{"the code is neither x86-64 nor AArch64"};

  cs_option(engine, CS_OPT_SKIPDATA, CS_OPT_ON);
  cs_insn* decoded = nullptr;
  const size_t count = cs_disasm(engine, code.bytes.data(), code.bytes.size(), code.start, 0, &decoded);
  std::vector<Instruction> result;
  for (const cs_insn& each : std::span(decoded, count)) {
    Instruction& added = result.emplace_back(Instruction{each.address, each.size, each.mnemonic, each.op_str});
    const std::optional<uint64_t> destination = destination_of(added);
    if (!destination) continue;
    if (*destination - code.start >= code.bytes.size()) {
      if (const auto target = code.targets.find(*destination); target != code.targets.end())
        added.target = target->second;
    } else if (added.mnemonic != "call" && added.mnemonic != "bl") {
      added.jump = destination;
    }
  }
  if (count != 0) cs_free(decoded, count);
  cs_close(&engine);
  return result;
}

}  // namespace kymo::symbols
