#include "server/platform/linux/sandbox/filter_program.hpp"

#include <linux/audit.h>
#include <linux/seccomp.h>

#include <algorithm>
#include <optional>

#include "common/base/bytes.hpp"

namespace kymo::server {
namespace {

#if defined(__x86_64__)
constexpr uint32_t kArchitecture = AUDIT_ARCH_X86_64;
#elif defined(__aarch64__)
constexpr uint32_t kArchitecture = AUDIT_ARCH_AARCH64;
#else
constexpr uint32_t kArchitecture = 0;  // no filter is seen being installed there
#endif

std::optional<uint32_t> calculate(int operation, uint32_t left, uint32_t right) {
  switch (operation) {
    case BPF_ADD: return left + right;
    case BPF_SUB: return left - right;
    case BPF_MUL: return left * right;
    case BPF_DIV: return right != 0 ? std::optional(left / right) : std::nullopt;
    case BPF_OR: return left | right;
    case BPF_AND: return left & right;
    case BPF_XOR: return left ^ right;
    case BPF_LSH: return left << right % 32;
    case BPF_RSH: return left >> right % 32;
    case BPF_NEG: return -left;
    default: return std::nullopt;
  }
}

bool compare(int operation, uint32_t left, uint32_t right) {
  switch (operation) {
    case BPF_JEQ: return left == right;
    case BPF_JGT: return left > right;
    case BPF_JGE: return left >= right;
    default: return (left & right) != 0;
  }
}

struct Machine {
  seccomp_data call{};
  uint32_t accumulator = 0;
  uint32_t index = 0;
  std::array<uint32_t, BPF_MEMWORDS> memory{};

  [[nodiscard]] std::optional<uint32_t> fetch(const sock_filter& step) const {
    switch (BPF_MODE(step.code)) {
      case BPF_IMM: return step.k;
      case BPF_LEN: return sizeof call;
      case BPF_MEM: return memory[step.k % memory.size()];
      case BPF_ABS:
        if (step.k <= sizeof call - sizeof(uint32_t)) return load<uint32_t>(&bytes_of(call)[step.k]);
        return std::nullopt;
      default: return std::nullopt;
    }
  }
};

}  // namespace

uint32_t run_filter(std::span<const sock_filter> program, long number, const CallArguments& arguments) {
  Machine machine{{.nr = static_cast<int>(number), .arch = kArchitecture}};
  std::copy(arguments.begin(), arguments.end(), machine.call.args);
  for (size_t next = 0; next < program.size();) {
    const sock_filter& step = program[next++];
    const uint32_t operand = BPF_SRC(step.code) == BPF_X ? machine.index : step.k;
    std::optional<uint32_t> value = 0;
    switch (BPF_CLASS(step.code)) {
      case BPF_LD: machine.accumulator = (value = machine.fetch(step)).value_or(0); break;
      case BPF_LDX: machine.index = (value = machine.fetch(step)).value_or(0); break;
      case BPF_ST: machine.memory[step.k % BPF_MEMWORDS] = machine.accumulator; break;
      case BPF_STX: machine.memory[step.k % BPF_MEMWORDS] = machine.index; break;
      case BPF_ALU:
        value = calculate(BPF_OP(step.code), machine.accumulator, operand);
        machine.accumulator = value.value_or(0);
        break;
      case BPF_JMP:
        if (BPF_OP(step.code) == BPF_JA) {
          next += step.k;
        } else {
          next += compare(BPF_OP(step.code), machine.accumulator, operand) ? step.jt : step.jf;
        }
        break;
      case BPF_RET: return BPF_RVAL(step.code) == BPF_A ? machine.accumulator : step.k;
      default:
        if (BPF_MISCOP(step.code) == BPF_TAX) {
          machine.index = machine.accumulator;
        } else {
          machine.accumulator = machine.index;
        }
    }
    if (!value) break;
  }
  return SECCOMP_RET_KILL_PROCESS;
}

}  // namespace kymo::server
