#include "client/symbols/native/debug_info.hpp"

#include <dwarf.h>
#include <elfutils/libdw.h>
#include <elfutils/libdwelf.h>
#include <fcntl.h>
#include <gelf.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <set>
#include <unordered_map>

#include "client/symbols/native/regular_file.hpp"
#include "common/base/plain.hpp"

namespace kymo::symbols {
namespace {

constexpr int kDeepest = 200;

/// The addresses of a unit or a function.
struct AddressRange {
  uint64_t start;
  uint64_t end;
  Dwarf_Die die;
};

void add_stretches(Dwarf_Die& die, std::vector<AddressRange>& stretches) {
  Dwarf_Addr base = 0;
  Dwarf_Addr start = 0;
  Dwarf_Addr end = 0;
  for (ptrdiff_t next = 0; (next = dwarf_ranges(&die, next, &base, &start, &end)) > 0;) {
    // A linker leaves the code that it has discarded at 0.
    if (start > 1 && start < end) stretches.push_back({start, end, die});
  }
}

void sort(std::vector<AddressRange>& stretches) {
  std::stable_sort(stretches.begin(), stretches.end(),
                   [](const AddressRange& left, const AddressRange& right) { return left.start < right.start; });
}

Dwarf_Die* find(std::vector<AddressRange>& stretches, uint64_t address) {
  const auto after = std::partition_point(stretches.begin(), stretches.end(),
                                          [&](const AddressRange& each) { return each.start <= address; });
  return after != stretches.begin() && address < after[-1].end ? &after[-1].die : nullptr;
}

void visit_children(Dwarf_Die& parent, Callback<Dwarf_Die&> visit) {
  Dwarf_Die child;
  for (int status = dwarf_child(&parent, &child); status == 0; status = dwarf_siblingof(&child, &child)) visit(child);
}

const char* text_of(Dwarf_Die& die, unsigned name) {
  Dwarf_Attribute attribute;
  return dwarf_formstring(dwarf_attr_integrate(&die, name, &attribute));
}

uint32_t number_of(Dwarf_Die& die, unsigned name) {
  Dwarf_Attribute attribute;
  Dwarf_Word number = 0;
  dwarf_formudata(dwarf_attr_integrate(&die, name, &attribute), &number);
  return static_cast<uint32_t>(number);
}

std::string whole_path(Dwarf_Die& unit, const char* path) {
  if (path == nullptr) return {};
  const char* folder = text_of(unit, DW_AT_comp_dir);
  // libdw has already put a relative folder before some of its paths.
  const bool needs_folder = folder != nullptr && path[0] != '/' && !std::string_view(path).starts_with(folder);
  return (needs_folder ? std::filesystem::path(folder) / path : path).lexically_normal();
}

/// A file's number is relative to the unit that has the attribute, which need not be the unit of `die`.
std::string file_of(Dwarf_Die& die, unsigned name) {
  Dwarf_Attribute attribute;
  Dwarf_Word number = 0;
  Dwarf_Die unit;
  Dwarf_Files* files = nullptr;
  size_t count = 0;
  if (dwarf_formudata(dwarf_attr_integrate(&die, name, &attribute), &number) != 0 ||
      dwarf_cu_die(attribute.cu, &unit, nullptr, nullptr, nullptr, nullptr, nullptr, nullptr) == nullptr ||
      dwarf_getsrcfiles(&unit, &files, &count) != 0 || number >= count)
    return {};
  return whole_path(unit, dwarf_filesrc(files, number, nullptr, nullptr));
}

// libdw opens two kinds of file by itself, by names that it finds in the DWARF, and would wait for ever on a FIFO.

std::filesystem::path folder_of(const ElfFile& file) {
  std::error_code error;
  return std::filesystem::canonical(file.path(), error).parent_path();
}

/// Whether libdw can safely open the path: it is missing, or a regular file that links to no further file.
bool is_harmless(const std::string& path) {
  const RegularFile file(path);
  if (!file.is_fit()) return !file.exists();
  // Such a file has no segments, so ElfFile cannot open it.
  const int descriptor = open(file.safe_path().c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  Elf* elf = elf_begin(descriptor, ELF_C_READ, nullptr);
  size_t names = 0;
  bool has_link = false;
  elf_getshdrstrndx(elf, &names);
  for (Elf_Scn* section = nullptr; (section = elf_nextscn(elf, section)) != nullptr;) {
    GElf_Shdr header;
    const char* name = gelf_getshdr(section, &header) != nullptr ? elf_strptr(elf, names, header.sh_name) : nullptr;
    has_link |= name != nullptr && std::strstr(name, "debugaltlink") != nullptr;
  }
  elf_end(elf);
  if (descriptor >= 0) close(descriptor);
  return !has_link;
}

/// Opens the file's DWARF. Returns null if its supplementary file (.gnu_debugaltlink) is not safe to open.
Dwarf* begin_dwarf(const ElfFile& file) {
  Dwarf* dwarf = dwarf_begin_elf(file.handle(), DWARF_C_READ, nullptr);
  const char* name = nullptr;
  const void* id = nullptr;
  if (dwarf == nullptr || dwelf_dwarf_gnu_debugaltlink(dwarf, &name, &id) <= 0 || is_harmless(folder_of(file) / name))
    return dwarf;
  dwarf_end(dwarf);
  return nullptr;
}

bool has_harmless_split(Dwarf_Die& unit, const std::filesystem::path& folder) {
  const auto own_text = [&](unsigned name) {
    Dwarf_Attribute attribute;
    return dwarf_formstring(dwarf_attr(&unit, name, &attribute));
  };
  const char* name = own_text(DW_AT_dwo_name);
  if (name == nullptr) name = own_text(DW_AT_GNU_dwo_name);
  const char* built_in = own_text(DW_AT_comp_dir);
  return name != nullptr && is_harmless(folder / name) &&
         (built_in == nullptr || is_harmless(folder / built_in / name));
}

}  // namespace

class DebugInfo::Index {
 public:
  explicit Index(const ElfFile& file) : dwarf(begin_dwarf(file)), folder_(folder_of(file)) {
    // Clang writes no .debug_aranges, so the ranges are read from the units.
    Dwarf_Die unit;
    for (Dwarf_CU* next = nullptr;
         dwarf != nullptr && dwarf_get_units(dwarf, next, &next, nullptr, nullptr, &unit, nullptr) == 0;)
      add_stretches(unit, units_);
    sort(units_);
  }
  ~Index() { dwarf_end(dwarf); }
  Index(const Index&) = delete;
  Index& operator=(const Index&) = delete;

