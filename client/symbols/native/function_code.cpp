#include "client/symbols/native/function_code.hpp"

#include <elf.h>
#include <fmt/core.h>

#include <algorithm>

namespace kymo::symbols {
namespace {

constexpr uint64_t kMostFunctionBytes = uint64_t{128} << 10U;

std::string name_at(Module& module, uint64_t address) {
  CodeFrame frame;
  if (const ElfSymbol* symbol = module.symbol_at(address)) frame.set_symbol(symbol->name);
  return frame.name;
}

/// Where the code would go if a direct call or a long jump began at `offset`. On x86-64 only a disassembler knows where
/// instructions begin, and a few names too many do no harm.
std::optional<uint64_t> possible_target(const FunctionCode& code, size_t offset) {
  const Bytes rest = Bytes(code.bytes).subspan(offset);
  const uint64_t here = code.start + offset;
  if (code.machine == EM_AARCH64) {
    if (offset % 4 != 0 || rest.size() < 4 || (rest[3] & 0x7cU) != 0x14) return std::nullopt;
    return here + static_cast<uint64_t>(static_cast<int32_t>(load<uint32_t>(rest.data()) << 6U) >> 4);
  }
  const bool is_conditional = offset != 0 && code.bytes[offset - 1] == 0x0f && (rest[0] & 0xf0U) == 0x80;
  if (rest.size() >= 5 && (rest[0] == 0xe8 || rest[0] == 0xe9 || is_conditional))
    return here + 5 + static_cast<uint64_t>(load<int32_t>(&rest[1]));
  if (rest.size() >= 2 && rest[0] == 0xeb) return here + 2 + static_cast<uint64_t>(static_cast<int8_t>(rest[1]));
  return std::nullopt;
}

void add_positions(Module& module, FunctionCode& code) {
  const uint64_t end = code.start + code.bytes.size();
  std::vector<uint64_t> starts =
      module.debug_info() != nullptr ? module.debug_info()->line_starts(code.start, end) : std::vector<uint64_t>();
  if (starts.empty() && module.go_table().frame_at(code.start)) {
    for (uint64_t address = code.start; address < end; ++address) starts.push_back(address);
  }
  const auto is_same = [](const CodeFrame& left, const CodeFrame& right) {
    return left.line == right.line && left.name == right.name && left.file == right.file;
  };
  for (const uint64_t address : starts) {
    std::vector<CodeFrame> frames = module.frames_at(address);
    if (!std::ranges::equal(frames, code.frames_at(address), is_same)) code.positions[address] = std::move(frames);
  }
}

}  // namespace

std::span<const CodeFrame> FunctionCode::frames_at(uint64_t address) const {
  const auto after = positions.upper_bound(address);
  return after != positions.begin() ? std::prev(after)->second : std::span<const CodeFrame>();
}

void FunctionCode::write(Buffer& out) const {
  out.put_text(name);
  out.put_uint(machine);
  out.put_uint(start);
  out.put_text(as_text(bytes));
  out.put_uint(targets.size());
  for (const auto& [address, target] : targets) {
    out.put_uint(address);
    out.put_text(target);
  }
  for (const auto& [address, frames] : positions) {
    out.put_uint(address - start);
    out.put_uint(frames.size());
    for (const CodeFrame& frame : frames) {
      out.put_text(frame.name);
      out.put_text(frame.file);
      out.put_uint(frame.line);
    }
  }
}

std::optional<FunctionCode> FunctionCode::read(Bytes stored) {
  constexpr size_t kMostFrames = size_t{1} << 19U;
  ByteReader in(stored);
  FunctionCode code{std::string(in.get_text()), in.get_uint32(), in.get_uint()};
  const Bytes bytes = as_bytes(in.get_text());
  if (bytes.size() > kMostFunctionBytes) return std::nullopt;
  code.bytes.assign(bytes.begin(), bytes.end());
  for (size_t count = in.get_uint32(kMostFunctionBytes); count != 0 && in.ok(); --count) {
    const uint64_t address = in.get_uint();
    code.targets[address] = in.get_text().substr(0, kLongestSymbol);
  }
  for (size_t all = 0; !in.done();) {
    std::vector<CodeFrame>& frames = code.positions[code.start + in.get_uint32(kMostFunctionBytes)];
    for (size_t count = in.get_count(); count != 0 && in.ok(); --count) {
      if (++all == kMostFrames) return std::nullopt;
      frames.push_back(
          {.name = std::string(in.get_text()), .file = std::string(in.get_text()), .line = in.get_uint32()});
    }
  }
  return in.ok() ? std::optional(std::move(code)) : std::nullopt;
}

ElfSymbol bounds_around(Module& module, uint64_t address) {
  constexpr uint64_t kBytesWithoutSymbol = 512;
  const ElfSymbol* named = module.symbol_at(address);
  const std::optional<ElfSymbol> symbol = named != nullptr ? *named : module.binary()->function_around(address);
  if (!symbol || address - symbol->start >= kMostFunctionBytes) return {address, kBytesWithoutSymbol};
  return {symbol->start, std::min(symbol->size, kMostFunctionBytes)};
}

Result<FunctionCode> read_function(Module& module, std::string_view name, uint64_t address) {
  if (module.binary() == nullptr) {
    return Error{module.mismatched_file().empty()
                     ? fmt::format("{} is not on this machine", name)
                     : fmt::format("{} has another build id than it had", module.mismatched_file())};
  }
  const ElfSymbol bounds = bounds_around(module, address);
  Bytes bytes = module.binary()->code_at(bounds.start);
  bytes = bytes.first(std::min<uint64_t>(bytes.size(), bounds.size));
  if (bytes.empty()) return Error{fmt::format("{} has no code at {:#x}", name, address)};
  FunctionCode code{name_at(module, address), module.binary()->machine(), bounds.start, {bytes.begin(), bytes.end()}};
  for (size_t offset = 0; offset < bytes.size(); ++offset) {
    const std::optional<uint64_t> target = possible_target(code, offset);
    if (!target || *target - code.start < bytes.size()) continue;
    if (std::string callee = name_at(module, *target); !callee.empty()) code.targets[*target] = std::move(callee);
  }
  add_positions(module, code);
  return code;
}

}  // namespace kymo::symbols
