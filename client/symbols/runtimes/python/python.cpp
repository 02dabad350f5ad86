#include "client/symbols/runtimes/python/python.hpp"

#include <algorithm>
#include <set>

#include "client/symbols/runtimes/python/callers.hpp"
#include "client/symbols/runtimes/python/line_table.hpp"
#include "client/symbols/runtimes/python/objects.hpp"
#include "client/symbols/runtimes/python/thread_states.hpp"

namespace kymo::symbols::python {
namespace {

constexpr std::string_view kLanguage = "Python";
/// How many words of the loop's native frame may have its instruction pointer.
constexpr size_t kMostSlots = 64;

/// The registers that a function keeps across its calls, as a bit for each DWARF number.
#if defined(__aarch64__)
constexpr uint32_t kKeptRegisters = 0x3ff80000;
#else
constexpr uint32_t kKeptRegisters = 0xf048;
#endif

uint64_t stack_pointer(const NativeFrame& frame) {
  return frame.registers.values[Registers::kStack].value_or(0);
}

class Python final : public Runtime {
 public:
  Python(const Layout& layout, const Addresses& addresses,
         std::function<bool(const AddressSpace&, uint64_t)> is_interpreter, RuntimeContext context)
      : layout_(layout),
        addresses_(addresses),
        is_interpreter_(std::move(is_interpreter)),
        context_(std::move(context)) {}

  bool has_code_at(uint64_t /*address*/) override { return false; }
  [[nodiscard]] Nanos patience() const override { return context_.period; }
  [[nodiscard]] bool has_global_lock() const override { return true; }
  std::string_view lock_at(uint64_t futex) override { return states_.is_in_gil(futex) ? "Python's GIL" : ""; }
  void forget_thread(uint32_t thread) override { threads_.erase(thread); }

  void translate(const NativeStack& stack, std::vector<uint64_t>& addresses) override {
    Thread& thread = threads_[stack.thread];
    const std::vector<Run> runs = read_runs(thread, stack);
    std::optional<size_t> first_hidden;
    bool has_python = false;
    auto run = runs.rbegin();
    for (size_t index = 0; index < stack.frames.size(); ++index) {
      const NativeFrame& frame = stack.frames[index];
      const uint64_t low = stack_pointer(frame);
      const uint64_t high = index + 1 < stack.frames.size() ? stack_pointer(stack.frames[index + 1]) : low;
      while (run != runs.rend() && run->anchor < low) ++run;
      const Run* own = run != runs.rend() && run->anchor < high ? &*run : nullptr;
      const bool is_own = is_interpreter_(stack.space, frame.address);
      if (is_own && is_loop(frame.address, high - low, own != nullptr)) {
        add_frames(positions_at(thread, stack, frame, own), addresses);
        has_python = true;
      }
      if (!is_own || context_.shows_interpreter) {
        addresses.push_back(frame.address);
      } else if (!first_hidden) {
        first_hidden = addresses.size();
      }
    }
    // The copy of the native stack is limited, but the interpreter has all callers.
    for (; stack.is_truncated && is_recent(stack) && run != runs.rend(); ++run, has_python = true)
      add_frames(run->positions, addresses);
    if (!has_python && first_hidden)
      addresses.insert(
          addresses.begin() + static_cast<ptrdiff_t>(*first_hidden),
          context_.frames.address_of({kLanguage, stack.is_thread_start ? "[Python thread]" : "[Python interpreter]"}));
  }

 private:
  /// A segment whose frames have been checked.
  struct Run {
    uint64_t anchor = 0;
    std::vector<Position> positions;
  };

  struct SlotVotes {
    uint64_t samples = 0;
    std::array<uint64_t, kMostSlots> pointers{};
    std::array<uint64_t, kMostSlots> agreements{};
  };

  struct Thread {
    uint64_t state = 0;
    std::string name;
    Nanos next_naming = kStartOfTime;
    std::map<uint64_t, Callers> callers;  // by the stack pointer of the loop's native call
  };

  /// An older reading would lose nothing in the totals, but would show a function at a time when it did not run.
  [[nodiscard]] bool is_recent(const NativeStack& stack) const {
    return stack.age <= std::max(kMillisecond, context_.period) * 5 / 2;
  }

