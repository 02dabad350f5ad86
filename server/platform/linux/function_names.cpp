#include "server/platform/function_names.hpp"

#include <algorithm>
#include <cstdlib>
#include <functional>

#include "common/format/signature.hpp"
#include "server/api/warnings.hpp"
#include "server/observe/sources/module.hpp"

// Null in a program that has no C++ in it.
__attribute__((weak, visibility("default"))) char* demangle(const char* name, char* buffer, size_t* size,
                                                            int* status) __asm__("__cxa_demangle");

namespace kymo::server {

void FunctionNames::read_symbols(const char* path, const sources::Image& image) {
  const auto section = [&](size_t index) {
    Elf64_Shdr header{};
    image.read(image.header().e_shoff + index * sizeof header, &header, sizeof header);
    return header;
  };
  bool has_all = false;
  for (size_t index = 0; index < image.header().e_shnum; ++index) {
    const Elf64_Shdr table = section(index);
    if (table.sh_type != SHT_SYMTAB && table.sh_type != SHT_DYNSYM) continue;
    has_all |= table.sh_type == SHT_SYMTAB;
    const uint64_t names = section(table.sh_link).sh_offset;
    std::array<Elf64_Sym, 128> symbols{};
    for (uint64_t done = 0; done < table.sh_size; done += sizeof symbols) {
      const size_t size = std::min<uint64_t>(table.sh_size - done, sizeof symbols);
      if (!image.read(table.sh_offset + done, symbols.data(), size)) break;
      for (const Elf64_Sym& symbol : std::span(symbols).first(size / sizeof(Elf64_Sym))) {
        if (ELF64_ST_TYPE(symbol.st_info) == STT_FUNC) functions_.push({path, symbol.st_value, names + symbol.st_name});
      }
    }
  }
  if (!has_all) warn("%s is stripped, so patterns match only the functions that it exports", path);
}

void FunctionNames::visit_name(const char* path, uint64_t address, Callback<const char*> visit) {
  const auto is_before = [](const Function& left, const Function& right) {
    return left.path != right.path ? std::less()(left.path, right.path) : left.address < right.address;
  };
  const sources::Image image(path);
  if (std::find(paths_.begin(), paths_.end(), path) == paths_.end() && paths_.push(path)) {
    read_symbols(path, image);
    std::sort(functions_.begin(), functions_.end(), is_before);
  }
  const Function* found = std::lower_bound(functions_.begin(), functions_.end(), Function{path, address, 0}, is_before);
  char symbol[2048] = {};
  if (found != functions_.end() && found->path == path && found->address == address && found->name < image.size())
    image.read(found->name, symbol, std::min<uint64_t>(image.size() - found->name, sizeof symbol - 1));
  int status = 0;
  char* plain = demangle != nullptr && symbol[0] == '_' ? demangle(symbol, nullptr, nullptr, &status) : nullptr;
  visit(plain != nullptr ? shorten_signature(plain) : symbol);
  std::free(plain);
}

}  // namespace kymo::server
