#include "server/platform/loader.hpp"

#include <dlfcn.h>
#include <link.h>
#include <unistd.h>

#include <cstring>
#include <span>

#include "server/api/api.hpp"
#include "server/observe/sources/module.hpp"

// A static program has no plugins, and should not get the loader for this.
#pragma weak dlopen

namespace kymo::server {
namespace {

/// A program need not export its symbols to its plugins, so each copy of the library has an ELF note that leads to its
/// `serving_api`.
struct Note {
  ElfW(Nhdr) header;
  char owner[8];
  int32_t distance;  // from this field
};
constexpr Note kNote{{5, sizeof(int32_t), 1}, "Kymo", 0};

__asm__(
    ".pushsection .note.kymo, \"a\", %note\n"
    ".balign 4\n"
    ".long 5, 4, 1\n"
    ".asciz \"Kymo\"\n"
    ".balign 4\n"
    ".long _ZN4kymo6server11serving_apiE - .\n"
    ".popsection");

int search_module(dl_phdr_info* module, size_t /*size*/, void* data) {
  LibraryCopies& copies = *static_cast<LibraryCopies*>(data);
  for (const ElfW(Phdr) & segment : std::span(module->dlpi_phdr, module->dlpi_phnum)) {
    if (segment.p_type != PT_NOTE) continue;
    const auto* notes = reinterpret_cast<const uint8_t*>(module->dlpi_addr + segment.p_vaddr);
    for (size_t at = 0; at + sizeof(Note) <= segment.p_memsz; at += alignof(Note)) {
      if (std::memcmp(notes + at, &kNote, offsetof(Note, distance)) != 0) continue;
      const uint8_t* field = notes + at + offsetof(Note, distance);
      const auto* theirs = reinterpret_cast<const std::atomic<const Api*>*>(field + load<int32_t>(field));
      if (theirs == &serving_api) copies.own_path = module->dlpi_name;
      if (copies.serving == nullptr) copies.serving = theirs->load();
    }
  }
  return 0;
}

}  // namespace

LibraryCopies find_library_copies() {
  LibraryCopies copies;
  dl_iterate_phdr(search_module, &copies);
  return copies;
}

void pin_module(const char* path) {
  if (path[0] != '\0' && &dlopen != nullptr) dlopen(path, RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE);
}

void observe_module_at(uintptr_t address, Observe observe) {
  sources::visit_code(getpid(), [&](const sources::CodeRange& range) {
    if (address - range.start < range.end - range.start) sources::observe_code(getpid(), range, 0, observe);
  });
}

}  // namespace kymo::server