  /// The interpreter's id of a thread is not the kernel's in a container, so a thread is known by its native stack.
  std::vector<Segment> read_segments(Thread& thread, const NativeStack& stack) {
    constexpr uint64_t kMostGrowth = uint64_t{16} << 10U;
    const uint64_t low = stack.copy.top - kMostGrowth;
    const uint64_t size = stack_pointer(stack.frames.back()) - low;
    const auto is_on_stack = [&](const Segment& segment) { return segment.anchor - low < size; };
    std::vector<Segment> segments = thread.state != 0 ? states_.stack_of(thread.state) : std::vector<Segment>();
    if (std::ranges::any_of(segments, is_on_stack)) return segments;
    const auto is_in_loop = [&](const NativeFrame& frame) {
      return frame.address - addresses_.loop < addresses_.loop_size;
    };
    if (stack.time < next_search_ || std::ranges::none_of(stack.frames, is_in_loop)) return {};
    const std::vector<uint64_t> all = states_.list();
    const auto found =
        std::ranges::find_if(all, [&](uint64_t state) { return is_on_stack({states_.innermost_anchor(state)}); });
    if (found == all.end()) {
      // A search takes about a tenth of this.
      next_search_ = stack.time + std::ssize(all) * 100 * kMicrosecond;
      return {};
    }
    return states_.stack_of(thread.state = *found);
  }

  /// A reading that a call or a return has torn is made again. To drop it would be to the disadvantage of short calls.
  std::vector<Run> read_runs(Thread& thread, const NativeStack& stack) {
    constexpr int kTries = 3;
    std::vector<Run> runs;
    for (int tries = 1;; ++tries) {
      const std::vector<Segment> segments = read_segments(thread, stack);
      runs.clear();
      if (!check(segments, runs) && tries < kTries) continue;
      if (!runs.empty()) name_thread(thread, stack, segments[0]);
      return runs;
    }
  }

  /// The first frame of a `threading.Thread` is a method of that object.
  void name_thread(Thread& thread, const NativeStack& stack, const Segment& outermost) {
    constexpr Nanos kInterval = 200 * kMillisecond;
    if (stack.time < thread.next_naming || stack.thread == context_.pid) return;
    thread.next_naming = stack.time + kInterval;
    const Frame& frame = outermost.frames[0];
    const std::shared_ptr<const Code> code = objects_.code(frame.code);
    if (code == nullptr || !code->name.ends_with("_bootstrap")) return;
    const uint64_t self = context_.memory.word(frame.address + layout_.locals) & ~uint64_t{3};
    const std::string name = objects_.text(objects_.attribute(self, "_name"));
    if (!name.empty() && std::exchange(thread.name, name) != name)
      context_.observe(
          {.kind = Observed::named, .time = stack.time, .pid = context_.pid, .thread = stack.thread, .text = name});
  }

  /// Compilers move a function's rare paths to another address, which has no symbol in a stripped file. Such a frame is
  /// known by having an anchor in it, and the size of the loop's frames.
  bool is_loop(uint64_t address, uint64_t frame_bytes, bool has_anchor) {
    constexpr size_t kMostKept = 65536;
    if (address - addresses_.loop < addresses_.loop_size) {
      if (has_anchor) loop_frame_bytes_ = frame_bytes;
      return true;
    }
    if (has_anchor && frame_bytes == loop_frame_bytes_ && rare_paths_.size() < kMostKept) rare_paths_.insert(address);
    return rare_paths_.contains(address);
  }

  /// Fills `runs`, and returns false, at the first frame that is left over from a call that has ended. A frame on the
  /// data stack lies right after the one before it, or at the start of another chunk. Such frames mostly share a page,
  /// and so are read at one instant.
  bool check(std::span<const Segment> segments, std::vector<Run>& runs) {
    constexpr uint64_t kChunkHead = 32;
    uint64_t expected = 0;
    for (const Segment& segment : segments) {
      for (const Frame& frame : segment.frames) {
        const std::shared_ptr<const Code> code = objects_.code(frame.code);
        const bool is_misplaced = frame.is_on_data_stack && expected != 0 && frame.address != expected &&
                                  frame.address % RemoteMemory::kPageBytes > kChunkHead;
        if (code == nullptr || is_misplaced) return false;
        if (frame.is_on_data_stack) expected = frame.address + code->frame_bytes;
        if (&frame == segment.frames.data()) runs.push_back({segment.anchor});
        runs.back().positions.push_back({code, objects_.offset_in(*code, frame.instruction)});
        if (frame.is_executing && &frame != &segment.frames.back()) return false;
      }
    }
    return true;
  }

  /// The position that a value of the loop's instruction pointer stands for. It points past the present instruction.
  std::optional<Position> position_before(std::optional<uint64_t> pointer, bool is_likely) {
    if (!pointer) return std::nullopt;
    const uint64_t instruction = *pointer - 2;
    if (is_likely && !objects_.position_of(instruction)) objects_.discover(instruction);
    return objects_.position_of(instruction);
  }

