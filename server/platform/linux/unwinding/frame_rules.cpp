#include "server/platform/linux/unwinding/frame_rules.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "common/base/bytes.hpp"
#include "server/platform/linux/unwinding/machine.hpp"

namespace kymo::unwinding {
namespace {

/// Reads unwind tables without bounds checks: they are the loader's own, and as trustworthy as the code beside them.
class Cursor {
 public:
  explicit Cursor(const uint8_t* at) : at_(at) {}

  [[nodiscard]] const uint8_t* at() const { return at_; }
  const uint8_t* skip(size_t size) { return std::exchange(at_, at_ + size); }

  template <typename T>
  T fixed() {
    return load<T>(skip(sizeof(T)));
  }
  uint64_t unsigned_number() { return number(false); }
  int64_t signed_number() { return static_cast<int64_t>(number(true)); }

  /// Passes over a value in one of the DW_EH_PE encodings, and returns it without its base.
  uint64_t encoded(uint8_t encoding) {
    switch (encoding & 0x0fU) {
      case 0x1: return unsigned_number();
      case 0x2: return fixed<uint16_t>();
      case 0x3: return fixed<uint32_t>();
      case 0x9: return signed_number();
      case 0xa: return fixed<int16_t>();
      case 0xb: return fixed<int32_t>();
      default: return fixed<uint64_t>();
    }
  }

 private:
  uint64_t number(bool is_signed) {
    uint64_t value = 0;
    for (unsigned shift = 0; shift < 64;) {
      const auto byte = fixed<uint8_t>();
      value |= uint64_t{byte & 0x7fU} << shift;
      shift += 7;
      if (byte < 0x80) return is_signed && byte >= 0x40 && shift < 64 ? value | UINT64_MAX << shift : value;
    }
    return value;
  }

  const uint8_t* at_;
};

/// An entry of the search table in .eh_frame_hdr. Both fields are offsets from the start of that section.
struct IndexEntry {
  int32_t function;
  int32_t description;
};

std::span<const IndexEntry> index_entries_of(const LoadedModule& module) {
  constexpr uint8_t kOmitted = 0xff;
  constexpr uint8_t kFourBytesFromIndex = 0x3b;
  const uint8_t* index = module.frame_index;
  if (index == nullptr || index[0] != 1 || index[2] == kOmitted || index[3] != kFourBytesFromIndex) return {};
  Cursor in(index + 4);
  in.encoded(index[1]);
  const uint64_t count = in.encoded(index[2]);
  return {reinterpret_cast<const IndexEntry*>(in.at()), count};
}

/// What many functions' descriptions share: a CIE.
struct Common {
  uint64_t code_unit = 1;
  int64_t data_unit = 1;
  uint64_t resume_register = 0;
  uint8_t address_encoding = 0;
  bool has_extras = false;
  bool is_of_signal = false;
  Bytes instructions;
};

std::optional<Common> read_common(const uint8_t* start) {
  Cursor in(start);
  const auto size = in.fixed<uint32_t>();
  const uint8_t* const end = in.at() + size;
  in.skip(sizeof(uint32_t));
  const auto version = in.fixed<uint8_t>();
  const std::string_view letters(reinterpret_cast<const char*>(in.at()));
  in.skip(letters.size() + 1);
  if ((version != 1 && version != 3) || !(letters.empty() || letters[0] == 'z')) return std::nullopt;
  Common common{in.unsigned_number(), in.signed_number(), version == 1 ? in.fixed<uint8_t>() : in.unsigned_number()};
  common.has_extras = !letters.empty();
  Cursor extras(in.skip(common.has_extras ? in.unsigned_number() : 0));
  for (const char letter : letters) {
    if (letter == 'R') common.address_encoding = extras.fixed<uint8_t>();
    if (letter == 'L') extras.skip(1);
    if (letter == 'P') extras.encoded(extras.fixed<uint8_t>());
    if (letter == 'S') common.is_of_signal = true;
  }
  if (in.at() > end) return std::nullopt;
  common.instructions = {in.at(), end};
  return common;
}

/// Where the caller's value of a register is.
struct Saved {
  enum class How : uint8_t { unchanged, undefined, from_top, at_frame_pointer, otherwise } how = How::unchanged;
  int32_t offset = 0;
};

struct Row {
  CfaBase cfa_base = CfaBase::unknown;
  int64_t offset = 0;
  Saved resume;
  Saved frame;
};

/// Runs the DW_CFA instructions of one function, up to an address in it.
class Interpreter {
 public:
  Interpreter(const Common& common, uint64_t distance) : common_(common), distance_(distance) {}

  /// Returns the row that applies at the wanted address, or none if an instruction is unknown.
  std::optional<Row> row_after(Bytes instructions) {
    if (!run(common_.instructions)) return std::nullopt;
    first_ = row_;
    return run(instructions) ? std::optional(row_) : std::nullopt;
  }

 private:
  using How = Saved::How;

  bool run(Bytes instructions) {
    for (Cursor in(instructions.data()); in.at() < instructions.data() + instructions.size() && done_ <= distance_;) {
      if (!step(in)) return false;
    }
    return true;
  }

