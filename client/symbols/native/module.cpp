#include "client/symbols/native/module.hpp"

#include <zlib.h>

#include <filesystem>
#include <utility>

#include "client/symbols/native/debug_downloads.hpp"
#include "client/symbols/native/regular_file.hpp"
#include "server/observe/sources/module.hpp"

namespace kymo::symbols {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kSystemFolder = "/usr/lib/debug";

bool has_checksum(const std::string& path, uint32_t checksum) {
  const sources::Image image(RegularFile(path).safe_path().c_str());
  if (!image.is_valid()) return false;
  std::vector<uint8_t> piece(size_t{1} << 20U);
  uLong sum = 0;
  for (uint64_t done = 0; done < image.size(); done += piece.size()) {
    piece.resize(std::min<uint64_t>(piece.size(), image.size() - done));
    if (!image.read(done, piece.data(), piece.size())) return false;
    sum = crc32_z(sum, piece.data(), piece.size());
  }
  return sum == checksum;
}

}  // namespace

std::string id_of_file(const std::string& path) {
  return sources::Image(path == sources::kVdsoName ? path.c_str() : RegularFile(path).safe_path().c_str()).id().data();
}

std::string folder_of_perf() {
  const char* home = std::getenv("HOME");
  return std::string(home != nullptr ? home : "") + "/.debug";
}

std::string_view id_of_module(std::string_view module) {
  return module.substr(0, module.find(' '));
}

std::string_view path_of_module(std::string_view module) {
  return module.substr(module.find(' ') + 1);
}

std::string_view name_of_module(std::string_view module) {
  return path_of_module(module).substr(path_of_module(module).rfind('/') + 1);
}

Module::Module(std::string_view text, std::vector<std::string> candidates, bool wants_lines)
    : id_(id_of_module(text)), wants_lines_(wants_lines), candidates_(std::move(candidates)) {
  if (id_ == "?") candidates_.clear();
  for (const std::string& path : candidates_) {
    const std::string id = id_of_file(path);
    if (id != id_ && id != "?") mismatched_file_ = path;
    std::unique_ptr<ElfFile> file = id == id_ && binary_ == nullptr ? ElfFile::open(path) : nullptr;
    if (file != nullptr && file->has_section(".text")) binary_ = std::move(file);
  }
}

void Module::find_debug_file() {
  std::vector<std::string> candidates = std::exchange(candidates_, {});
  if (candidates.empty() || (binary_ != nullptr && binary_->has_section(".debug_info"))) return;
  const auto [link, checksum] = binary_ != nullptr ? binary_->debug_link() : std::pair<std::string, uint32_t>();
  const size_t unlinked = candidates.size();
  if (!link.empty()) {
    const std::string folder = fs::path(binary_->path()).parent_path();
    for (const std::string& each : {folder, folder + "/.debug", std::string(kSystemFolder) + folder})
      candidates.push_back(fs::path(each) / link);
  }
  for (size_t index = 0; index < candidates.size(); ++index) {
    const std::string& path = candidates[index];
    // A debug file has no code, so without a build id only the debug link's checksum can identify it.
    const bool is_it = id_of_file(path) == id_ || (index >= unlinked && id_[0] == 'x' && has_checksum(path, checksum));
    std::unique_ptr<ElfFile> file = is_it ? ElfFile::open(path) : nullptr;
    if (file == nullptr) continue;
    const bool has_lines = file->has_section(".debug_info");
    if (has_lines || (debug_file_ == nullptr && file->has_section(".symtab"))) debug_file_ = std::move(file);
    if (has_lines) return;
  }
  if (debug_file_ == nullptr && binary_ != nullptr) debug_file_ = binary_->packed_symbols();
}

const ElfSymbol* Module::symbol_at(uint64_t address) {
  find_debug_file();
  const ElfSymbol* symbol = debug_file_ != nullptr ? debug_file_->symbol_at(address) : nullptr;
  return symbol == nullptr && binary_ != nullptr ? binary_->symbol_at(address) : symbol;
}

const ElfFile* Module::file_with_lines() {
  find_debug_file();
  return !wants_lines_ ? nullptr : debug_file_ != nullptr ? debug_file_.get() : binary_.get();
}

bool Module::has_debug_info() {
  find_debug_file();
  const ElfFile* file = debug_file_ != nullptr ? debug_file_.get() : binary_.get();
  return file != nullptr && file->has_section(".debug_info");
}

bool Module::has_debug_frames() {
  return file_with_lines() != nullptr && file_with_lines()->has_section(".debug_frame");
}