  /// The compiler has chosen the register, and others can hold stale pointers to instructions. So the one that has had
  /// such a pointer most often is preferred.
  std::optional<Position> position_in_registers(const NativeFrame& frame, bool is_innermost) {
    std::optional<Position> best;
    uint64_t most_votes = 0;
    const uint64_t leading = std::ranges::max(register_votes_);
    for (size_t number = 0; number < Registers::kCount; ++number) {
      if (!is_innermost && (kKeptRegisters >> number & 1U) == 0) continue;
      uint64_t& votes = register_votes_[number];
      const std::optional<Position> position =
          position_before(frame.registers.values[number], votes != 0 && votes == leading);
      if (!position || ++votes <= most_votes) continue;
      most_votes = votes;
      best = position;
    }
    return best;
  }

  /// Around some calls, the compiler keeps the pointer in the loop's native frame, in a slot that depends on the call.
  /// Other slots have stale ones. The right slot always has a pointer, and most often agrees with the reading.
  std::optional<Position> position_in_slots(const NativeStack& stack, const NativeFrame& frame, const Run* run) {
    constexpr uint64_t kLeastSamples = 8;
    constexpr size_t kMostCallSites = 4096;
    if (slot_votes_.size() == kMostCallSites) slot_votes_.clear();
    SlotVotes& site = slot_votes_[frame.address];
    ++site.samples;
    std::optional<Position> best;
    size_t best_slot = 0;
    for (size_t slot = 0; slot < std::min(kMostSlots, loop_frame_bytes_ / 8); ++slot) {
      const bool is_steady = site.samples > kLeastSamples && 4 * site.pointers[slot] >= 3 * site.samples;
      const std::optional<Position> position =
          position_before(stack.copy.read(stack_pointer(frame) + 8 * slot), is_steady);
      if (!position) continue;
      ++site.pointers[slot];
      if (run != nullptr && run->positions.back().code == position->code) ++site.agreements[slot];
      if (!is_steady || site.agreements[slot] <= (best ? site.agreements[best_slot] : 0)) continue;
      best = position;
      best_slot = slot;
    }
    return best && site.agreements[best_slot] == std::ranges::max(site.agreements) ? best : std::nullopt;
  }

  /// In 3.10, functions with the same instructions share them. The loop also keeps a pointer to its frame object, which
  /// stays with its function after the call. Null if the function is not known.
  std::shared_ptr<const Code> owner_of(uint64_t bytecode, const NativeStack& stack, const NativeFrame& frame,
                                       const Run* run) {
    const auto code_at = [&](size_t place) {
      const std::optional<uint64_t> pointer =
          place < Registers::kCount ? frame.registers.values[place]
                                    : stack.copy.read(stack_pointer(frame) + 8 * (place - Registers::kCount));
      std::shared_ptr<const Code> code = objects_.code(context_.memory.word(pointer.value_or(0) + layout_.frame_code));
      return code != nullptr && code->bytecode == bytecode ? code : nullptr;
    };
    if (std::shared_ptr<const Code> code = code_at(frame_place_)) return code;
    if (run != nullptr && is_recent(stack) && run->positions[0].code->bytecode == bytecode && has_frame_place_)
      return run->positions[0].code;
    for (size_t place = 0; place < Registers::kCount + std::min(kMostSlots, loop_frame_bytes_ / 8); ++place) {
      std::shared_ptr<const Code> code = code_at(place);
      if (code == nullptr) continue;
      frame_place_ = place;
      has_frame_place_ = true;
      return code;
    }
    return nullptr;
  }

  /// The Python frames of one native call of the loop, outermost first. One without code stands for unknown frames.
  std::vector<Position> positions_at(Thread& thread, const NativeStack& stack, const NativeFrame& frame,
                                     const Run* run) {
    constexpr size_t kMostCalls = 4096;
    constexpr size_t kMostFunctions = 20'000;
    // The reading of a blocked thread is exact.
    if (run != nullptr && stack.age == 0) return run->positions;
    const bool is_innermost = &frame == stack.frames.data();
    std::optional<Position> seen = position_in_registers(frame, is_innermost);
    if (!seen && !is_innermost) seen = position_in_slots(stack, frame, run);
    // Each frame of 3.10 has a native call of its own.
    if (seen && layout_.minor == 10) return {{owner_of(seen->code->bytecode, stack, frame, run), seen->offset}};
    if (thread.callers.size() > kMostCalls) thread.callers.clear();
    Callers& callers = thread.callers[stack_pointer(frame)];
    if (callers.size() > kMostFunctions) callers = {};
    if (run != nullptr) callers.learn(run->positions);
    if (!seen) return run != nullptr && is_recent(stack) ? run->positions : std::vector<Position>(1);
    std::vector<Position> positions = callers.of(seen->code);
    positions.push_back(*seen);
    return positions;
  }

  void add_frames(std::span<const Position> positions, std::vector<uint64_t>& addresses) {
    for (; !positions.empty(); positions = positions.first(positions.size() - 1)) {
      if (positions.back().code != nullptr) {
        add_frame(positions.back(), addresses);
      } else {
        addresses.push_back(context_.frames.address_of({kLanguage, "[unknown Python]"}));
      }
    }
  }