  bool step(Cursor& in) {
    const auto code = in.fixed<uint8_t>();
    const uint8_t operand = code & 0x3fU;
    switch (code >= 0x40 ? code - operand : code) {
      case 0x40: advance(operand); break;
      case 0x02: advance(in.fixed<uint8_t>()); break;
      case 0x03: advance(in.fixed<uint16_t>()); break;
      case 0x04: advance(in.fixed<uint32_t>()); break;
      case 0x80: save(operand, How::from_top, static_cast<int64_t>(in.unsigned_number())); break;
      case 0xc0: restore(operand); break;
      case 0x06: restore(in.unsigned_number()); break;
      case 0x07: save(in.unsigned_number(), How::undefined); break;
      case 0x08: save(in.unsigned_number(), How::unchanged); break;
      case 0x05:
      case 0x09:
      case 0x10:
      case 0x11:
      case 0x14:
      case 0x15:
      case 0x16: describe_register(code, in); break;
      case 0x0a:
        if (remembered_count_ == remembered_.size()) return false;
        remembered_[remembered_count_++] = row_;
        break;
      case 0x0b:
        if (remembered_count_ == 0) return false;
        row_ = remembered_[--remembered_count_];
        break;
      case 0x0c: anchor_at(in.unsigned_number()); [[fallthrough]];
      case 0x0e: row_.offset = static_cast<int64_t>(in.unsigned_number()); break;
      case 0x12: anchor_at(in.unsigned_number()); [[fallthrough]];
      case 0x13: row_.offset = in.signed_number() * common_.data_unit; break;
      case 0x0d: anchor_at(in.unsigned_number()); break;
      case 0x0f: anchor_by_expression(in); break;
      case 0x2e: in.unsigned_number(); break;  // the size of the arguments
      case 0x2d:                               // whether the return address is signed
      case 0x00: break;
      default: return false;
    }
    return true;
  }

  void describe_register(uint8_t code, Cursor& in) {
    const uint64_t number = in.unsigned_number();
    if (code == 0x05) return save(number, How::from_top, static_cast<int64_t>(in.unsigned_number()));
    if (code == 0x11) return save(number, How::from_top, in.signed_number());
    const uint64_t size = in.unsigned_number();
    const uint8_t* expression = code == 0x10 || code == 0x16 ? in.skip(size) : nullptr;
    const bool is_at_frame_pointer = code == 0x10 && size == 2 && expression[0] == kFromFrame && expression[1] == 0;
    save(number, is_at_frame_pointer ? How::at_frame_pointer : How::otherwise);
  }

  /// Handles DW_CFA_def_cfa_expression, but only the expression that GCC writes for a function which realigns its
  /// stack.
  void anchor_by_expression(Cursor& in) {
    constexpr uint8_t kDereference = 0x06;
    Cursor expression(in.skip(in.unsigned_number()));
    row_.cfa_base = CfaBase::unknown;
    if (expression.fixed<uint8_t>() != kFromFrame) return;
    row_.offset = expression.signed_number();
    if (expression.fixed<uint8_t>() == kDereference && expression.at() == in.at()) row_.cfa_base = CfaBase::realigned;
  }

  void anchor_at(uint64_t number) {
    row_.cfa_base = number == kStackRegister   ? CfaBase::stack
                    : number == kFrameRegister ? CfaBase::frame
                                               : CfaBase::unknown;
  }
  void advance(uint64_t units) { done_ += units * common_.code_unit; }
  void save(uint64_t number, How how, int64_t units = 0) {
    const Saved saved{how, static_cast<int32_t>(units * common_.data_unit)};
    if (number == kFrameRegister) row_.frame = saved;
    if (number == common_.resume_register) row_.resume = saved;
  }
  void restore(uint64_t number) {
    if (number == kFrameRegister) row_.frame = first_.frame;
    if (number == common_.resume_register) row_.resume = first_.resume;
  }

  static constexpr uint64_t kFromFrame = 0x70 + kFrameRegister;  // DW_OP_breg

  const Common& common_;
  uint64_t distance_;
  uint64_t done_ = 0;
  Row row_;
  Row first_;
  std::array<Row, 4> remembered_;
  size_t remembered_count_ = 0;
};

FrameRule rule_of(const Row& row) {
  using enum Saved::How;
  if (row.resume.how == undefined) return {CfaBase::outermost};
  const bool has_frame = row.cfa_base == CfaBase::realigned ? row.frame.how == at_frame_pointer
                                                            : row.frame.how == unchanged || row.frame.how == from_top;
  if (row.resume.how != from_top || !has_frame) return {};
  return {row.cfa_base, row.offset, -row.resume.offset, -row.frame.offset};
}

}  // namespace

FrameRule rule_at(const LoadedModule& module, uintptr_t address) {
  const std::span<const IndexEntry> entries = index_entries_of(module);
  const auto wanted = static_cast<int64_t>(address - reinterpret_cast<uintptr_t>(module.frame_index));
  const auto after = std::partition_point(entries.begin(), entries.end(),
                                          [&](const IndexEntry& each) { return each.function <= wanted; });
  if (after == entries.begin()) return {};
  const auto distance = static_cast<uint64_t>(wanted - after[-1].function);

  Cursor in(module.frame_index + after[-1].description);
  const auto size = in.fixed<uint32_t>();
  if (size == UINT32_MAX) return {};  // the 64-bit form, which no linker writes
  const uint8_t* const body = in.at();
  const std::optional<Common> common = read_common(body - in.fixed<uint32_t>());
  if (!common) return {};
  in.encoded(common->address_encoding);
  if (distance >= in.encoded(common->address_encoding)) return {};
  if (common->is_of_signal) return {CfaBase::signal};
  if (common->has_extras) in.skip(in.unsigned_number());
  if (in.at() > body + size) return {};
  const std::optional<Row> row = Interpreter(*common, distance).row_after({in.at(), body + size});
  return row ? rule_of(*row) : FrameRule{};
}

uintptr_t some_code_of(const LoadedModule& module) {
  const std::span<const IndexEntry> entries = index_entries_of(module);
  return entries.empty() ? 0 : reinterpret_cast<uintptr_t>(module.frame_index + entries[0].function);
}

}  // namespace kymo::unwinding
