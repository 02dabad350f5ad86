// Fuzzes what is read of a language's runtime: its memory, its jitdump files and perf maps, and embedded machine code.
// The input's first byte chooses which, and the rest is the file or the memory.
#include <elf.h>

#include <algorithm>

#include "client/symbols/native/disassembly.hpp"
#include "client/symbols/runtimes/jit/jit_dump.hpp"
#include "client/symbols/runtimes/jit/jit_names.hpp"
#include "client/symbols/runtimes/jvm/jvm.hpp"
#include "client/symbols/runtimes/python/python.hpp"
#include "server/observe/sources/jit_map.hpp"
#include "tests/fuzz/target.hpp"

namespace kymo::fuzz {
namespace {

using namespace symbols;

/// From `python` on, each value is the next minor version.
enum class Subject : uint8_t { dump, map, code, java, python };

/// The memory starts here, with the words that the runtime's symbols lead to.
constexpr uint64_t kBase = 0x10000;
constexpr uint64_t kLoop = 0x9000;
constexpr uint64_t kJavaCode = kBase + 0x1c00;
constexpr std::array kJavaSymbols{"Types",
                                  "TypeEntryArrayStride",
                                  "TypeEntryTypeNameOffset",
                                  "TypeEntrySizeOffset",
                                  "Structs",
                                  "StructEntryArrayStride",
                                  "StructEntryTypeNameOffset",
                                  "StructEntryFieldNameOffset",
                                  "StructEntryTypeStringOffset",
                                  "StructEntryIsStaticOffset",
                                  "StructEntryOffsetOffset",
                                  "StructEntryAddressOffset"};

void take_memory(uint8_t subject, Bytes image) {
  RemoteMemory memory([&](uint64_t address, MutableBytes page) {
    if (address - kBase >= image.size()) return false;
    const Bytes rest = image.subspan(address - kBase);
    std::fill(std::copy_n(rest.begin(), std::min(rest.size(), page.size()), page.begin()), page.end(), 0);
    return true;
  });
  const auto ignore = [](const Observation&) {};
  RuntimeFrames frames(ignore);
  const RuntimeContext context{1, memory, frames, ignore};
  const bool is_java = subject == static_cast<uint8_t>(Subject::java);
  const std::unique_ptr<Runtime> runtime =
      is_java ? jvm::open(
                    [](const std::string& name) {
                      return kBase + 8 * static_cast<uint64_t>(
                                             std::ranges::find(kJavaSymbols, name.substr(sizeof "gHotSpotVM" - 1)) -
                                             kJavaSymbols.begin());
                    },
                    context)
              : python::open(
                    10 + subject - static_cast<uint8_t>(Subject::python), {kBase, kBase + 0x100, kLoop, 16},
                    [](const AddressSpace&, uint64_t) { return true; }, context);
  if (runtime == nullptr) return;
  const AddressSpace space;
  const StackCopy copy{kBase, image};
  for (uint64_t sample = 0; sample < 12; ++sample) {
    std::array<NativeFrame, 2> native{{{is_java ? kJavaCode + 40 * sample : kLoop}, {kLoop}}};
    for (size_t number = 0; number < Registers::kCount; ++number)
      native[0].registers.values[number] = copy.read(kBase + 8 * (number + 16 * sample));
    native[0].registers.values[Registers::kStack] = kBase;
    native[1].registers.values[Registers::kStack] = kBase + image.size();
    const auto time = static_cast<Nanos>(sample) * 10 * kMillisecond;
    runtime->prepare(time);
    if (runtime->has_code_at(native[0].address)) runtime->leave(native[0], sample % 2 == 0, copy);
    std::vector<uint64_t> addresses;
    runtime->translate({2, time, time % 3, space, native, true, copy}, addresses);
    runtime->lock_at(kBase + sample);
  }
}

/// Builds a process's memory, after the byte that chooses the subject.
class Image {
 public:
  Image(uint8_t subject, size_t size) : bytes(size + 1) { bytes[0] = subject; }

  void put(uint64_t offset, std::initializer_list<uint64_t> words) {
    std::memcpy(&bytes.at(offset + 1), words.begin(), 8 * words.size());
  }
  void put_text(uint64_t offset, std::string_view text) { std::ranges::copy(text, &bytes.at(offset + 1)); }

