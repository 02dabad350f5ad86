#include "client/symbols/native/elf_file.hpp"

#include <dwarf.h>
#include <elfutils/libdwelf.h>
#include <fcntl.h>
#include <gelf.h>
#include <lzma.h>
#include <unistd.h>

#include <algorithm>
#include <map>
#include <set>
#include <tuple>
#include <unordered_map>

#include "client/symbols/native/regular_file.hpp"
#include "server/observe/sources/module.hpp"

namespace kymo::symbols {
namespace {

void visit_sections(Elf* elf, Callback<Elf_Scn*, const GElf_Shdr&> visit) {
  for (Elf_Scn* section = nullptr; (section = elf_nextscn(elf, section)) != nullptr;) {
    if (GElf_Shdr header; gelf_getshdr(section, &header) != nullptr) visit(section, header);
  }
}

/// A function's name without the endings of the compiler's copies, such as ".cold". Those that link-time optimization
/// adds to static functions of one name stay.
std::string_view original_name(std::string_view name) {
  for (const std::string_view ending : {".lto_priv.", ".llvm."}) {
    if (const size_t at = name.find(ending); at != std::string_view::npos)
      return name.substr(0, name.find('.', at + ending.size()));
  }
  return name.substr(0, name.find('.'));
}

/// Whether the symbol is a piece that the compiler split off another function.
bool is_piece(std::string_view name) {
  const std::string_view ending = name.substr(original_name(name).size());
  return ending.starts_with(".cold") || ending.starts_with(".part.") || ending == ".localalias";
}

/// Prepares what tells static functions apart in a file without debug information.
void identify_statics(std::vector<ElfSymbol>& symbols, const std::vector<size_t>& units) {
  // A piece that was split off a global function is a local symbol too. For each name that has pieces, this lists the
  // translation units that define it, with 0 for a global definition.
  std::unordered_map<std::string_view, std::set<size_t>> definitions;
  for (const ElfSymbol& symbol : symbols) {
    if (is_piece(symbol.name)) definitions[original_name(symbol.name)];
  }
  for (size_t index = 0; index < symbols.size(); ++index) {
    if (const auto found = definitions.find(symbols[index].name); found != definitions.end())
      found->second.insert(units[index]);
  }

  // By plain name and file name, the functions as their translation unit and original name.
  using Static = std::pair<size_t, std::string_view>;
  std::map<std::pair<std::string_view, std::string_view>, std::map<Static, std::vector<ElfSymbol*>>> by_name_and_file;
  for (size_t index = 0; index < symbols.size(); ++index) {
    ElfSymbol& symbol = symbols[index];
    const std::string_view name = symbol.name;
    const std::string_view original = original_name(name);
    const bool is_global =
        is_piece(name) && definitions[original].contains(0) && !definitions[original].contains(units[index]);
    const std::string_view plain = name.substr(0, name.find('.'));
    if (is_global || original != plain) symbol.file = "";
    const size_t unit = is_global || original != plain ? 0 : units[index];
    if (unit != 0 || original != plain) by_name_and_file[{plain, symbol.file}][{unit, original}].push_back(&symbol);
  }
  for (const auto& [key, functions] : by_name_and_file) {
    uint32_t number = 0;
    for (const auto& [function, copies] : functions) {
      ++number;
      for (ElfSymbol* symbol : copies) symbol->number = functions.size() > 1 ? number : 0;
    }
  }
}

}  // namespace

std::unique_ptr<ElfFile> ElfFile::open(const std::string& path) {
  static const bool is_ready = elf_version(EV_CURRENT) != EV_NONE;
  const RegularFile regular(path);
  const sources::Image image(path == sources::kVdsoName ? path.c_str() : regular.safe_path().c_str());
  if (!is_ready || !image.is_valid()) return nullptr;
  std::unique_ptr<ElfFile> file(new ElfFile);
  file->path_ = path;
  if (path == sources::kVdsoName) {
    file->image_.resize(image.size());
    image.read(0, file->image_.data(), file->image_.size());
    file->elf_ = elf_memory(file->image_.data(), file->image_.size());
  } else {
    // The file is read and not mapped, since a build may truncate it meanwhile.
    file->descriptor_ = ::open(regular.safe_path().c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    file->elf_ = elf_begin(file->descriptor_, ELF_C_READ, nullptr);
  }
  return file->elf_ != nullptr ? std::move(file) : nullptr;
}

ElfFile::~ElfFile() {
  elf_end(elf_);
  if (descriptor_ >= 0) close(descriptor_);
}

uint16_t ElfFile::machine() const {
  GElf_Ehdr header{};
  return gelf_getehdr(elf_, &header) != nullptr ? header.e_machine : EM_NONE;
}

Elf_Scn* ElfFile::find_section(std::string_view name) const {
  size_t names = 0;
  Elf_Scn* found = nullptr;
  if (elf_getshdrstrndx(elf_, &names) != 0) return nullptr;
  visit_sections(elf_, [&](Elf_Scn* section, const GElf_Shdr& header) {
    const char* own = elf_strptr(elf_, names, header.sh_name);
    if (own != nullptr && own == name && header.sh_type != SHT_NOBITS) found = section;
  });
  return found;
}

bool ElfFile::has_section(std::string_view name) const {
  return find_section(name) != nullptr;
}

ElfSection ElfFile::section(std::string_view name) const {
  Elf_Scn* found = find_section(name);
  const Elf_Data* data = elf_rawdata(found, nullptr);
  GElf_Shdr header;
  if (data == nullptr || data->d_buf == nullptr || gelf_getshdr(found, &header) == nullptr) return {};
  return {header.sh_addr, {static_cast<const uint8_t*>(data->d_buf), data->d_size}};
}

std::unique_ptr<ElfFile> ElfFile::packed_symbols() const {
  constexpr size_t kMostBytes = size_t{256} << 20U;
  const Bytes packed = section(".gnu_debugdata").bytes;
  if (packed.empty()) return nullptr;
  std::unique_ptr<ElfFile> file(new ElfFile);
  lzma_ret status = LZMA_BUF_ERROR;
  size_t size = 0;
  for (size_t room = packed.size() * 8; status == LZMA_BUF_ERROR && room <= kMostBytes; room *= 4) {
    file->image_.resize(room);
    uint64_t most_memory = kMostBytes;
    size_t read = 0;
    status = lzma_stream_buffer_decode(&most_memory, 0, nullptr, packed.data(), &read, packed.size(),
                                       reinterpret_cast<uint8_t*>(file->image_.data()), &size, room);
  }
  if (status == LZMA_OK) file->elf_ = elf_memory(file->image_.data(), size);
  return file->elf_ != nullptr ? std::move(file) : nullptr;
}

Bytes ElfFile::code_at(uint64_t address) const {
  Bytes code;
  visit_sections(elf_, [&](Elf_Scn* section, const GElf_Shdr& header) {
    if (header.sh_type != SHT_PROGBITS || (header.sh_flags & SHF_EXECINSTR) == 0 ||
        address - header.sh_addr >= header.sh_size)
      return;
    const Elf_Data* data = elf_rawdata(section, nullptr);
    if (data != nullptr && data->d_buf != nullptr && data->d_size == header.sh_size)
      code = Bytes(static_cast<const uint8_t*>(data->d_buf), data->d_size).subspan(address - header.sh_addr);
  });
  return code;
}

void ElfFile::read_symbols() {
  // For each symbol, the index of the STT_FILE symbol that precedes its translation unit's local symbols, or 0.
  std::vector<size_t> units;
  visit_sections(elf_, [&](Elf_Scn* section, const GElf_Shdr& header) {
    Elf_Data* data =
        header.sh_type == SHT_SYMTAB || header.sh_type == SHT_DYNSYM ? elf_getdata(section, nullptr) : nullptr;
    GElf_Sym symbol;
    const char* file = nullptr;
    size_t unit = 0;
    for (int index = 0; data != nullptr && gelf_getsym(data, index, &symbol) != nullptr; ++index) {
      const int type = GELF_ST_TYPE(symbol.st_info);
      if (type == STT_FILE) {
        file = elf_strptr(elf_, header.sh_link, symbol.st_name);
        unit = file != nullptr && file[0] != '\0' ? static_cast<size_t>(index) : 0;
      }
      // Data symbols are kept too, since they name locks.
      if ((type != STT_FUNC && type != STT_GNU_IFUNC && type != STT_OBJECT) || symbol.st_size == 0 ||
          symbol.st_shndx == SHN_UNDEF)
        continue;
      const char* name = elf_strptr(elf_, header.sh_link, symbol.st_name);
      if (name == nullptr) continue;
      const bool is_static = unit != 0 && type == STT_FUNC && GELF_ST_BIND(symbol.st_info) == STB_LOCAL;
      symbols_.push_back({symbol.st_value, symbol.st_size, name, is_static ? file : ""});
      units.push_back(is_static ? unit : 0);
    }
  });
  identify_statics(symbols_, units);
  // Of the aliases for one address, the name with the fewest leading underscores is the best known.
  const auto rank = [](const ElfSymbol& symbol) {
    return std::tuple(symbol.start, std::strspn(symbol.name, "_"), std::strcspn(symbol.name, "@"),
                      std::string_view(symbol.name));
  };
  std::sort(symbols_.begin(), symbols_.end(), [&](const ElfSymbol& left, const ElfSymbol& right) {
    return left.start != right.start ? left.start < right.start : rank(left) < rank(right);
  });
  symbols_.erase(std::unique(symbols_.begin(), symbols_.end(),
                             [](const ElfSymbol& left, const ElfSymbol& right) { return left.start == right.start; }),
                 symbols_.end());
}

const ElfSymbol* ElfFile::symbol_at(uint64_t address) {
  if (!std::exchange(has_read_symbols_, true)) read_symbols();
  const auto after = std::partition_point(symbols_.begin(), symbols_.end(),
                                          [&](const ElfSymbol& symbol) { return symbol.start <= address; });
  return after != symbols_.begin() && address - after[-1].start < after[-1].size ? &after[-1] : nullptr;
}

std::optional<ElfSymbol> ElfFile::find_symbol(std::string_view table, std::string_view name) const {
  Elf_Scn* section = find_section(table);
  GElf_Shdr header;
  Elf_Data* data = gelf_getshdr(section, &header) != nullptr ? elf_getdata(section, nullptr) : nullptr;
  GElf_Sym symbol;
  for (int index = 0; data != nullptr && gelf_getsym(data, index, &symbol) != nullptr; ++index) {
    const char* own = symbol.st_shndx != SHN_UNDEF ? elf_strptr(elf_, header.sh_link, symbol.st_name) : nullptr;
    if (own != nullptr && own == name) return ElfSymbol{symbol.st_value, symbol.st_size, own};
  }
  return std::nullopt;
}

std::optional<ElfSymbol> ElfFile::exported(std::string_view name) const {
  return find_symbol(".dynsym", name);
}

std::optional<ElfSymbol> ElfFile::symbol_named(std::string_view name) const {
  const std::optional<ElfSymbol> found = exported(name);
  return found ? found : find_symbol(".symtab", name);
}

std::optional<ElfSymbol> ElfFile::function_around(uint64_t address) const {
  // The one encoding that linkers write. After the header come sorted pairs of offsets from the section's start: to a
  // function, and to its entry in .eh_frame.
  constexpr uint8_t kForm[] = {1, DW_EH_PE_pcrel | DW_EH_PE_sdata4, DW_EH_PE_udata4,
                               DW_EH_PE_datarel | DW_EH_PE_sdata4};
  constexpr size_t kHeaderBytes = 12;
  constexpr size_t kPairBytes = 8;
  const ElfSection table = section(".eh_frame_hdr");
  if (table.bytes.size() < kHeaderBytes + kPairBytes || std::memcmp(table.bytes.data(), kForm, sizeof kForm) != 0)
    return std::nullopt;
  const auto target_of = [&](size_t pair, size_t offset) {
    return table.address +
           static_cast<uint64_t>(load<int32_t>(&table.bytes[kHeaderBytes + pair * kPairBytes + offset]));
  };
  size_t pair = 0;
  for (size_t end = std::min<size_t>((table.bytes.size() - kHeaderBytes) / kPairBytes, load<uint32_t>(&table.bytes[8]));
       pair + 1 < end;) {
    const size_t middle = (pair + end) / 2;
    (target_of(middle, 0) <= address ? pair : end) = middle;
  }
  // After an entry's length and its CIE come the function's start, relative to that field, and its size. Other
  // encodings than the compilers' usual one give another start.
  const ElfSection entries = section(".eh_frame");
  const uint64_t start = target_of(pair, 0);
  const uint64_t field = target_of(pair, 4) + 8 - entries.address;
  if (field >= entries.bytes.size() || entries.bytes.size() - field < 8 ||
      entries.address + field + static_cast<uint64_t>(load<int32_t>(&entries.bytes[field])) != start)
    return std::nullopt;
  const uint64_t size = load<uint32_t>(&entries.bytes[field + 4]);
  return address - start < size ? std::optional(ElfSymbol{start, size}) : std::nullopt;
}

std::pair<std::string, uint32_t> ElfFile::debug_link() const {
  GElf_Word checksum = 0;
  const char* name = dwelf_elf_gnu_debuglink(elf_, &checksum);
  return {name != nullptr ? name : "", checksum};
}

}  // namespace kymo::symbols
