#include "client/symbols/runtimes/jvm/jvm.hpp"

#include <elf.h>

#include <algorithm>

#include "client/symbols/runtimes/jvm/code_cache.hpp"
#include "client/symbols/runtimes/jvm/java_methods.hpp"

namespace kymo::symbols::jvm {
namespace {

constexpr std::string_view kJava = "Java";
constexpr uint64_t kSlot = 8;
// An interpreted frame has these below its frame pointer.
constexpr uint64_t kCallersStack = 1 * kSlot;
constexpr uint64_t kMethod = 3 * kSlot;
constexpr uint64_t kBytecodePointer = 8 * kSlot;
constexpr size_t kBytecodeRegister = 13;

/// The address of a flag's value, or 0.
uint64_t find_flag(const VmStructs& structs, RemoteMemory& memory, std::string_view name) {
  constexpr uint64_t kMostFlags = 8192;
  const uint64_t flags = structs.field({"JVMFlag::flags"}).of(memory);
  const uint64_t size = structs.size_of("JVMFlag");
  const Field own_name = structs.field({"JVMFlag::_name"});
  const Field value = structs.field({"JVMFlag::_addr"});
  for (uint64_t index = std::min(structs.field({"JVMFlag::numFlags"}).of(memory), kMostFlags); index-- > 0;) {
    if (memory.text(own_name.of(memory, flags + index * size), name.size() + 1) == name)
      return value.of(memory, flags + index * size);
  }
  return 0;
}

/// How many bytes of its frame a compiled method still has before these instructions of its epilogue: `pop rbp`, a poll
/// for a safepoint, and `ret`. None if they are not of an epilogue.
std::optional<uint64_t> frame_in_epilogue(std::string_view before, std::string_view next) {
  using namespace std::string_view_literals;
  if (next.starts_with('\x5d')) return 2 * kSlot;
  const bool is_at_poll =
      before.ends_with('\x5d') && (next.starts_with("\x49\x3b"sv) || next.starts_with("\x4d\x8b\x97"sv));
  const bool is_after_poll =
      (next.starts_with("\x0f\x87"sv) && next[6] == '\xc3') || next.starts_with("\x41\x85\x02\xc3"sv);
  return is_at_poll || is_after_poll || next.starts_with('\xc3') ? std::optional(kSlot) : std::nullopt;
}

class Jvm final : public Runtime {
 public:
  Jvm(std::function<uint64_t(const std::string&)> address_of, RuntimeContext context)
      : address_of_(std::move(address_of)), context_(std::move(context)) {}

  [[nodiscard]] Nanos patience() const override { return 5 * kMillisecond; }

  void prepare(Nanos time) override {
    constexpr Nanos kEpoch = 20 * kMillisecond;
    const uint64_t epoch = static_cast<uint64_t>(time / kEpoch) + 1;
    if (std::exchange(epoch_, epoch) != epoch && !tables_ && !is_unreadable_) read_tables();
  }

  bool has_code_at(uint64_t address) override { return tables_ && tables_->code.contains(address, epoch_); }

  std::optional<Registers> leave(const NativeFrame& frame, bool is_innermost, const StackCopy& stack) override {
    const CodeBlob* found = tables_->code.find(frame.address, epoch_);
    if (found == nullptr) return std::nullopt;
    const CodeBlob blob = *found;
    const Registers& registers = frame.registers;
    if (blob.is_interpreter()) {
      std::optional<Registers> outer = follow_frame_pointer(registers, stack);
      // An adapter may have put arguments between a compiled caller's frame and this one.
      if (const uint64_t own = stack.read(registers.values[Registers::kFrame].value_or(0) - kCallersStack).value_or(0);
          outer && own > outer->values[Registers::kStack] && stack.read(own))
        outer->values[Registers::kStack] = own;
      return outer;
    }
    const auto leave_frame_of = [&](uint64_t bytes) -> std::optional<Registers> {
      Registers at_end = registers;
      at_end.values[Registers::kStack] = *registers.values[Registers::kStack] + bytes - kSlot;
      if (bytes > kSlot) at_end.values[Registers::kFrame] = stack.read(*at_end.values[Registers::kStack] - kSlot);
      const std::optional<Registers> outer = pop_return_address(at_end, stack);
      return outer && has_code_at(outer->counter) ? outer : std::nullopt;
    };
    for (const uint64_t bytes : frame_sizes(blob, frame.address, is_innermost)) {
      if (const std::optional<Registers> outer = leave_frame_of(bytes)) return outer;
    }
    return blob.method == 0 ? follow_frame_pointer(registers, stack) : std::nullopt;
  }

