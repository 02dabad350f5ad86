// Says which source site, file, module or library a frame belongs to, and gives those groups their titles.
#pragma once

#include <map>

#include "client/capture/model/dictionary.hpp"
#include "client/namespaces.hpp"

namespace kymo::analysis {

/// The titles depend on the whole dictionary and not on a scope, so a group has the same title in every query. An empty
/// title means that the frame is in no such group, and keeps its name.
class GroupTitles {
 public:
  explicit GroupTitles(const Dictionary& dictionary);

  /// "Load level_*.pak (loader.cpp:12)". Only a macro with run-time names has a title, and one whose name is used at
  /// another place too. Any other name stands for one site already.
  std::string of_site(LabelId label);
  /// The file's name, with as many of its folders as tell it from other files. Code without a file has `of_module`.
  [[nodiscard]] std::string of_file(const Site& site) const;
  /// "[libc.so.6]".
  [[nodiscard]] std::string of_module(const Site& site) const;

 private:
  using SiteKey = std::tuple<NameId, NameId, uint32_t>;  // name, file and line

  [[nodiscard]] bool is_named_by_user(LabelId label) const;

  const Dictionary& dictionary_;
  std::map<SiteKey, std::vector<NameId>> run_time_names_;  // has every macro that the user named
  std::map<NameId, uint32_t> site_counts_;                 // by the name in the macro
  std::map<SiteKey, std::string> site_titles_;
  std::multimap<std::string_view, std::string_view> paths_;  // by file name
};

/// What `names` have in common at their start and end, in whole words, with a * for the rest. There must be a name.
std::string pattern_of(const std::vector<std::string_view>& names);

/// `library` is a module's file name, with or without its endings: "libc", "libc.so.6" or "kernel". Or it is one or
/// more whole parts of a source path: "third_party/imgui" or "parser.c".
bool is_in_library(const Dictionary& dictionary, const Site& site, std::string_view library);

/// Whether any of the capture's frames is in the library.
bool has_library(const Dictionary& dictionary, std::string_view library);

/// The library that a user would fold for this site: the C++ library's headers, or else its module, or else its file.
/// Empty if the site has none of these.
std::string library_of(const Dictionary& dictionary, const Site& site);

/// The name of a folded library's frame, which is in brackets like that of code without a symbol.
std::string title_of_library(std::string_view library);

}  // namespace kymo::analysis
