#include "server/platform/linux/unwinding/loaded_module.hpp"

#include <dlfcn.h>
#include <link.h>

#include <span>

namespace kymo::unwinding {

#ifdef DLFO_STRUCT_HAS_EH_DBASE

std::optional<LoadedModule> loaded_at(uintptr_t address) {
  dl_find_object found;
  if (_dl_find_object(reinterpret_cast<void*>(address), &found) != 0) return std::nullopt;
  return LoadedModule{static_cast<const uint8_t*>(found.dlfo_eh_frame)};
}

#else

std::optional<LoadedModule> loaded_at(uintptr_t address) {
  struct Search {
    uintptr_t address;
    LoadedModule loaded;
  } search{address, {}};
  const auto check_module = [](dl_phdr_info* module, size_t /*size*/, void* data) {
    Search& own = *static_cast<Search*>(data);
    bool has_it = false;
    own.loaded = {};
    for (const ElfW(Phdr) & segment : std::span(module->dlpi_phdr, module->dlpi_phnum)) {
      const uintptr_t start = module->dlpi_addr + segment.p_vaddr;
      has_it |= segment.p_type == PT_LOAD && own.address - start < segment.p_memsz;
      if (segment.p_type == PT_GNU_EH_FRAME) own.loaded.frame_index = reinterpret_cast<const uint8_t*>(start);
    }
    return has_it ? 1 : 0;
  };
  return dl_iterate_phdr(check_module, &search) != 0 ? std::optional(search.loaded) : std::nullopt;
}

#endif

}  // namespace kymo::unwinding
