// The part of the Dictionary that keeps the shown names of functions up to date as sites arrive.
#include <algorithm>

#include "client/capture/model/dictionary.hpp"
#include "client/capture/model/function_names.hpp"
#include "common/format/signature.hpp"

namespace kymo::capture {
namespace {

/// Bounds the time and memory that naming takes. Functions past this limit keep their recorded name.
constexpr size_t kMaxNameGroupBytes = size_t{512} << 20U;
/// The cost of naming a group grows with its size, so a group with more sites than this waits for the next snapshot,
/// unless it has doubled.
constexpr size_t kLargeGroup = 64;

}  // namespace

std::optional<FunctionSite> Dictionary::function_of(const Site& site) const {
  using enum FunctionSite::Origin;
  const std::string& unit = text(site.unit);
  const bool is_declared = unit == kFunctionUnit || unit == kLeadingFunctionUnit;
  // The sites of lines, and of addresses that have no symbol, have a module but no signature.
  if (!is_declared && (site.module == 0 || site.function == 0)) return std::nullopt;
  const FunctionSite::Origin code_origin = site.address != 0 ? instrumented : sampled;
  return FunctionSite{.origin = is_declared ? declared : code_origin,
                      .name = text(site.name),
                      .signature = text(site.function),
                      .file = text(site.file),
                      .module = text(site.module),
                      .line = site.line,
                      .keeps_name = unit == kLeadingFunctionUnit};
}

bool Dictionary::is_named_after_function(LabelId id) const {
  const Label& recorded = labels_[id].recorded;
  return recorded.name == site(recorded.site).name && function_of(site(recorded.site)).has_value();
}

NameId Dictionary::shown_name(const Site& site) const {
  const std::lock_guard lock(mutex_);
  const auto id = site_ids_.find(site);
  const auto function = id != site_ids_.end() ? function_sites_.find(id->second) : function_sites_.end();
  return function != function_sites_.end() ? function->second.shown : site.name;
}

bool Dictionary::is_outdated(NameId name) const {
  const std::lock_guard lock(mutex_);
  return outdated_names_.contains(name);
}

void Dictionary::add_function_label(LabelId id) {
  const SiteId site_id = labels_[id].recorded.site;
  const Site& recorded = site(site_id);
  const auto [entry, is_new] = function_sites_.try_emplace(site_id, NamedSite{.shown = recorded.name});
  entry->second.labels.push_back(id);
  labels_[id].show(entry->second.shown);
  if (!is_new) return;

  NameGroup& group = name_groups_[recorded.name];
  const bool needs_naming = !group.sites.empty() || is_placeholder_name(text(recorded.name));
  for (const NameId part : {recorded.name, recorded.function, recorded.file, recorded.module})
    name_group_bytes_ += needs_naming ? text(part).size() : 0;
  if (needs_naming && name_group_bytes_ > kMaxNameGroupBytes) return;
  group.sites.push_back(site_id);
  entry->second.may_be_indexed = !needs_naming;
  if (needs_naming) changed_groups_.insert(recorded.name);
}

void Dictionary::name_group(NameGroup& group) {
  std::vector<FunctionSite> sites;
  sites.reserve(group.sites.size());
  for (const SiteId id : group.sites) sites.push_back(*function_of(site(id)));
  const std::vector<std::string> names = distinct_names(sites);
  for (size_t index = 0; index < names.size(); ++index) show_as(group.sites[index], intern(names[index]));
  group.named = group.sites.size();
}

void Dictionary::show_as(SiteId id, NameId name) {
  NamedSite& function = function_sites_.at(id);
  const bool may_be_indexed = std::exchange(function.may_be_indexed, true);
  const NameId before = std::exchange(function.shown, name);
  if (before == name) return;
  for (const LabelId label : function.labels) labels_[label].show(name);
  note_module(name, site(id).module);
  if (site(id).color != 0) site_colors_.try_emplace(name, site(id).color);
  if (!may_be_indexed) return;
  outdated_names_.insert(before);
  ++renamings_;
}

void Dictionary::name_new_functions() {
  for (const NameId name : std::exchange(changed_groups_, {})) {
    NameGroup& group = name_groups_[name];
    if (group.sites.size() > kLargeGroup && group.sites.size() < 2 * group.named) {
      deferred_groups_.insert(name);
      for (; group.deferred < group.sites.size(); ++group.deferred)
        function_sites_.at(group.sites[group.deferred]).may_be_indexed = true;
    } else {
      name_group(group);
    }
  }
}

void Dictionary::name_functions() {
  const std::lock_guard lock(mutex_);
  name_new_functions();
  for (const NameId name : std::exchange(deferred_groups_, {})) name_group(name_groups_[name]);
}

// Names are written as texts, because another thread may have added them since the list of names was written.
void Dictionary::write_shown_names(Buffer& out) {
  std::vector<SiteId> renamed;
  for (const auto& [id, function] : function_sites_) {
    if (function.shown != site(id).name) renamed.push_back(id);
  }
  std::ranges::sort(renamed);
  out.put_uint(renamed.size());
  for (const SiteId id : renamed) {
    out.put_uint(id);
    out.put_text(text(function_sites_.at(id).shown));
  }
  out.put_uint(outdated_names_.size());
  for (const NameId name : outdated_names_) out.put_text(text(name));
}

void Dictionary::read_shown_names(ByteReader& in) {
  // The index uses the stored shown names. A manifest of release 0.1.0 ends before them, and its index uses the
  // recorded names.
  for (auto& [id, function] : function_sites_) function.may_be_indexed = in.done();
  if (in.done()) return;
  for (size_t count = in.get_count(); count != 0 && in.ok(); --count) {
    const SiteId id = in.get_uint32();
    const std::string_view name = in.get_text();
    if (function_sites_.contains(id)) show_as(id, intern(name));
  }
  for (auto& [id, function] : function_sites_) function.may_be_indexed = true;
  for (size_t count = in.get_count(); count != 0 && in.ok(); --count) {
    outdated_names_.insert(intern(in.get_text()));
    ++renamings_;
  }
}

}  // namespace kymo::capture
