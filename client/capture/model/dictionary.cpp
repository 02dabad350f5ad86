#include "client/capture/model/dictionary.hpp"

#include <algorithm>
#include <charconv>

#include "client/capture/model/sample_frames.hpp"

namespace kymo::capture {
namespace {

constexpr uint32_t kMaxRunTimeLabels = 1U << 19U;

/// FNV-1a, and a last mix so that the low bits depend on all the others.
uint32_t hash_text(std::string_view text) {
  uint32_t hash = 2166136261U;
  for (const char letter : text) hash = (hash ^ static_cast<uint8_t>(letter)) * 16777619U;
  return hash ^ hash >> 15U;
}

size_t hash_numbers(std::initializer_list<uint32_t> numbers) {
  size_t hash = 0;
  for (const uint32_t number : numbers) hash = (hash + number) * 0x9E3779B97F4A7C15ULL;
  return hash;
}

RunState state_named(std::string_view text) {
  if (!text.starts_with('[')) return RunState::none;
  const auto* found = std::ranges::find(kRunStateNames, text);
  return found != kRunStateNames.end() ? static_cast<RunState>(found - kRunStateNames.begin()) : RunState::none;
}

uint32_t core_named(std::string_view text) {
  if (!text.starts_with('[')) return kNoCore;
  uint32_t core = 0;
  std::from_chars(text.data() + (text.find(' ') + 1), text.data() + text.size(), core);
  return text == name_of_core(core) ? core : kNoCore;
}

uint32_t stored_line(const Site& site) {
  return site.core ? stored_reference(*site.core) : site.track ? stored_reference(*site.track) : site.line;
}

/// The table in `stream_sites_` that has a stream's site, and the site's index in that table.
std::pair<size_t, uint32_t> table_and_index_of(uint32_t stream, uint32_t site) {
  return site < kMaxSites ? std::pair(2 * size_t{stream}, site) : std::pair(2 * size_t{stream} + 1, site - kMaxSites);
}

}  // namespace

size_t Dictionary::Hash::operator()(const Site& site) const {
  return hash_numbers({site.name, stored_line(site), site.color, site.function, site.file, site.unit, site.module,
                       static_cast<uint32_t>(site.address), static_cast<uint32_t>(site.address >> 32U)});
}

size_t Dictionary::Hash::operator()(const Label& label) const {
  return hash_numbers({label.site, label.name, label.color});
}

Dictionary::Dictionary() {
  intern("");
  intern(Site{});
  intern(Label{}, kNoLabel);
  overflow_name_ = intern(kOverflowName);
  unknown_label_ = intern(Label{0, intern("(unknown site)"), 0}, kNoLabel);
}

NameId Dictionary::intern(std::string_view text) {
  text = text.substr(0, kMaxTextBytes);
  if (const auto found = name_ids_.find(text); found != name_ids_.end()) return found->second;
  if (names_.size() == StableList<Name>::kCapacity) return overflow_name_;
  const NameId id = names_.push({std::string(text), hash_text(text), state_named(text), core_named(text)});
  return name_ids_[names_[id].text] = id;
}

void Dictionary::note_module(NameId name, NameId module) {
  if (module != 0) is_only_in_kernel_.try_emplace(name, true).first->second &= text(module) == kKernelModule;
}

bool Dictionary::is_kernel_name(NameId name) const {
  const std::lock_guard lock(mutex_);
  const auto found = is_only_in_kernel_.find(name);
  return found != is_only_in_kernel_.end() && found->second;
}

SiteId Dictionary::intern(const Site& site) {
  note_module(site.name, site.module);
  if (site.color != 0) site_colors_.try_emplace(site.name, site.color);
  if (const auto style = parse_chart_style(text(site.function))) chart_styles_.try_emplace(site.name, *style);
  if (const auto found = site_ids_.find(site); found != site_ids_.end()) return found->second;
  return sites_.size() < StableList<Site>::kCapacity ? site_ids_[site] = sites_.push(site) : 0;
}

Site Dictionary::translated(Site stored) const {
  if (stored.line == 0 || stored.file != 0 || stored.module != 0) return stored;
  const Name& named = names_[stored.name];
  const uint32_t reference = stored.line - 1;
  if (named.core == reference || named.text == name_of_core_chart(text(stored.function), reference)) {
    stored.core = reference;
  } else if (named.state == RunState::running || named.text.starts_with("[thread ")) {
    stored.track = TrackIndex(reference);
  }
  if (stored.core || stored.track) stored.line = 0;
  return stored;
}

uint32_t Dictionary::site_color(NameId name) const {
  const std::lock_guard lock(mutex_);
  const auto found = site_colors_.find(name);
  return found != site_colors_.end() ? found->second : 0;
}

ChartStyle Dictionary::chart_style(NameId name) const {
  const std::lock_guard lock(mutex_);
  const auto found = chart_styles_.find(name);
  return found != chart_styles_.end() ? found->second : ChartStyle();
}

SiteId Dictionary::first_site_of(NameId name, bool needs_module) const {
  for (LabelId id = 0; id < labels_.size(); ++id) {
    const Label each = label(id);
    if (each.name == name && (!needs_module || sites_[each.site].module != 0)) return each.site;
  }
  return 0;
}

std::optional<NameId> Dictionary::find_name(std::string_view text) const {
  const std::lock_guard lock(mutex_);
  const auto found = name_ids_.find(text);
  return found != name_ids_.end() ? std::optional(found->second) : std::nullopt;
}

LabelId Dictionary::find_label(SiteId id) const {
  const std::lock_guard lock(mutex_);
  const auto found = label_ids_.find({id, sites_[id].name, sites_[id].color});
  return found != label_ids_.end() ? found->second : kNoLabel;
}

LabelId Dictionary::intern(const Label& label, LabelId if_full) {
  if (const auto found = label_ids_.find(label); found != label_ids_.end()) return found->second;
  if (labels_.size() == StableList<StoredLabel>::kCapacity) return if_full;
  const LabelId id = label_ids_[label] = labels_.push({label, label.name});
  if (is_named_after_function(id)) add_function_label(id);
  return id;
}

NameId Dictionary::add_name(std::string_view text) {
  const std::lock_guard lock(mutex_);
  return intern(text);
}

SiteId Dictionary::metric(std::string_view name, std::string_view unit) {
  const std::lock_guard lock(mutex_);
  return intern(Site{.name = intern(name), .unit = intern(unit)});
}

bool Dictionary::add_site(uint32_t stream, const SiteRecord& record) {
  constexpr size_t kWidestHole = 16;
  const std::lock_guard lock(mutex_);
  const Site site{intern(record.name), record.line,         record.color,          intern(record.function),
                  intern(record.file), intern(record.unit), intern(record.module), record.address};
  const auto [table, index] = table_and_index_of(stream, record.id);
  if (table >= stream_sites_.size()) stream_sites_.resize(table + 1);
  std::vector<LabelId>& labels = stream_sites_[table];
  const bool is_sparse = index > labels.size() + kWidestHole;
  if (index >= labels.size() && !is_sparse) labels.resize(index + 1, unknown_label_);
  (is_sparse ? sparse_sites_[{stream, record.id}] : labels[index]) =
      intern(Label{intern(translated(site)), site.name, site.color}, unknown_label_);
  return std::max({names_.size(), sites_.size(), labels_.size()}) < StableList<Site>::kCapacity;
}

LabelId Dictionary::label_of(uint32_t stream, uint32_t site) {
  const std::lock_guard lock(mutex_);
  if (!changed_groups_.empty()) name_new_functions();
  const auto [table, index] = table_and_index_of(stream, site);
  if (table < stream_sites_.size() && index < stream_sites_[table].size() &&
      stream_sites_[table][index] != unknown_label_)
    return stream_sites_[table][index];
  const auto sparse = sparse_sites_.find({stream, site});
  return sparse != sparse_sites_.end() ? sparse->second : unknown_label_;
}

LabelId Dictionary::label_of(uint32_t stream, const StackRecord& record) {
  LabelId label = label_of(stream, site_of(record.symbol));
  if (kind_of(record.symbol) == EventKind::begin_named) label = with_name(label, record.name);
  return record.color != 0 ? with_color(label, record.color) : label;
}

LabelId Dictionary::with_name(LabelId base, std::string_view name) {
  const std::lock_guard lock(mutex_);
  name = name.substr(0, kMaxTextBytes);
  Label named = labels_[base].recorded;
  if (const auto found = name_ids_.find(name); found != name_ids_.end()) {
    named.name = found->second;
  } else if (run_time_names_ < kMaxRunTimeNames && run_time_name_bytes_ < kMaxRunTimeNameBytes) {
    ++run_time_names_;
    run_time_name_bytes_ += name.size();
    named.name = intern(name);
  } else {
    named.name = overflow_name_;
  }
  return intern(named, base);
}

LabelId Dictionary::with_color(LabelId base, uint32_t color) {
  const std::lock_guard lock(mutex_);
  Label colored = labels_[base].recorded;
  colored.color = color;
  const bool full = labels_.size() >= sites_.size() + kMaxRunTimeLabels;
  return full && !label_ids_.contains(colored) ? base : intern(colored, base);
}

void Dictionary::write(Buffer& out) {
  const std::lock_guard lock(mutex_);
  out.put_uint(run_time_names_);
  out.put_uint(run_time_name_bytes_);
  out.put_uint(names_.size());
  for (NameId id = 0; id < names_.size(); ++id) out.put_text(names_[id].text);
  out.put_uint(sites_.size());
  for (SiteId id = 0; id < sites_.size(); ++id) {
    const Site& each = sites_[id];
    for (const uint32_t field :
         {each.name, stored_line(each), each.color, each.function, each.file, each.unit, each.module})
      out.put_uint(field);
    out.put_uint(each.address);
  }
  out.put_uint(labels_.size());
  for (LabelId id = 0; id < labels_.size(); ++id) {
    const Label& each = labels_[id].recorded;
    for (const uint32_t field : {each.site, each.name, each.color}) out.put_uint(field);
  }
  out.put_uint(stream_sites_.size());
  for (const std::vector<LabelId>& labels : stream_sites_) {
    out.put_uint(labels.size());
    for (const LabelId id : labels) out.put_uint(id);
  }
}

bool Dictionary::read(ByteReader& in) {
  const std::lock_guard lock(mutex_);
  run_time_names_ = in.get_uint32();
  run_time_name_bytes_ = in.get_uint();
  for (size_t id = 0, count = in.get_count(); id < count; ++id) {
    if (intern(in.get_text()) != id) return false;
  }
  for (size_t id = 0, count = in.get_count(); id < count; ++id) {
    const Site site{in.get_uint32(), in.get_uint32(), in.get_uint32(), in.get_uint32(),
                    in.get_uint32(), in.get_uint32(), in.get_uint32(), in.get_uint()};
    const NameId last = std::max({site.name, site.function, site.file, site.unit, site.module});
    if (last >= names_.size() || intern(translated(site)) != id) return false;
  }
  for (size_t id = 0, count = in.get_count(); id < count; ++id) {
    const Label each{in.get_uint32(sites_.size() - 1), in.get_uint32(names_.size() - 1), in.get_uint32()};
    if (intern(each, kNoLabel) != id) return false;
  }
  stream_sites_.resize(in.get_uint32(2 * kMaxStreams));
  for (std::vector<LabelId>& labels : stream_sites_) {
    labels.resize(in.get_count());
    for (LabelId& id : labels) id = in.get_uint32(labels_.size() - 1);
  }
  return in.ok();
}

void Dictionary::write_sparse_sites(Buffer& out) {
  const std::lock_guard lock(mutex_);
  out.put_uint(sparse_sites_.size());
  for (const auto& [key, id] : sparse_sites_) {
    for (const uint32_t field : {key.first, key.second, id}) out.put_uint(field);
  }
  write_shown_names(out);
}

void Dictionary::read_sparse_sites(ByteReader& in) {
  const std::lock_guard lock(mutex_);
  for (size_t count = in.done() ? 0 : in.get_count(); count != 0 && in.ok(); --count) {
    const std::pair key{in.get_uint32(), in.get_uint32()};
    sparse_sites_[key] = in.get_uint32(labels_.size() - 1);
  }
  read_shown_names(in);
}

}  // namespace kymo::capture