  void add_frame(const Position& position, std::vector<uint64_t>& addresses) {
    const Code& code = *position.code;
    // The interpreter has helper frames without source.
    if (code.first_line == 0) return;
    uint64_t& address = code.frames[position.offset];
    if (address == 0) {
      address = context_.frames.address_of({kLanguage, code.name, code.name, code.file, code.first_line,
                                            line_at(code.line_table, layout_.minor, code.first_line, position.offset)});
    }
    addresses.push_back(address);
  }

  Layout layout_;
  Addresses addresses_;
  std::function<bool(const AddressSpace&, uint64_t)> is_interpreter_;
  RuntimeContext context_;
  Objects objects_{layout_, context_.memory, addresses_.code_type};
  ThreadStates states_{layout_, context_.memory, addresses_.runtime};
  std::unordered_map<uint32_t, Thread> threads_;  // by id
  Nanos next_search_ = kStartOfTime;
  uint64_t loop_frame_bytes_ = 0;
  size_t frame_place_ = 0;  // the register, or after those the slot, that last pointed to the frame object
  bool has_frame_place_ = false;
  std::set<uint64_t> rare_paths_;
  std::array<uint64_t, Registers::kCount> register_votes_{};
  std::unordered_map<uint64_t, SlotVotes> slot_votes_;  // by the address of a call in the loop
};

/// The major and the minor version. `Py_Version` came with 3.11, and before that the file's name has to tell.
std::pair<uint32_t, uint32_t> version_of(const ElfFile& file, std::string_view name, uint64_t bias,
                                         RemoteMemory& memory) {
  if (const std::optional<ElfSymbol> symbol = file.exported("Py_Version"))
    return {memory.get<uint8_t>(bias + symbol->start + 3), memory.get<uint8_t>(bias + symbol->start + 2)};
  const size_t digits = name.find("python3.");
  if (digits == std::string_view::npos) return {3, file.exported("PyAIter_Check") ? 10 : 0};
  return {3, static_cast<uint32_t>(std::strtoul(std::string(name.substr(digits + 8)).c_str(), nullptr, 10))};
}

}  // namespace

bool is_in(const ElfFile& file) {
  return file.exported("PyEval_EvalFrameEx").has_value();
}

std::unique_ptr<Runtime> open(uint32_t minor, const Addresses& addresses,
                              std::function<bool(const AddressSpace&, uint64_t)> is_interpreter,
                              const RuntimeContext& context) {
  const std::optional<Layout> layout = Layout::of(minor, context.memory, addresses.runtime);
  return layout ? std::make_unique<Python>(*layout, addresses, std::move(is_interpreter), context) : nullptr;
}

std::unique_ptr<Runtime> open(Module& module, const Mapping& mapping, const RuntimeContext& context) {
  const ElfFile& file = *module.binary();
  const std::string_view name = name_of_module(*mapping.text);
  const auto address_of = [&](std::string_view symbol) {
    return file.exported(symbol).value_or(ElfSymbol()).start + mapping.bias;
  };
  const std::optional<ElfSymbol> loop = file.exported("_PyEval_EvalFrameDefault");
  const Addresses addresses{address_of("_PyRuntime"), address_of("PyCode_Type"), address_of("_PyEval_EvalFrameDefault"),
                            loop ? loop->size : 0};
  // A program that has the interpreter linked into it has its own functions in the same file.
  const bool is_only_python = name.starts_with("python") || name.starts_with("libpython");
  const auto is_interpreter = [&module, text = mapping.text, is_only_python](const AddressSpace& space,
                                                                             uint64_t address) {
    const Mapping* found = space.find(address);
    if (found == nullptr || found->text != text) return false;
    const ElfSymbol* symbol = is_only_python ? nullptr : module.symbol_at(address - found->bias);
    const std::string_view function = symbol != nullptr ? symbol->name : "";
    return is_only_python || function.starts_with("Py") || function.starts_with("_Py");
  };
  const auto [major, minor] = loop ? version_of(file, name, mapping.bias, context.memory) : std::pair(0U, 0U);
  std::unique_ptr<Runtime> runtime = major == 3 ? open(minor, addresses, is_interpreter, context) : nullptr;
  if (runtime == nullptr) {
    const std::string version =
        minor != 0 ? std::to_string(major) + "." + std::to_string(minor) : "of an unknown version";
    observe_note(context.observe, Observation::kWarning,
                 "%s is Python %s, so it has only native stacks; Kymo reads the frames of 3.%u to 3.%u",
                 std::string(name).c_str(), version.c_str(), kOldestMinor, kNewestMinor);
  }
  return runtime;
}

}  // namespace kymo::symbols::python