DebugInfo* Module::debug_info() {
  const ElfFile* file = file_with_lines();
  if (debug_info_ == nullptr && file != nullptr) debug_info_ = std::make_unique<DebugInfo>(*file);
  return debug_info_.get();
}

const GoTable& Module::go_table() {
  if (binary_ == nullptr) return go_table_.emplace(Bytes(), 0, 0);
  if (!go_table_) {
    Bytes table = binary_->section(".gopclntab").bytes;
    if (table.empty()) table = binary_->section(".data.rel.ro.gopclntab").bytes;
    const ElfSection text = table.empty() ? ElfSection() : binary_->section(".text");
    go_table_.emplace(table, text.address, text.bytes.size());
  }
  return *go_table_;
}

std::vector<CodeFrame> Module::frames_at(uint64_t address) {
  std::vector<CodeFrame> frames = debug_info() != nullptr ? debug_info()->frames_at(address) : std::vector<CodeFrame>();
  if (frames.empty()) frames.push_back(go_table().frame_at(address).value_or(CodeFrame()));
  if (const ElfSymbol* symbol = symbol_at(address)) {
    CodeFrame& function = frames[0];
    function.set_symbol(symbol->name);
    // Without debug information, only the symbol table tells static functions of one name apart.
    if (function.own_file.empty()) {
      function.own_file = symbol->file;
      if (function.file.empty()) function.file = symbol->file;
      if (symbol->number != 0) function.signature += " #" + std::to_string(symbol->number);
    }
  }
  if (frames[0].name.empty()) return {};
  std::erase_if(frames, [](const CodeFrame& frame) { return frame.name.empty(); });
  return frames;
}

void Modules::list_folders() {
  constexpr size_t kMostFiles = 200'000;
  listed_.emplace();
  size_t count = 0;
  for (const std::string& folder : search_paths_.folders) {
    std::error_code error;
    for (fs::recursive_directory_iterator walk(folder, fs::directory_options::skip_permission_denied, error);
         walk != fs::recursive_directory_iterator() && ++count < kMostFiles; walk.increment(error)) {
      const std::string id = id_of_file(walk->path());
      if (id == "?") continue;
      listed_->emplace(id, walk->path());
      listed_->emplace(walk->path().filename(), walk->path());
    }
  }
}

Module& Modules::find(const std::string& text) {
  if (const auto found = modules_.find(text); found != modules_.end()) return *found->second;
  if (!listed_) list_folders();
  const std::string id(id_of_module(text));
  const std::string path(path_of_module(text));
  // Any number of paths can lead to one file, which is read once for all of them.
  std::error_code error;
  const fs::path real = search_paths_.root.empty() && !search_paths_.are_of_other_machine && RegularFile(path).is_fit()
                            ? fs::canonical(path, error)
                            : fs::path();
  const std::string same = real.empty() ? text : id + '\0' + real.string();
  if (const auto found = modules_.find(same); found != modules_.end()) return *(modules_[text] = found->second);

  std::vector<std::string> candidates;
  if (!search_paths_.are_of_other_machine) candidates.push_back(path);
  if (!search_paths_.root.empty()) candidates.push_back(search_paths_.root + path);
  if (const std::string copy = search_paths_.copies != nullptr ? search_paths_.copies->path_of(id) : ""; !copy.empty())
    candidates.push_back(copy);
  const std::string name(name_of_module(text));
  for (const std::string& key : {id, name, name + ".debug"}) {
    for (auto [each, end] = listed_->equal_range(key); each != end; ++each) candidates.push_back(each->second);
  }
  if (id.size() > 2 && id.find('/') == std::string::npos) {
    const std::string by_id = "/.build-id/" + id.substr(0, 2) + "/" + id.substr(2);
    candidates.push_back(std::string(kSystemFolder) + by_id + ".debug");
    for (const char* file : {"/elf", "/debug", "/vdso"}) candidates.push_back(folder_of_perf() + by_id + file);
  }
  if (const std::string cached = DebugDownloads::cached_file(id); !cached.empty()) candidates.push_back(cached);
  // These two libraries are on every stack, and decompressing their DWARF would take a tenth of a second at each
  // program's start.
  const bool is_c_library = name.starts_with("libc.so") || name.starts_with("ld-linux");
  const auto module = std::make_shared<Module>(text, std::move(candidates), !is_c_library || listed_->contains(id));
  modules_[same] = modules_[text] = module;
  return *module;
}

}  // namespace kymo::symbols
