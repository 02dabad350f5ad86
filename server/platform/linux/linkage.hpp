// Changes what the dynamic loader binds a function's name to.
//
// Exporting a hook under the function's name falls short in three ways. A plugin's exports come after the C library's.
// A plugin that is opened with RTLD_DEEPBIND looks in its own dependencies first, and so never finds a preloaded hook.
// And a preloaded library must not export a name such as `mallocx`, since
// programs test for that symbol to learn which allocator they have. So the entry in the defining module's own symbol
// table is made to point at the hook. Every later look-up that would have found the function finds the hook, and a name
// that no module defines stays undefined. No code is changed, and nothing here allocates.
#pragma once

#include <link.h>

#include <algorithm>
#include <cstdint>
#include <optional>
#include <span>

namespace kymo::server {

/// A half-open range: it includes `start`, but not `end`.
struct AddressRange {
  uintptr_t start = 0;
  uintptr_t end = 0;

  [[nodiscard]] bool contains(uintptr_t address) const { return address - start < end - start; }

  /// Grows to cover `other` too.
  void include(AddressRange other) {
    *this = start == end ? other : AddressRange{std::min(start, other.start), std::max(end, other.end)};
  }
};

struct Redirection {
  uintptr_t function;
  uintptr_t hook;
};

/// The dynamic symbols and relocations of the program or of one library, in memory.
class LinkedModule {
 public:
  explicit LinkedModule(const dl_phdr_info& info);

  static std::optional<LinkedModule> containing(uintptr_t address);
  /// The module that this code is part of.
  static LinkedModule own();

  [[nodiscard]] AddressRange range() const { return range_; }
  /// The address of the function that this module exports under `name`, or 0. A redirected one is its hook's.
  [[nodiscard]] uintptr_t find_function(const char* name) const;

  /// Affects later look-ups, under every name and version that a function has. Both of these return false if the system
  /// has refused to let a table be changed.
  [[nodiscard]] bool redirect_exports(std::span<const Redirection> redirections) const;
  /// Affects the references that the loader has already bound in this module.
  [[nodiscard]] bool rebind_imports(std::span<const Redirection> redirections) const;

 private:
  using Segment = ElfW(Phdr);
  using Symbol = ElfW(Sym);
  using Relocation = ElfW(Rela);

  void read_dynamic_section(const ElfW(Dyn) * entries);
  [[nodiscard]] uintptr_t address_of(const Symbol& symbol) const;
  [[nodiscard]] size_t count_symbols() const;
  [[nodiscard]] bool overwrite(uintptr_t address, uintptr_t word) const;

  uintptr_t bias_;
  std::span<const Segment> segments_;
  AddressRange range_;
  const Symbol* symbols_ = nullptr;
  const char* names_ = nullptr;
  const uint32_t* gnu_hash_ = nullptr;
  const uint32_t* sysv_hash_ = nullptr;
  std::span<const Relocation> data_relocations_;
  std::span<const Relocation> call_relocations_;
};

/// These do the same in every module that is loaded.
bool redirect_exports(std::span<const Redirection> redirections);
bool rebind_imports(std::span<const Redirection> redirections);

/// From the definition that a `Next` has found to this library's hook of the same name.
template <typename Hidden>
Redirection redirection_of(Hidden& next, const LinkedModule& own) {
  return {reinterpret_cast<uintptr_t>(next.find()), own.find_function(next.name())};
}

/// Calls `visit(const LinkedModule&)` for the program, and then for each library.
template <typename Visit>
void visit_modules(Visit visit) {
  const auto each = [](dl_phdr_info* info, size_t /*size*/, void* data) {
    (*static_cast<Visit*>(data))(LinkedModule(*info));
    return 0;
  };
  dl_iterate_phdr(each, &visit);
}

}  // namespace kymo::server
