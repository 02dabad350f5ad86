#include "server/platform/linux/linkage.hpp"

#include <sys/auxv.h>
#include <sys/mman.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <tuple>

namespace kymo::server {
namespace {

/// The parts of a DT_GNU_HASH table. Each bucket has the index of its first symbol. A bucket's symbols are consecutive,
/// and the lowest bit of a symbol's entry in `chains` marks the last one.
struct GnuHash {
  explicit GnuHash(const uint32_t* table)
      : first_symbol(table[1]),
        buckets(table + 4 + table[2] * (sizeof(ElfW(Addr)) / sizeof(uint32_t)), table[0]),
        chains(buckets.data() + buckets.size()) {}

  [[nodiscard]] uint32_t bucket_for(const char* name) const {
    uint32_t hash = 5381;
    for (; *name != '\0'; ++name) hash = hash * 33 + static_cast<uint8_t>(*name);
    return buckets.empty() ? 0 : buckets[hash % buckets.size()];
  }

  /// The index after the last symbol of the bucket that starts at `index`.
  [[nodiscard]] uint32_t end_of(uint32_t index) const {
    if (index == 0) return 0;
    while ((chains[index - first_symbol] & 1U) == 0) ++index;
    return index + 1;
  }

  uint32_t first_symbol;
  std::span<const uint32_t> buckets;
  const uint32_t* chains;
};

/// Finds the hook for an address. Nearly all addresses have none, and are ruled out by their range.
class HookFinder {
 public:
  explicit HookFinder(std::span<const Redirection> redirections) : redirections_(redirections) {
    for (const Redirection& each : redirections) {
      if (each.function != 0) range_.include({each.function, each.function + 1});
    }
  }

  /// Returns 0 for none.
  uintptr_t operator()(uintptr_t function) const {
    if (!range_.contains(function)) return 0;
    const auto found = std::ranges::find(redirections_, function, &Redirection::function);
    return found != redirections_.end() ? found->hook : 0;
  }

