#include "client/formats/builder/address_names.hpp"

#include <fmt/format.h>

#include <climits>

#include "server/observe/sources/module.hpp"

namespace kymo::formats {

std::string hexadecimal(std::string_view bytes) {
  return fmt::format("{:02x}", fmt::join(as_bytes(bytes), ""));
}

Module* AddressNames::find(std::string_view build_id, std::string_view path) {
  constexpr size_t kMostModules = 16384;
  constexpr size_t kLongestId = 128;
  if (build_id.empty() || build_id.size() > kLongestId || path.size() > PATH_MAX ||
      build_id.find_first_not_of("0123456789abcdef") != std::string_view::npos)
    return nullptr;
  const std::string text = fmt::format("{} {}", build_id, path);
  if (found_.size() == kMostModules && !found_.contains(text)) return nullptr;
  Module*& module = found_[text];
  if (module == nullptr) module = &modules_.find(text);
  return module;
}

std::vector<Builder::Name> AddressNames::at(std::string_view build_id, std::string_view path, uint64_t address) {
  Module* module = find(build_id, path);
  const std::vector<CodeFrame> frames = module != nullptr ? module->frames_at(address) : std::vector<CodeFrame>();
  if (frames.empty()) {
    builder_.remark(
        "an address has no name, since no file with its module's build id and symbols was found; --symbols can name "
        "their folder");
    return {builder_.function(
        {.name = fmt::format("{}+{:#x}", path.substr(path.rfind('/') + 1), address), .module = path})};
  }
  std::vector<Builder::Name> names;
  names.reserve(frames.size());
  for (const CodeFrame& frame : frames)
    names.push_back(
        builder_.function({.name = frame.name, .file = frame.own_file, .line = frame.own_line, .module = path}));
  return names;
}

std::vector<Builder::Name> AddressNames::at_relative(std::string_view build_id, std::string_view path,
                                                     uint64_t address) {
  Module* module = find(build_id, path);
  if (module == nullptr || module->binary() == nullptr) return at({}, path, address);
  const auto [entry, is_new] = first_addresses_.try_emplace(module, UINT64_MAX);
  uint64_t& first = entry->second;
  if (is_new) {
    sources::Image(module->binary()->path().c_str()).visit_segments([&](const Elf64_Phdr& segment) {
      if (segment.p_type == PT_LOAD) first = std::min(first, segment.p_vaddr);
    });
  }
  return at(build_id, path, first + address);
}

}  // namespace kymo::formats
