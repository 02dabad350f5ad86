#include "client/analysis/calls/name_matching.hpp"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <functional>

namespace kymo::analysis {
namespace {

using SiteOrigin = FunctionSite::Origin;

constexpr size_t kOld = 0;
constexpr size_t kNew = 1;

template <typename T>
using BothSides = std::array<T, 2>;

/// One capture's sites of one recorded name.
struct SameNameGroup {
  std::vector<FunctionSite> sites;
  std::vector<NameId> shown;  // for each site
  bool is_renamed = false;
};

using GroupsByName = std::map<std::string_view, SameNameGroup>;

/// Visits each site that has a label with its own name, and gives that label's shown name.
void visit_sites(const Dictionary& dictionary, const std::function<void(const Site&, NameId)>& visit) {
  std::set<SiteId> visited;
  for (LabelId id = 0, count = dictionary.label_count(); id < count; ++id) {
    const Label label = dictionary.label(id);
    const Site& site = dictionary.site(label.site);
    const bool has_own_name = label.name == site.name || dictionary.is_named_after_function(id);
    if (has_own_name && site.function + site.file != 0 && visited.insert(label.site).second) visit(site, label.name);
  }
}

GroupsByName functions_in(const Dictionary& dictionary, bool of_samples) {
  GroupsByName sampled;
  GroupsByName others;
  visit_sites(dictionary, [&](const Site& site, NameId shown) {
    const std::optional<FunctionSite> function = dictionary.function_of(site);
    if (!function) return;
    SameNameGroup& group = (function->origin == SiteOrigin::sampled ? sampled : others)[function->name];
    group.sites.push_back(*function);
    group.shown.push_back(shown);
    group.is_renamed |= shown != site.name;
  });
  if (!of_samples) return others;
  sampled.merge(others);  // imported samples have declared functions
  return sampled;
}

/// Release 0.1.0 did not mark the sites of KYMO_FUNCTION. Where a name belongs to functions in the other capture but is
/// an ordinary zone name here, its sites here are treated as function sites.
void add_unmarked_sites(const Dictionary& dictionary, const GroupsByName& other_side, GroupsByName& groups) {
  GroupsByName unmarked;
  visit_sites(dictionary, [&](const Site& site, NameId shown) {
    const std::string_view name = dictionary.text(site.name);
    const auto other = other_side.find(name);
    if (site.module != 0 || other == other_side.end() || !other->second.is_renamed || groups.contains(name)) return;
    unmarked[name].sites.push_back(
        {SiteOrigin::declared, name, dictionary.text(site.function), dictionary.text(site.file), {}, site.line});
    unmarked[name].shown.push_back(shown);
  });
  for (auto& [name, group] : unmarked) {
    if (identify_functions(group.sites).size() == 1) groups[name] = std::move(group);
  }
}

/// Estimates where a line of the old source is in the new one, from the nearest site that both captures have once.
class LineShifts {
 public:
  LineShifts(const Dictionary& before, const Dictionary& after) {
    using Key = std::tuple<std::string_view, std::string_view, std::string_view>;
    std::map<Key, BothSides<std::set<uint32_t>>> lines;
    for (const size_t side : {kOld, kNew}) {
      const Dictionary& dictionary = side == kOld ? before : after;
      visit_sites(dictionary, [&](const Site& site, NameId shown) {
        if (site.line == 0 || site.function == 0 || shown != site.name) return;
        const std::string_view file = path_suffix(dictionary.text(site.file), 1);
        lines[{file, dictionary.text(site.name), dictionary.text(site.function)}][side].insert(site.line);
      });
    }
    for (const auto& [key, both] : lines) {
      if (both[kOld].size() != 1 || both[kNew].size() != 1) continue;
      const int64_t old_line = *both[kOld].begin();
      shifts_[std::get<0>(key)][old_line] = int64_t{*both[kNew].begin()} - old_line;
    }
  }

  [[nodiscard]] int64_t new_line_of(const Function& old_function) const {
    const int64_t line = old_function.site.line;
    const auto file = shifts_.find(path_suffix(old_function.file, 1));
    if (file == shifts_.end()) return line;
    auto nearest = file->second.lower_bound(line);
    if (nearest == file->second.end() ||
        (nearest != file->second.begin() && line - std::prev(nearest)->first < nearest->first - line))
      --nearest;
    return line + nearest->second;
  }

 private:
  std::map<std::string_view, std::map<int64_t, int64_t>> shifts_;  // by file name and old line
};

/// What two builds agree on, even those of two compilers: scopes, parameters and template arguments, without spaces.
std::string signature_key(const Function& function) {
  std::string key = function.name;
  for (const std::string_view scope : function.scopes) key.append("|").append(scope);
  if (function.name == function.site.name) key.append(function.parameters);
  for (const std::string_view argument : function.template_arguments)
    key.append("|").append(argument.substr(std::min(argument.find('='), argument.size())));
  std::erase(key, ' ');
  return key;
}

std::string_view file_or_module_of(const Function& function) {
  return function.file.empty() ? function.module_path : function.file;
}

/// Pairs the old and the new functions of one recorded name.
class Pairing {
 public:
  Pairing(const BothSides<std::vector<Function>>& functions, const LineShifts& shifts)
      : functions_(functions), shifts_(shifts) {
    // Builds in different folders agree only on the ends of their paths, so take no more of a path than is needed.
    constexpr size_t kMostLevels = 16;
    for (const bool with_module : {false, true}) {
      for (size_t levels = 1; levels <= kMostLevels; ++levels) {
        pair_by([&](const Function& each) {
          return signature_key(each)
              .append("\n")
              .append(path_suffix(file_or_module_of(each), levels))
              .append("\n")
              .append(with_module ? path_suffix(each.module_path, 1) : "");
        });
      }
    }
    // Then allow for one change: of the file, of the parameters or whether they are known, or of a program's name.
    pair_if_alone(signature_key);
    pair_if_alone(
        [](const Function& each) { return each.name + std::string(path_suffix(file_or_module_of(each), 1)); });
    pair_if_alone([](const Function& each) {
      const bool is_in_program = each.file.empty() && each.module_path.find(".so") == std::string_view::npos;
      return is_in_program ? signature_key(each) : "\n" + std::string(file_or_module_of(each));
    });
  }