  std::vector<CodeFrame> frames_at(uint64_t address) {
    Dwarf_Die* unit = find(units_, address);
    if (unit == nullptr) return {};
    std::vector<CodeFrame> frames(1);
    if (Dwarf_Die* function = find(functions_of(*unit), address)) {
      frames[0] = frame_of(*function);
      add_inlined(*function, address, frames, 0);
    }
    if (Dwarf_Line* line = dwarf_getsrc_die(unit, address)) {
      int number = 0;
      dwarf_lineno(line, &number);
      frames.back().file = whole_path(*unit, dwarf_linesrc(line, nullptr, nullptr));
      frames.back().line = static_cast<uint32_t>(number);
    }
    // With line tables only, Clang gives an inlined function neither its scope nor the file that declares it.
    for (CodeFrame& inlined : std::span(frames).subspan(1)) {
      if (inlined.own_file.empty()) inlined.own_file = inlined.file;
    }
    return frames;
  }

  std::vector<uint64_t> line_starts(uint64_t start, uint64_t end) {
    Dwarf_Die* unit = find(units_, start);
    Dwarf_Lines* lines = nullptr;
    size_t count = 0;
    if (unit == nullptr || dwarf_getsrclines(unit, &lines, &count) != 0) return {};
    std::set<uint64_t> starts{start};
    for (size_t index = 0; index < count; ++index) {
      Dwarf_Addr address = 0;
      if (dwarf_lineaddr(dwarf_onesrcline(lines, index), &address) == 0 && address >= start && address < end)
        starts.insert(address);
    }
    return {starts.begin(), starts.end()};
  }

  Dwarf* dwarf;

 private:
  std::vector<AddressRange>& functions_of(Dwarf_Die& unit) {
    const auto [entry, is_new] = functions_.try_emplace(unit.addr);
    if (!is_new) return entry->second;
    // With -gsplit-dwarf, the functions are in a file of their own.
    Dwarf_Die split{};
    uint8_t type = 0;
    dwarf_cu_info(unit.cu, nullptr, &type, nullptr, has_harmless_split(unit, folder_) ? &split : nullptr, nullptr,
                  nullptr, nullptr);
    list(type == DW_UT_skeleton && split.addr != nullptr ? split : unit, "", entry->second, 0);
    sort(entry->second);
    return entry->second;
  }