  void translate(const NativeStack& stack, std::vector<uint64_t>& addresses) override {
    for (const NativeFrame& frame : stack.frames) {
      const bool is_innermost = &frame == stack.frames.data();
      const CodeBlob* blob = has_code_at(frame.address) ? tables_->code.find(frame.address, epoch_) : nullptr;
      if (blob == nullptr) {
        addresses.push_back(has_code_at(frame.address) ? unknown() : frame.address);
      } else if (blob->is_interpreter()) {
        addresses.push_back(interpreted_frame(frame, is_innermost, stack.copy));
      } else if (blob->method != 0) {
        add_compiled(*blob, frame.address, is_innermost, addresses);
      } else if (is_innermost || context_.shows_interpreter) {
        addresses.push_back(context_.frames.address_of({kJava, "[JVM " + blob->name + "]"}));
      }
    }
  }

 private:
  struct Tables {
    CodeCache code;
    JavaMethods methods;
    uint64_t precision_flag = 0;  // the address of DebugNonSafepoints
  };

  /// The JVM fills its tables as it is loaded, so this may have to be tried again.
  void read_tables() {
    RemoteMemory& memory = context_.memory;
    const VmStructs structs(memory, address_of_);
    const Field version = structs.field({"Abstract_VM_Version::_vm_major_version"});
    const uint64_t major = version.of(memory);
    if (major == 0) return;
    Tables tables{{structs, memory, major >= 20},
                  {structs, memory, major >= 20},
                  find_flag(structs, memory, "DebugNonSafepoints")};
    is_unreadable_ = !tables.code.has_fields() || !tables.methods.has_fields();
    if (is_unreadable_) {
      return observe_note(
          context_.observe, Observation::kWarning,
          "Java %u has only native stacks, since Kymo does not know how that JVM keeps its code; 11 to 25 work",
          static_cast<unsigned>(major));
    }
    // With this flag, the compilers note the source of every instruction, and not only that of calls and safepoints.
    // The code that they make is the same.
    if (context_.poke && tables.precision_flag != 0) context_.poke(tables.precision_flag, 1);
    tables_.emplace(std::move(tables));
  }

  /// The sizes that the frame may have at the address, the likeliest first.
  std::vector<uint64_t> frame_sizes(const CodeBlob& blob, uint64_t address, bool is_innermost) {
    const uint64_t whole = blob.frame_bytes;
    if (!is_innermost) return whole != 0 ? std::vector{whole} : std::vector<uint64_t>();
    if (whole == 0) return {kSlot};
    constexpr size_t kBefore = 8;
    std::array<uint8_t, 2 * kBefore> code{};
    context_.memory.read(address - kBefore, code);
    const std::string_view before = as_text(code).substr(0, kBefore);
    const std::string_view next = as_text(code).substr(kBefore);
    if (address - blob.code < blob.frame_complete) {
      // The prologue is `push rbp` and `sub rsp`, or `sub rsp` and a move of rbp.
      const bool has_room = before.substr(4, 3) == "\x48\x83\xec" || before.substr(1, 3) == "\x48\x81\xec";
      if (has_room) return {whole};
      return before.ends_with('\x55') ? std::vector{2 * kSlot, kSlot, whole} : std::vector{kSlot, whole, 2 * kSlot};
    }
    return {frame_in_epilogue(before, next).value_or(whole), whole, kSlot};
  }