  /// The matching function in the other capture, or null.
  [[nodiscard]] const Function* partner_of(const Function& function) const {
    const auto found = partners_.find(&function);
    return found != partners_.end() ? found->second : nullptr;
  }

 private:
  using KeyOf = std::function<std::string(const Function&)>;
  using Bucket = BothSides<std::vector<const Function*>>;  // each side in the order of files and lines

  [[nodiscard]] std::map<std::string, Bucket> buckets_by(const KeyOf& key_of) const {
    std::map<std::string, Bucket> buckets;
    if (partners_.size() == 2 * std::min(functions_[kOld].size(), functions_[kNew].size())) return buckets;
    for (const size_t side : {kOld, kNew}) {
      for (const Function& function : functions_[side]) buckets[key_of(function)][side].push_back(&function);
    }
    return buckets;
  }

  void pair(const Function* one, const Function* other) {
    if (partners_.contains(one) || partners_.contains(other)) return;
    partners_[one] = other;
    partners_[other] = one;
  }

  void pair_if_alone(const KeyOf& key_of) {
    for (const auto& [key, bucket] : buckets_by(key_of)) {
      if (bucket[kOld].size() == 1 && bucket[kNew].size() == 1) pair(bucket[kOld][0], bucket[kNew][0]);
    }
  }

  /// Pairs the functions with equal keys, where on each side they are all in one file and module.
  void pair_by(const KeyOf& key_of) {
    const auto share_file_and_module = [](const std::vector<const Function*>& all) {
      return !all.empty() && std::ranges::all_of(all, [&](const Function* each) {
        return each->file == all[0]->file && each->module_path == all[0]->module_path;
      });
    };
    for (const auto& [key, bucket] : buckets_by(key_of)) {
      if (share_file_and_module(bucket[kOld]) && share_file_and_module(bucket[kNew])) pair_in_order(bucket);
    }
  }

  /// Edits keep the order of functions. Where one side has more, those that are furthest from any partner are left out.
  void pair_in_order(const Bucket& bucket) {
    const auto distance = [&](size_t old_index, size_t new_index) {
      return std::abs(shifts_.new_line_of(*bucket[kOld][old_index]) - int64_t{bucket[kNew][new_index]->site.line});
    };
    for (size_t old_index = 0, new_index = 0; old_index < bucket[kOld].size() && new_index < bucket[kNew].size();) {
      const size_t old_left = bucket[kOld].size() - old_index;
      const size_t new_left = bucket[kNew].size() - new_index;
      const int64_t here = distance(old_index, new_index);
      if (old_left > new_left && distance(old_index + 1, new_index) < here) {
        ++old_index;
      } else if (new_left > old_left && distance(old_index, new_index + 1) < here) {
        ++new_index;
      } else {
        pair(bucket[kOld][old_index++], bucket[kNew][new_index++]);
      }
    }
  }

  const BothSides<std::vector<Function>>& functions_;
  const LineShifts& shifts_;
  std::map<const Function*, const Function*> partners_;  // both ways
};

}  // namespace

NameMatching::NameMatching(const Dictionary& before, const Dictionary& after, bool of_samples)
    : before_(before), after_(after) {
  if (&before == &after) return;
  BothSides<GroupsByName> groups{functions_in(before, of_samples), functions_in(after, of_samples)};
  if (!of_samples) add_unmarked_sites(before, groups[kNew], groups[kOld]);
  std::optional<LineShifts> shifts;
  for (const auto& [name, old_group] : groups[kOld]) {
    const auto found = groups[kNew].find(name);
    if (found == groups[kNew].end() || (!old_group.is_renamed && !found->second.is_renamed)) continue;
    const SameNameGroup& new_group = found->second;
    if (!shifts) shifts.emplace(before, after);
    const BothSides<std::vector<Function>> functions{identify_functions(old_group.sites),
                                                     identify_functions(new_group.sites)};
    const Pairing pairing(functions, *shifts);

    std::set<std::string_view> new_texts;
    for (const NameId shown : new_group.shown) new_texts.insert(after.text(shown));
    for (const Function& function : functions[kOld]) {
      const NameId old_id = old_group.shown[function.sites[0]];
      const std::string& old_text = before.text(old_id);
      const Function* partner = pairing.partner_of(function);
      if (partner == nullptr) {
        if (new_texts.contains(old_text)) old_names_[old_id] = old_text + " (old)";
        continue;
      }
      // The new name is used, unless only the old capture had several functions of that name to tell apart.
      const NameId new_id = new_group.shown[partner->sites[0]];
      if (functions[kNew].size() == 1 && functions[kOld].size() > 1) {
        new_names_[new_id] = old_text;
      } else {
        old_names_[old_id] = after.text(new_id);
      }
    }
  }
}

std::string_view NameMatching::old_name(NameId name) const {
  const auto found = old_names_.find(name);
  return found != old_names_.end() ? found->second : before_.text(name);
}

std::string_view NameMatching::new_name(NameId name) const {
  const auto found = new_names_.find(name);
  return found != new_names_.end() ? found->second : after_.text(name);
}

}  // namespace kymo::analysis
