#include "client/analysis/calls/group_titles.hpp"

#include <algorithm>
#include <set>

#include "client/symbols/native/module.hpp"
#include "common/format/format.hpp"

namespace kymo::analysis {
namespace {

constexpr std::string_view kStandardHeaders = "include/c++";

bool is_decimal_digit(char byte) {
  return byte >= '0' && byte <= '9';
}

/// All bytes outside ASCII count, so that no character is cut in two.
bool is_letter_byte(char byte) {
  return std::isalpha(static_cast<unsigned char>(byte)) != 0 || static_cast<unsigned char>(byte) >= 0x80;
}

/// The length of the start that all texts share, or of the end, without a number or word that only some continue.
size_t shared_length(const std::vector<std::string_view>& texts, bool from_end) {
  const auto byte_at = [&](std::string_view text, size_t index) {
    return index >= text.size() ? '\0' : text[from_end ? text.size() - 1 - index : index];
  };
  size_t length = texts[0].size();
  for (const std::string_view text : texts) {
    size_t same = 0;
    while (same < std::min(length, text.size()) && byte_at(text, same) == byte_at(texts[0], same)) ++same;
    length = same;
  }
  for (const auto belongs : {is_decimal_digit, is_letter_byte}) {
    if (std::ranges::none_of(texts, [&](std::string_view text) { return belongs(byte_at(text, length)); })) continue;
    while (length != 0 && belongs(byte_at(texts[0], length - 1))) --length;
  }
  return length;
}

std::string_view file_name_in(std::string_view path) {
  return path.substr(path.rfind('/') + 1);
}

bool ends_with_parts(std::string_view path, std::string_view parts) {
  return path.ends_with(parts) && (path.size() == parts.size() || path[path.size() - parts.size() - 1] == '/');
}

/// A macro has its file's path as the compiler was given it, and debug information has the absolute path.
bool may_be_same_file(std::string_view one, std::string_view other) {
  if (one.starts_with('/') == other.starts_with('/')) return one == other;
  if (other.starts_with('/')) std::swap(one, other);
  while (other.starts_with("./") || other.starts_with("../")) other.remove_prefix(other.find('/') + 1);
  return ends_with_parts(one, other);
}

}  // namespace

GroupTitles::GroupTitles(const Dictionary& dictionary) : dictionary_(dictionary) {
  std::set<NameId> files;
  for (LabelId id = 0, count = dictionary.label_count(); id < count; ++id) {
    const Label label = dictionary.label(id);
    const Site& site = dictionary.site(label.site);
    if (site.file != 0 && files.insert(site.file).second)
      paths_.emplace(file_name_in(dictionary.text(site.file)), dictionary.text(site.file));
    if (!is_named_by_user(id)) continue;
    const auto [entry, is_new] = run_time_names_.try_emplace({site.name, site.file, site.line});
    if (is_new) ++site_counts_[site.name];
    if (label.name != site.name) entry->second.push_back(label.name);
  }
}

bool GroupTitles::is_named_by_user(LabelId label) const {
  const Site& site = dictionary_.site_of_label(label);
  return site.file != 0 && site.module == 0 && !dictionary_.is_named_after_function(label);
}

std::string GroupTitles::of_site(LabelId label) {
  const Site& site = dictionary_.site_of_label(label);
  const auto found = run_time_names_.find({site.name, site.file, site.line});
  if (found == run_time_names_.end() || (found->second.empty() && site_counts_[site.name] < 2)) return {};
  std::string& title = site_titles_[found->first];
  if (!title.empty()) return title;

  std::vector<std::string_view> names;
  for (const NameId name : found->second) {
    if (dictionary_.text(name) != kOverflowName) names.emplace_back(dictionary_.text(name));
  }
  if (!names.empty()) title = pattern_of(names);
  if (const NameId own = site.name != 0 ? site.name : site.function;
      own != 0 && std::ranges::none_of(title, is_letter_byte))
    title = dictionary_.text(own);
  return title += (title.empty() ? "(" : " (") + of_file(site) + ":" + std::to_string(site.line) + ")";
}

std::string GroupTitles::of_file(const Site& site) const {
  if (site.file == 0) return of_module(site);
  const std::string_view path = dictionary_.text(site.file);
  std::string_view title = file_name_in(path);
  for (auto [each, end] = paths_.equal_range(title); each != end; ++each) {
    if (may_be_same_file(path, each->second)) continue;
    while (title.size() < path.size() && ends_with_parts(each->second, title)) {
      const std::string_view folders = path.substr(0, path.size() - title.size() - 1);
      title = path.substr(folders.rfind('/') + 1);
    }
  }
  return std::string(title);
}

std::string GroupTitles::of_module(const Site& site) const {
  return site.module != 0 ? title_of_library(name_of_module(dictionary_.text(site.module))) : "";
}

std::string pattern_of(const std::vector<std::string_view>& names) {
  if (std::ranges::count(names, names[0]) == std::ssize(names)) return std::string(names[0]);
  const size_t start = shared_length(names, false);
  std::vector<std::string_view> rests;
  rests.reserve(names.size());
  for (const std::string_view name : names) rests.push_back(name.substr(start));
  const size_t end = shared_length(rests, true);
  return std::string(names[0].substr(0, start)).append("*").append(names[0].substr(names[0].size() - end));
}

bool is_in_library(const Dictionary& dictionary, const Site& site, std::string_view library) {
  while (library.starts_with('/')) library.remove_prefix(1);
  while (library.ends_with('/')) library.remove_suffix(1);
  if (library.empty()) return false;
  if (site.module != 0) {
    const std::string_view module = name_of_module(dictionary.text(site.module));
    if (title_of_library(module) == title_of_library(library)) return true;
    if (module.starts_with(library) && (module[library.size()] == '.' || module[library.size()] == '-')) return true;
  }
  return ("/" + dictionary.text(site.file) + "/").find("/" + std::string(library) + "/") != std::string::npos;
}

bool has_library(const Dictionary& dictionary, std::string_view library) {
  for (SiteId id = 0; dictionary.has_site(id); ++id) {
    if (is_in_library(dictionary, dictionary.site(id), library)) return true;
  }
  return false;
}

std::string library_of(const Dictionary& dictionary, const Site& site) {
  if (is_in_library(dictionary, site, kStandardHeaders)) return std::string(kStandardHeaders);
  return std::string(site.module != 0 ? name_of_module(dictionary.text(site.module))
                                      : file_name_in(dictionary.text(site.file)));
}

std::string title_of_library(std::string_view library) {
  return library.starts_with('[') ? std::string(library) : "[" + std::string(library) + "]";
}

}  // namespace kymo::analysis
