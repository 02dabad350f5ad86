#include "client/symbols/native/disassembly.hpp"

#include <capstone.h>
#include <elf.h>
#include <fmt/core.h>

#include "server/observe/sources/procfs.hpp"

namespace kymo::symbols {
namespace {

std::string name_at(Module& module, uint64_t address) {
  CodeFrame frame;
  if (const ElfSymbol* symbol = module.symbol_at(address)) frame.set_symbol(symbol->name);
  return frame.name;
}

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

Result<Disassembly> disassemble(Module& module, std::string_view name, uint64_t address) {
  constexpr uint64_t kMostBytes = uint64_t{128} << 10U;
  constexpr uint64_t kBytesWithoutSymbol = 512;
  if (module.binary() == nullptr) {
    return Error{module.mismatched_file().empty()
                     ? fmt::format("{} is not on this machine", name)
                     : fmt::format("{} has another build id than it had", module.mismatched_file())};
  }
  const ElfSymbol* named = module.symbol_at(address);
  const std::optional<ElfSymbol> symbol = named != nullptr ? *named : module.binary()->function_around(address);
  const bool is_whole = symbol && address - symbol->start < kMostBytes;
  const uint64_t start = is_whole ? symbol->start : address;
  Bytes code = module.binary()->code_at(start);
  code =
      code.first(std::min<uint64_t>(code.size(), is_whole ? std::min(symbol->size, kMostBytes) : kBytesWithoutSymbol));
  const uint16_t machine = module.binary()->machine();
  csh engine = 0;
  if (code.empty() || (machine != EM_X86_64 && machine != EM_AARCH64) ||
      (machine == EM_X86_64 ? cs_open(CS_ARCH_X86, CS_MODE_64, &engine)
                            : cs_open(CS_ARCH_ARM64, CS_MODE_ARM, &engine)) != CS_ERR_OK)
    return Error{fmt::format("{} has no x86-64 or AArch64 code at {:#x}", name, address)};

  cs_option(engine, CS_OPT_SKIPDATA, CS_OPT_ON);
  cs_insn* decoded = nullptr;
  const size_t count = cs_disasm(engine, code.data(), code.size(), start, 0, &decoded);
  Disassembly result{name_at(module, address)};
  for (const cs_insn& each : std::span(decoded, count)) {
    Instruction& added =
        result.instructions.emplace_back(Instruction{each.address, each.size, each.mnemonic, each.op_str});
    const std::optional<uint64_t> destination = destination_of(added);
    if (!destination) continue;
    if (*destination < start || *destination >= start + code.size()) {
      added.target = name_at(module, *destination);
    } else if (added.mnemonic != "call" && added.mnemonic != "bl") {
      added.jump = destination;
    }
  }
  if (count != 0) cs_free(decoded, count);
  cs_close(&engine);
  return result;
}

}  // namespace kymo::symbols