  void list(Dwarf_Die& parent, const std::string& scope, std::vector<AddressRange>& functions, int depth) {
    if (depth == kDeepest) return;
    visit_children(parent, [&](Dwarf_Die& die) {
      const int tag = dwarf_tag(&die);
      const bool is_class = tag == DW_TAG_class_type || tag == DW_TAG_structure_type || tag == DW_TAG_union_type;
      if (tag == DW_TAG_subprogram) {
        add_stretches(die, functions);
        if (!scope.empty() && dwarf_hasattr(&die, DW_AT_linkage_name) == 0)
          scopes_[die.addr] = &*names_.insert(scope).first;
        if (dwarf_tag(&parent) == DW_TAG_structure_type && dwarf_diename(&parent) == nullptr)
          closures_[die.addr] = parent;
      } else if (!is_class && tag != DW_TAG_namespace && tag != DW_TAG_lexical_block) {
        return;
      }
      if (dwarf_haschildren(&die) <= 0) return;
      const char* name = dwarf_diename(&die);
      list(die, name != nullptr ? scope + name + "::" : is_class ? scope + "{lambda}::" : scope, functions, depth + 1);
    });
  }

  /// The entry that declares a function, from that of its definition or of an inlined copy.
  static Dwarf_Die declaration_of(Dwarf_Die die) {
    for (int step = 0; step < kDeepest; ++step) {
      Dwarf_Attribute attribute;
      if (dwarf_formref_die(dwarf_attr(&die, DW_AT_abstract_origin, &attribute), &die) == nullptr &&
          dwarf_formref_die(dwarf_attr(&die, DW_AT_specification, &attribute), &die) == nullptr)
        break;
    }
    return die;
  }

  /// The enclosing scopes of a function without a linkage name. GCC gives none to a function with internal linkage.
  std::string scope_of(Dwarf_Die die) const {
    const auto found = scopes_.find(declaration_of(die).addr);
    return found != scopes_.end() ? *found->second : "";
  }

  CodeFrame frame_of(Dwarf_Die& die) const {
    // GCC gives the file and line of a lambda only to its class.
    const auto closure =
        number_of(die, DW_AT_decl_line) == 0 ? closures_.find(declaration_of(die).addr) : closures_.end();
    Dwarf_Die located = closure != closures_.end() ? closure->second : die;
    CodeFrame frame{.own_file = file_of(located, DW_AT_decl_file), .own_line = number_of(located, DW_AT_decl_line)};
    const char* symbol = text_of(die, DW_AT_linkage_name);
    if (symbol == nullptr) symbol = text_of(die, DW_AT_MIPS_linkage_name);
    if (symbol != nullptr && symbol[0] == '_' && (symbol[1] == 'Z' || symbol[1] == 'R')) {
      frame.set_symbol(symbol);
    } else if (const char* name = text_of(die, DW_AT_name)) {
      frame.name = frame.signature = scope_of(die) + name;
    }
    return frame;
  }

  void add_inlined(Dwarf_Die& parent, uint64_t address, std::vector<CodeFrame>& frames, int depth) {
    bool is_done = depth == kDeepest;
    visit_children(parent, [&](Dwarf_Die& die) {
      const int tag = dwarf_tag(&die);
      if (is_done || (tag != DW_TAG_inlined_subroutine && tag != DW_TAG_lexical_block) ||
          dwarf_haspc(&die, address) != 1)
        return;
      is_done = true;
      if (tag == DW_TAG_inlined_subroutine) {
        frames.back().file = file_of(die, DW_AT_call_file);
        frames.back().line = number_of(die, DW_AT_call_line);
        frames.push_back(frame_of(die));
      }
      add_inlined(die, address, frames, depth + 1);
    });
  }

  std::filesystem::path folder_;
  std::vector<AddressRange> units_;
  // Keyed by the address of a DWARF entry in memory.
  std::unordered_map<const void*, std::vector<AddressRange>> functions_;
  std::unordered_map<const void*, const std::string*> scopes_;
  std::unordered_map<const void*, Dwarf_Die> closures_;  // the unnamed class of a member function
  std::set<std::string> names_;
};

DebugInfo::DebugInfo(const ElfFile& file) : index_(std::make_unique<Index>(file)) {}

DebugInfo::~DebugInfo() = default;

std::vector<CodeFrame> DebugInfo::frames_at(uint64_t address) {
  return index_->frames_at(address);
}

std::vector<uint64_t> DebugInfo::line_starts(uint64_t start, uint64_t end) {
  return index_->line_starts(start, end);
}

std::vector<std::string> DebugInfo::compiled_files() {
  std::vector<std::string> paths;
  Dwarf_CU* unit = nullptr;
  for (Dwarf_Die die; dwarf_get_units(handle(), unit, &unit, nullptr, nullptr, &die, nullptr) == 0;)
    paths.push_back(whole_path(die, text_of(die, DW_AT_name)));
  return paths;
}

Dwarf* DebugInfo::handle() const {
  return index_->dwarf;
}

}  // namespace kymo::symbols