  uint64_t unknown() { return context_.frames.address_of({kJava, "[unknown Java]"}); }

  uint64_t frame_of(const JavaMethod* method, uint64_t index) {
    if (method == nullptr) return unknown();
    const uint32_t line = method->line_at(index);
    uint64_t& address = method->frames[line];
    if (address == 0)
      address =
          context_.frames.address_of({kJava, method->name, method->signature, method->file, method->first_line, line});
    return address;
  }

  uint64_t interpreted_frame(const NativeFrame& frame, bool is_innermost, const StackCopy& stack) {
    const uint64_t base = frame.registers.values[Registers::kFrame].value_or(0);
    const std::shared_ptr<const JavaMethod> method =
        tables_->methods.find(stack.read(base - kMethod).value_or(0), epoch_);
    if (method == nullptr) return context_.frames.address_of({kJava, "[JVM Interpreter]"});
    // The pointer is stored in the frame only for calls.
    const uint64_t in_register = frame.registers.values[kBytecodeRegister].value_or(0) - method->bytecode;
    const bool is_live = is_innermost && in_register < method->bytecode_size;
    return frame_of(method.get(),
                    is_live ? in_register : stack.read(base - kBytecodePointer).value_or(0) - method->bytecode);
  }

  void add_compiled(const CodeBlob& blob, uint64_t address, bool is_innermost, std::vector<uint64_t>& addresses) {
    constexpr size_t kMostKept = 200'000;
    if (compiled_frames_.size() == kMostKept) compiled_frames_.clear();
    std::vector<uint64_t>& frames = compiled_frames_[{address, blob.compilation}];
    if (frames.empty()) {
      std::vector<Scope> scopes =
          !is_innermost || is_precise() ? tables_->code.scopes_at(blob, address) : std::vector<Scope>();
      if (scopes.empty()) scopes.push_back({blob.method});
      for (const Scope& scope : scopes)
        frames.push_back(frame_of(tables_->methods.find(scope.method, epoch_).get(), scope.index));
    }
    addresses.insert(addresses.end(), frames.begin(), frames.end());
  }

  /// Without the flag, the nearest record can be of another inlined method than the instruction is.
  bool is_precise() {
    uint8_t flag = 1;
    if (tables_->precision_flag != 0 && (!context_.memory.read(tables_->precision_flag, {&flag, 1}) || flag != 0))
      return true;
    if (!std::exchange(has_noted_precision_, true)) {
      observe_note(context_.observe, Observation::kWarning,
                   "in process %u, the time of inlined Java methods counts as their callers'; to tell them apart, let "
                   "Kymo launch "
                   "java, or start it with -XX:+UnlockDiagnosticVMOptions -XX:+DebugNonSafepoints",
                   context_.pid);
    }
    return false;
  }

  std::function<uint64_t(const std::string&)> address_of_;
  RuntimeContext context_;
  uint64_t epoch_ = 0;
  std::optional<Tables> tables_;
  bool is_unreadable_ = false;
  bool has_noted_precision_ = false;
  std::map<std::pair<uint64_t, uint64_t>, std::vector<uint64_t>> compiled_frames_;  // by address and compilation
};

}  // namespace

bool is_in(const ElfFile& file) {
  return file.machine() == EM_X86_64 && file.exported("gHotSpotVMStructs");
}

std::unique_ptr<Runtime> open(std::function<uint64_t(const std::string&)> address_of, const RuntimeContext& context) {
  return std::make_unique<Jvm>(std::move(address_of), context);
}

std::unique_ptr<Runtime> open(const ElfFile& file, uint64_t bias, const RuntimeContext& context) {
  return open(
      [&file, bias](const std::string& name) {
        const std::optional<ElfSymbol> symbol = file.exported(name);
        return symbol ? symbol->start + bias : 0;
      },
      context);
}

}  // namespace kymo::symbols::jvm
