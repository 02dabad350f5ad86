#include "client/symbols/runtimes/jvm/java_methods.hpp"

#include <algorithm>

namespace kymo::symbols::jvm {
namespace {

/// Each entry is a byte with five bits for the step in the bytecode and three for that in the lines, or else 0xff and
/// two numbers.
std::map<uint32_t, uint32_t> read_lines(CompressedStream in) {
  std::map<uint32_t, uint32_t> lines;
  uint32_t index = 0;
  uint32_t line = 0;
  for (uint32_t entry = 0; (entry = in.byte()) != 0; lines[index] = line) {
    index += entry == 0xff ? static_cast<uint32_t>(in.signed_number()) : entry >> 3U;
    line += entry == 0xff ? static_cast<uint32_t>(in.signed_number()) : entry & 7U;
  }
  return lines;
}

}  // namespace

uint32_t JavaMethod::line_at(uint64_t index) const {
  const auto after = lines.upper_bound(static_cast<uint32_t>(index));
  return index < bytecode_size && after != lines.begin() ? std::prev(after)->second : 0;
}

std::string parameters_of(std::string_view descriptor) {
  constexpr std::string_view kLetters = "BCDFIJSZ";
  constexpr std::array kPrimitives{"byte", "char", "double", "float", "int", "long", "short", "boolean"};
  std::string result = "(";
  std::string dimensions;
  for (size_t at = 1; at < descriptor.size() && descriptor[at] != ')'; ++at) {
    if (descriptor[at] == '[') {
      dimensions += "[]";
      continue;
    }
    if (result.size() > 1) result += ", ";
    if (const size_t primitive = kLetters.find(descriptor[at]); primitive != std::string_view::npos) {
      result += kPrimitives[primitive];
    } else {
      const std::string_view type = descriptor.substr(at + 1, descriptor.find(';', at) - at - 1);
      result += type.substr(type.rfind('/') + 1);
      at += type.size() + 1;
    }
    result += std::exchange(dimensions, {});
  }
  return result + ")";
}

JavaMethods::JavaMethods(const VmStructs& structs, RemoteMemory& memory, bool avoids_zero)
    : memory_(memory),
      avoids_zero_(avoids_zero),
      constant_part_(structs.field({"Method::_constMethod"})),
      pool_(structs.field({"ConstMethod::_constants"})),
      name_index_(structs.field({"ConstMethod::_name_index"})),
      signature_index_(structs.field({"ConstMethod::_signature_index"})),
      code_size_(structs.field({"ConstMethod::_code_size"})),
      flags_(structs.field({"ConstMethod::_flags._flags", "ConstMethod::_flags"})),
      holder_(structs.field({"ConstantPool::_pool_holder"})),
      holders_pool_(structs.field({"InstanceKlass::_constants"})),
      class_name_(structs.field({"Klass::_name"})),
      symbol_length_(structs.field({"Symbol::_length"})),
      symbol_body_(structs.field({"Symbol::_body", "Symbol::_body[0]"})),
      file_in_pool_(structs.field({"ConstantPool::_source_file_name_index"})),
      file_in_class_(structs.field({"InstanceKlass::_source_file_name_index"})),
      constant_part_size_(structs.size_of("ConstMethod")),
      pool_size_(structs.size_of("ConstantPool")) {}

bool JavaMethods::has_fields() const {
  return constant_part_ && pool_ && name_index_ && signature_index_ && code_size_ && holder_ && holders_pool_ &&
         class_name_ && symbol_length_ && symbol_body_ && constant_part_size_ != 0 && pool_size_ != 0;
}

std::string JavaMethods::symbol_at(uint64_t address) {
  return std::string(as_text(memory_.bytes(address + symbol_body_.offset, symbol_length_.of(memory_, address))));
}

/// All zero unless the method's class leads back to itself, which other memory is unlikely to do.
JavaMethods::Identity JavaMethods::identity_of(uint64_t address) {
  const uint64_t part = constant_part_.of(memory_, address);
  const uint64_t pool = pool_.of(memory_, part);
  const uint64_t holder = holder_.of(memory_, pool);
  if (holder == 0 || holder_.of(memory_, holders_pool_.of(memory_, holder)) != holder) return {};
  return {part, holder, class_name_.of(memory_, holder), constant(pool, name_index_.of(memory_, part))};
}

std::shared_ptr<const JavaMethod> JavaMethods::read(const Identity& identity) {
  constexpr uint64_t kHasLines = 1;
  constexpr uint64_t kMostBytesPerBytecode = 7;
  const auto [part, holder, class_symbol, name_symbol] = identity;
  const uint64_t pool = pool_.of(memory_, part);
  std::string owner = symbol_at(class_symbol);
  const std::string name = symbol_at(name_symbol);
  const std::string descriptor = symbol_at(constant(pool, signature_index_.of(memory_, part)));
  if (owner.empty() || name.empty() || !descriptor.starts_with('(')) return nullptr;
  // The name of a lambda's class ends with an address, which differs from run to run.
  owner.resize(std::min({owner.size(), owner.find("+0x"), owner.find("/0x")}));

  auto method = std::make_shared<JavaMethod>();
  if (const uint64_t index = file_in_pool_ ? file_in_pool_.of(memory_, pool) : file_in_class_.of(memory_, holder);
      index != 0)
    method->file = owner.substr(0, owner.rfind('/') + 1) + symbol_at(constant(pool, index));
  std::ranges::replace(owner, '/', '.');
  method->name = owner + "." + name;
  method->signature = method->name + parameters_of(descriptor);
  method->bytecode = part + constant_part_size_;
  method->bytecode_size = code_size_.of(memory_, part);
  if ((flags_.of(memory_, part) & kHasLines) == 0) return method;
  // The table follows the bytecode. Its size is not stored, and the memory after it may be unmapped.
  std::vector<uint8_t> table(std::min<uint64_t>(method->bytecode_size, UINT16_MAX) * kMostBytesPerBytecode + 1);
  memory_.read(method->bytecode + method->bytecode_size, table);
  method->lines = read_lines({table, avoids_zero_});
  method->first_line = method->line_at(0);
  return method;
}

std::shared_ptr<const JavaMethod> JavaMethods::find(uint64_t address, uint64_t epoch) {
  constexpr size_t kMostKept = 200'000;
  if (known_.size() == kMostKept) known_.clear();
  Known& known = known_[address];
  if (std::exchange(known.epoch, epoch) == epoch && known.method != nullptr) return known.method;
  const Identity identity = identity_of(address);
  if (std::exchange(known.identity, identity) != identity) known.method = identity[0] != 0 ? read(identity) : nullptr;
  return known.method;
}

}  // namespace kymo::symbols::jvm