  Input bytes;
};

/// Python 3.12 or 3.14, with one thread in `_bootstrap`.
Input python_seed(uint8_t minor) {
  constexpr uint64_t kThread = 0x280, kFrame = 0x300, kEntry = 0x380, kCode = 0x400, kName = 0x500, kTextType = 0x580,
                     kLines = 0x680;
  Image image(static_cast<uint8_t>(Subject::python) + minor - 10, 0x700);
  image.put(24, {kBase + kCode + 196, 0, kBase + 0x200});
  if (minor == 14) {
    image.put_text(0, "xdebugpy");
    image.put(40, {48, kBase + 0x200, 0, 0, 72});
  }
  image.put(0x200 + 72, {kBase + kThread});
  image.put(kThread + 56, {kBase + kThread + 64, kBase + kFrame, kBase + kFrame});
  image.put(kFrame, {kBase + kCode, kBase + kEntry});
  image.put(kFrame + 56, {kBase + kCode + 194, 0, kBase + kName});
  image.put_text(kEntry + (minor == 14 ? 74 : 70), "\3");
  image.put(kCode + 8, {kBase + 0x100, 8});
  image.put_text(kCode + 68, "\7");
  image.put(kCode + 112, {kBase + kName, kBase + kName, kBase + kName, kBase + kLines});
  image.put(kName + 8, {kBase + kTextType, 10, 0, 0x64});
  image.put_text(kName + 40, "_bootstrap");
  image.put(kTextType + 168, {1U << 28U | 16U});
  image.put(kLines + 16, {4});
  image.put_text(kLines + 32, "\xd8\x01\xe9\x04");
  return image.bytes;
}

/// A JVM with one compiled method. The first two fields are static, and each other one is a word of an object.
Input java_seed() {
  constexpr uint64_t kTypes = 0x80, kStructs = 0x100, kTexts = 0x900, kList = 0x1000, kHeap = 0x1040, kMap = 0x1080,
                     kMethod = 0x1100, kPool = 0x1200, kSymbol = 0x1280, kBlock = kJavaCode - kBase, kBlob = kBlock + 8;
  struct JavaField {
    const char* type;
    const char* name;
    uint64_t object;
    uint64_t offset;
    uint64_t value;
  };
  const JavaField fields[] = {{"Abstract_VM_Version", "_vm_major_version", kList, 24, 17},
                              {"CodeCache", "_heaps", kList, 32, kBase + kList},
                              {"GrowableArrayBase", "_len", kList, 0, 1},
                              {"GrowableArray<int>", "_data", kList, 8, kBase + kList + 16},
                              {"CodeHeap", "_memory", kHeap, 0, kJavaCode},
                              {"VirtualSpace", "_low_boundary", kHeap, 0, kJavaCode},
                              {"VirtualSpace", "_high_boundary", kHeap, 8, kJavaCode + 0x400},
                              {"CodeHeap", "_segmap", kHeap, 16, kBase + kMap},
                              {"CodeHeap", "_log2_segment_size", kHeap, 32, 10},
                              {"HeapBlock::Header", "_used", kBlock, 0, 1},
                              {"CodeBlob", "_name", kBlob, 0, kBase + kMap + 16},
                              {"CodeBlob", "_size", kBlob, 8, 1000},
                              {"CodeBlob", "_frame_size", kBlob, 16, 4},
                              {"CodeBlob", "_code_begin", kBlob, 24, kJavaCode},
                              {"nmethod", "_method", kBlob, 32, kBase + kMethod},
                              {"nmethod", "_metadata_offset", kBlob, 40, 32},
                              {"nmethod", "_scopes_pcs_offset", kBlob, 48, 80},
                              {"nmethod", "_dependencies_offset", kBlob, 56, 96},
                              {"nmethod", "_scopes_data_offset", kBlob, 64, 96},
                              {"PcDesc", "_pc_offset", kBlob + 80, 0, 300},
                              {"PcDesc", "_scope_decode_offset", kBlob + 80, 8, 1},
                              {"Method", "_constMethod", kMethod, 0, kBase + kMethod},
                              {"ConstMethod", "_constants", kMethod, 8, kBase + kPool},
                              {"ConstMethod", "_name_index", kMethod, 16, 0},
                              {"ConstMethod", "_signature_index", kMethod, 24, 0},
                              {"ConstMethod", "_code_size", kMethod, 32, 8},
                              {"ConstMethod", "_flags", kMethod, 40, 1},
                              {"ConstantPool", "_pool_holder", kPool, 0, kBase + kPool},
                              {"InstanceKlass", "_constants", kPool, 8, kBase + kPool},
                              {"Klass", "_name", kPool, 16, kBase + kSymbol},
                              {"Symbol", "_length", kSymbol, 0, 8},
                              {"Symbol", "_body", kSymbol, 8, 0}};
  Image image(static_cast<uint8_t>(Subject::java), 0x2000);
  image.put(0, {kBase + kTypes, 16, 0, 8, kBase + kStructs, 48, 0, 8, 16, 24, 32, 40});
  uint64_t next_text = kTexts;
  const auto text = [&](std::string_view name) {
    image.put_text(next_text, name);
    return kBase + std::exchange(next_text, next_text + name.size() + 1);
  };
  image.put(kTypes, {text("HeapBlock"), 8, text("PcDesc"), 16, text("ConstMethod"), 48, text("ConstantPool"), 16});
  for (uint64_t index = 0; index < std::size(fields); ++index) {
    const JavaField& field = fields[index];
    image.put(kStructs + 48 * index, {text(field.type), text(field.name), 0, index < 2 ? 1U : 0U, field.offset,
                                      kBase + field.object + field.offset});
    image.put(field.object + field.offset, {field.value});
  }
  image.put(kList + 16, {kBase + kHeap});
  image.put_text(kMap + 16, "nmethod");
  image.put_text(kSymbol + 8, "(I[La;)V");
  image.put_text(kBlob + 98, "\1\2");            // a scope's method and bytecode
  image.put_text(kMethod + 56, "\xff\2\4\x09");  // the table of lines
  return image.bytes;
}

}  // namespace

void take(Bytes input) {
  if (input.empty()) return;
  const Bytes rest = input.subspan(1);
  const auto name = [](const Observation& observation) { javascript_function(observation.text); };
  if (input[0] == static_cast<uint8_t>(Subject::dump)) {
    JitDump dump(1);
    const auto read = [&](uint64_t offset, MutableBytes& room) {
      room = room.first(std::min(room.size(), rest.size() - offset));
      std::copy_n(&rest[offset], room.size(), room.begin());
    };
    for (const size_t size : {rest.size() / 2, rest.size()}) dump.catch_up(size, read, 0, name);
  } else if (input[0] == static_cast<uint8_t>(Subject::map)) {
    sources::observe_jit_line(as_text(rest), 1, 0, name);
  } else if (input[0] == static_cast<uint8_t>(Subject::code)) {
    if (const std::optional<FunctionCode> code = FunctionCode::read(rest)) static_cast<void>(disassemble(*code));
  } else {
    take_memory(input[0], rest);
  }
}

std::vector<Input> seeds() {
  Image dump(static_cast<uint8_t>(Subject::dump), 168);
  dump.put(0, {0x1'4a695444,
               40,
               0,
               1,
               0,
               uint64_t{64} << 32U,
               2,
               0,
               0,
               0x1000,
               16,
               1,
               0x613a534a,
               uint64_t{64} << 32U | 1U,
               3,
               0,
               0,
               0x1000,
               0x2000,
               16,
               1});
  Image map(static_cast<uint8_t>(Subject::map), 27);
  map.put_text(0, "1000 20 JS:*f /a/b.js:12:34");
  Buffer code;
  code.put_uint(static_cast<uint8_t>(Subject::code));
  FunctionCode{"f",
               EM_X86_64,
               0x1000,
               {0xe8, 1, 0, 0, 0, 0xc3},
               {{0x1006, "g"}},
               {{0x1000, {{.name = "f", .file = "a.c", .line = 1}}}}}
      .write(code);
  return {dump.bytes,      map.bytes,       {code.written().begin(), code.written().end()},
          python_seed(12), python_seed(14), java_seed()};
}

}  // namespace kymo::fuzz