 private:
  std::span<const Redirection> redirections_;
  AddressRange range_;
};

/// Whether the relocation makes the loader store a symbol's address in a whole word.
bool stores_address(const ElfW(Rela) & relocation) {
  [[maybe_unused]] const auto type = ELF64_R_TYPE(relocation.r_info);
#if defined(__x86_64__)
  return type == R_X86_64_JUMP_SLOT || type == R_X86_64_GLOB_DAT || type == R_X86_64_64;
#elif defined(__aarch64__)
  return type == R_AARCH64_JUMP_SLOT || type == R_AARCH64_GLOB_DAT || type == R_AARCH64_ABS64;
#else
  return false;
#endif
}

int protection_of(const ElfW(Phdr) & segment) {
  return ((segment.p_flags & PF_R) != 0 ? PROT_READ : 0) | ((segment.p_flags & PF_W) != 0 ? PROT_WRITE : 0) |
         ((segment.p_flags & PF_X) != 0 ? PROT_EXEC : 0);
}

}  // namespace

LinkedModule::LinkedModule(const dl_phdr_info& info)
    : bias_(info.dlpi_addr), segments_(info.dlpi_phdr, info.dlpi_phnum) {
  const ElfW(Dyn)* dynamic = nullptr;
  for (const Segment& segment : segments_) {
    const uintptr_t start = bias_ + segment.p_vaddr;
    if (segment.p_type == PT_LOAD) range_.include({start, start + segment.p_memsz});
    if (segment.p_type == PT_DYNAMIC) dynamic = reinterpret_cast<const ElfW(Dyn)*>(start);
  }
  if (dynamic != nullptr) read_dynamic_section(dynamic);
}

void LinkedModule::read_dynamic_section(const ElfW(Dyn) * entries) {
  const auto value_of = [&](int64_t tag) -> uintptr_t {
    for (const ElfW(Dyn)* entry = entries; entry->d_tag != DT_NULL; ++entry) {
      if (entry->d_tag == tag) return entry->d_un.d_val;
    }
    return 0;
  };
  // The loader has added the bias to these addresses, unless the section is read-only, as the vDSO's is.
  const auto table_of = [&](int64_t tag) {
    const uintptr_t address = value_of(tag);
    return reinterpret_cast<const void*>(address == 0 || range_.contains(address) ? address : bias_ + address);
  };
  const auto relocations_of = [&](int64_t tag, int64_t size_tag) {
    return std::span(static_cast<const Relocation*>(table_of(tag)), value_of(size_tag) / sizeof(Relocation));
  };
  symbols_ = static_cast<const Symbol*>(table_of(DT_SYMTAB));
  names_ = static_cast<const char*>(table_of(DT_STRTAB));
  gnu_hash_ = static_cast<const uint32_t*>(table_of(DT_GNU_HASH));
  sysv_hash_ = static_cast<const uint32_t*>(table_of(DT_HASH));
  // The first DT_RELACOUNT relocations name no symbol. A large program has millions of those.
  data_relocations_ = relocations_of(DT_RELA, DT_RELASZ);
  data_relocations_ = data_relocations_.subspan(std::min(value_of(DT_RELACOUNT), data_relocations_.size()));
  if (value_of(DT_PLTREL) == DT_RELA) call_relocations_ = relocations_of(DT_JMPREL, DT_PLTRELSZ);
}

std::optional<LinkedModule> LinkedModule::containing(uintptr_t address) {
  std::optional<LinkedModule> found;
  auto search = std::tie(address, found);
  const auto check_module = [](dl_phdr_info* info, size_t /*size*/, void* data) {
    auto& [wanted, result] = *static_cast<decltype(search)*>(data);
    for (const Segment& segment : std::span(info->dlpi_phdr, info->dlpi_phnum)) {
      if (segment.p_type == PT_LOAD && wanted - (info->dlpi_addr + segment.p_vaddr) < segment.p_memsz)
        result.emplace(*info);
    }
    return result ? 1 : 0;
  };
  dl_iterate_phdr(check_module, &search);
  return found;
}

LinkedModule LinkedModule::own() {
  return containing(reinterpret_cast<uintptr_t>(&protection_of)).value_or(LinkedModule(dl_phdr_info{}));
}

uintptr_t LinkedModule::address_of(const Symbol& symbol) const {
  return symbol.st_shndx != SHN_UNDEF && ELF64_ST_TYPE(symbol.st_info) == STT_FUNC ? bias_ + symbol.st_value : 0;
}

size_t LinkedModule::count_symbols() const {
  if (gnu_hash_ == nullptr) return sysv_hash_ != nullptr ? sysv_hash_[1] : 0;
  const GnuHash table(gnu_hash_);
  return table.buckets.empty() ? 0 : table.end_of(std::ranges::max(table.buckets));
}

uintptr_t LinkedModule::find_function(const char* name) const {
  const uint32_t first = gnu_hash_ != nullptr ? GnuHash(gnu_hash_).bucket_for(name) : 0;
  const size_t end = gnu_hash_ != nullptr ? GnuHash(gnu_hash_).end_of(first) : count_symbols();
  for (size_t index = first; index < end; ++index) {
    const Symbol& symbol = symbols_[index];
    if (address_of(symbol) != 0 && std::strcmp(names_ + symbol.st_name, name) == 0) return address_of(symbol);
  }
  return 0;
}

bool LinkedModule::overwrite(uintptr_t address, uintptr_t word) const {
  const uintptr_t page_bytes = getauxval(AT_PAGESZ);
  const uintptr_t page = address / page_bytes * page_bytes;
  int protection = PROT_NONE;
  bool is_sealed = false;
  for (const Segment& segment : segments_) {
    const AddressRange range{bias_ + segment.p_vaddr, bias_ + segment.p_vaddr + segment.p_memsz};
    if (segment.p_type == PT_LOAD && range.contains(address)) protection = protection_of(segment);
    // The loader has made this segment read-only, but for a last page that it does not fill.
    is_sealed |= segment.p_type == PT_GNU_RELRO && page + page_bytes > range.start && page + page_bytes <= range.end;
  }
  if (is_sealed) protection = PROT_READ;

  const int error = errno;
  const bool is_protected = (protection & PROT_WRITE) == 0;
  const bool may_write =
      !is_protected || mprotect(reinterpret_cast<void*>(page), page_bytes, protection | PROT_WRITE) == 0;
  if (may_write) __atomic_store_n(reinterpret_cast<uintptr_t*>(address), word, __ATOMIC_RELEASE);
  if (may_write && is_protected) mprotect(reinterpret_cast<void*>(page), page_bytes, protection);
  errno = error;
  return may_write;
}

bool LinkedModule::redirect_exports(std::span<const Redirection> redirections) const {
  if (std::ranges::none_of(redirections, [&](const Redirection& each) { return range_.contains(each.function); }))
    return true;
  const HookFinder hook_for(redirections);
  for (const Symbol& symbol : std::span(symbols_, count_symbols())) {
    // The loader adds the bias, so the value may wrap around.
    const uintptr_t hook = hook_for(address_of(symbol));
    if (hook != 0 && !overwrite(reinterpret_cast<uintptr_t>(&symbol.st_value), hook - bias_)) return false;
  }
  return true;
}

bool LinkedModule::rebind_imports(std::span<const Redirection> redirections) const {
  const HookFinder hook_for(redirections);
  for (const std::span<const Relocation> relocations : {data_relocations_, call_relocations_}) {
    for (const Relocation& relocation : relocations) {
      const uintptr_t slot = bias_ + relocation.r_offset;
      if (!stores_address(relocation) || slot % sizeof(uintptr_t) != 0) continue;
      const uintptr_t hook = hook_for(__atomic_load_n(reinterpret_cast<const uintptr_t*>(slot), __ATOMIC_RELAXED));
      if (hook != 0 && !overwrite(slot, hook)) return false;
    }
  }
  return true;
}

bool redirect_exports(std::span<const Redirection> redirections) {
  bool is_done = true;
  visit_modules([&](const LinkedModule& module) { is_done &= module.redirect_exports(redirections); });
  return is_done;
}

bool rebind_imports(std::span<const Redirection> redirections) {
  bool is_done = true;
  visit_modules([&](const LinkedModule& module) { is_done &= module.rebind_imports(redirections); });
  return is_done;
}

}  // namespace kymo::server
