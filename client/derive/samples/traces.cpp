#include "client/derive/samples/traces.hpp"

#include <fmt/core.h>

#include "client/capture/model/runtime_frames.hpp"
#include "client/capture/model/sample_frames.hpp"
#include "client/derive/samples/stack_text.hpp"

namespace kymo::derive {
namespace {

constexpr size_t kMostNodes = size_t{1} << 22U;
constexpr size_t kMostKnownPaths = size_t{1} << 19U;
constexpr size_t kLongestPath = 2048;

/// Kymo's versions of Tracy's headers take a stack inside inline functions, which are no part of the program.
bool is_in_tracy_headers(std::string_view file) {
  return file.find("kymo/compat/") != std::string_view::npos;
}

}  // namespace

uint32_t Traces::site_for(const SiteRecord& record) {
  if (!context_.writer.has_room_for_sites()) return context_.writer.add_site({});
  const auto [entry, is_new] = sites_.try_emplace(fmt::format("{}\n{}\n{}\n{}\n{}\n{}", record.name, record.function,
                                                              record.file, record.line, record.unit, record.module));
  if (is_new) {
    entry->second = context_.writer.add_site(record);
    if (!is_runtime_frame(record.name, record.file))
      names_[entry->second] = std::string_view(entry->first).substr(0, record.name.size());
  }
  return entry->second;
}

const std::string& Traces::words_for(uint32_t path) {
  constexpr size_t kMostKept = 4096;
  constexpr size_t kEnoughBytes = 400;
  if (words_.size() == kMostKept) words_.clear();
  std::string& words = words_[path];
  if (!words.empty()) return words;
  for (; path != 0 && words.size() < kEnoughBytes; path = nodes_[path].parent) {
    const std::string_view name = names_[nodes_[path].site].substr(0, kEnoughBytes);
    if (!name.empty()) words.append(words.empty() ? "Called from " : " ← ").append(name);
  }
  return path != 0 ? words += " ← …" : words;
}

std::string_view Traces::caller_in(uint32_t path) {
  for (; path != 0; path = nodes_[path].parent) {
    if (const std::string_view name = names_[nodes_[path].site]; !name.empty()) return name;
  }
  return {};
}

std::string_view Traces::location_in(std::string_view frames) const {
  std::string_view location;
  for (ByteReader in(as_bytes(frames.substr(0, kLongestPath))); !in.done();) {
    if (const auto found = locations_.find(in.get_uint32(kMaxSites - 1)); found != locations_.end())
      location = found->second;
  }
  return location;
}

const std::string& Traces::text_of(std::string_view frames) {
  constexpr size_t kMostKept = 4096;
  frames = frames.substr(0, kLongestPath);
  if (const auto known = texts_.find(frames); known != texts_.end()) return known->second;
  if (texts_.size() == kMostKept) texts_.clear();
  const Dictionary& dictionary = context_.writer.dictionary();
  std::vector<CodeFrame> stack;
  for (ByteReader in(as_bytes(frames)); !in.done();) {
    const uint32_t id = in.get_uint32(kMaxSites - 1);
    const Site& site = dictionary.site_of_label(context_.writer.label_of(id));
    if (id == 0 || site.module == 0) {
      stack.push_back({.name = id == 0 ? "[truncated]" : dictionary.text(site.name),
                       .file = dictionary.text(site.file),
                       .line = site.line});
    } else {
      std::ranges::move(symbols_.stack_at(dictionary.text(site.module), site.address, context_.writer),
                        std::back_inserter(stack));
    }
  }
  while (stack.size() > 1 && is_in_tracy_headers(stack.back().file)) stack.pop_back();
  return texts_[std::string(frames)] = text_of_stack(stack);
}

void Traces::write_stack(TrackIndex thread, uint32_t path, std::string_view text, Nanos time) {
  const uint32_t track = path != 0 ? track_for(thread, path, 0, time) : 0;
  if (track == 0) return;
  write(track, path, time, {{metric("call stacks", ""), 1}});
  context_.writer.add(tracks_[track].id, make_symbol(EventKind::message), time, 0,
                      std::string(kStackHeading).append(text));
}

uint32_t Traces::metric(std::string_view name, std::string_view unit) {
  return site_for({.name = name, .unit = unit});
}

/// Past the limits, a path's amounts go to the nearest of its callers that is known.
uint32_t Traces::child(uint32_t parent, uint32_t site, bool is_of_zones) {
  if (parent != 0 && nodes_[parent].depth == kDeepest) return parent;
  const uint32_t key = site << 1U | (is_of_zones ? 1U : 0U);
  if (parent != 0 && nodes_.size() >= kMostNodes) {
    const uint32_t known = children_.find(parent, key);
    return known != 0 ? known : parent;
  }
  uint32_t& index = children_(parent, key);
  if (index == 0) {
    index = static_cast<uint32_t>(nodes_.size());
    nodes_.push_back({parent, site, static_cast<uint16_t>(nodes_[parent].depth + 1), is_of_zones});
  }
  return index;
}

const std::vector<uint32_t>& Traces::functions_at(uint32_t site) {
  std::vector<uint32_t>& functions = functions_[site];
  if (!functions.empty()) return functions;
  const Dictionary& dictionary = context_.writer.dictionary();
  const Site& code_site = dictionary.site(dictionary.label(context_.writer.label_of(site)).site);
  const std::string& module = dictionary.text(code_site.module);
  if (module.empty()) return functions = {site};
  for (const CodeFrame& each : symbols_.stack_at(module, code_site.address, context_.writer)) {
    if (!functions.empty() && is_in_tracy_headers(each.file)) break;
    functions.push_back(site_for(function_record(each, module)));
    if (!is_runtime_frame(each.name, each.own_file))
      locations_[site] =
          each.line != 0 ? fmt::format("{}:{}", each.file.substr(each.file.rfind('/') + 1), each.line) : "";
  }
  return functions;
}

uint32_t Traces::path_of(std::string_view frames) {
  if (frames.empty()) return 0;
  frames = frames.substr(0, kLongestPath);
  const uint64_t hash = std::hash<std::string_view>()(frames);
  const auto high = static_cast<uint32_t>(hash >> 32U);
  const auto low = static_cast<uint32_t>(hash);
  if (const uint32_t known = known_paths_.find(high, low); known != 0) return known;
  const auto truncated = [&] { return site_for({.name = "[truncated]"}); };
  std::vector<uint32_t> functions;
  for (ByteReader in(as_bytes(frames)); !in.done();) {
    const uint32_t site = in.get_uint32(kMaxSites - 1);
    for (const uint32_t function : site != 0 ? functions_at(site) : std::vector{truncated()})
      functions.push_back(function);
  }
  const std::span kept = std::span(functions).last(std::min(functions.size(), kDeepest));
  if (kept.size() != functions.size()) kept[0] = truncated();
  uint32_t path = 0;
  for (const uint32_t function : kept) path = child(path, function, false);
  if (++paths_learnt_ % kMostKnownPaths == 0) known_paths_ = {};
  return known_paths_(high, low) = path;
}

uint32_t Traces::inside(uint32_t parent, LabelId zone) {
  uint32_t& site = zone_sites_[zone];
  if (site == 0) {
    const Dictionary& dictionary = context_.writer.dictionary();
    const Label& label = dictionary.label(zone);
    const Site& own = dictionary.site(label.site);
    // A function's shown name may still change, so its site keeps the name that was recorded.
    const bool is_function = dictionary.is_named_after_function(zone);
    site = site_for({0, own.line, own.color, dictionary.text(is_function ? own.name : label.name),
                     dictionary.text(own.function), dictionary.text(own.file),
                     is_function ? std::string_view(dictionary.text(own.unit)) : std::string_view(),
                     dictionary.text(own.module), own.address});
  }
  return child(parent, site, true);
}

uint32_t Traces::outside() {
  if (outside_ == 0) outside_ = child(0, site_for({.name = "(in no zone)"}), true);
  return outside_;
}

uint32_t Traces::track_for(TrackIndex thread, uint32_t path, uint32_t pool, Nanos time) {
  const bool has_zones = is_of_zones(path);
  const uint32_t key = (pool != 0 ? pool - kFirstTrackId + 1 : 0) << 1U | (has_zones ? 1U : 0U);
  if (const uint32_t known = track_indices_.find(thread, key); known != 0) return known;
  // With very many threads, the totals matter more than which thread they belong to.
  if (const uint32_t shared = track_indices_.find(kNoTrack, key); shared != 0 && !context_.has_spare_tracks()) {
    context_.note_limit(
        "there are too many tracks, so from thread '{}' on, stacks of waits and allocations are counted "
        "under an earlier thread",
        context_.writer.track_at(thread).name);
    return shared;
  }
  const uint32_t id = context_.open({.kind = has_zones ? TrackKind::zone_traces : TrackKind::traces,
                                     .start = time,
                                     .event = std::string(has_zones ? "" : kTracesEvent),
                                     .unit = "ns",
                                     .parent = pool,
                                     .subject = context_.subject(thread)});
  if (id == 0) return 0;
  metric(kSamplesMetric, "");  // tables with traces name this metric, even where there are no samples
  tracks_.push_back({id});
  const auto index = static_cast<uint32_t>(tracks_.size() - 1);
  track_indices_(kNoTrack, key) = index;
  return track_indices_(thread, key) = index;
}

void Traces::write(uint32_t track, uint32_t path, Nanos time,
                   std::initializer_list<std::pair<uint32_t, int64_t>> amounts) {
  if (track == 0 || path == 0) return;
  TrackWriter& writer = context_.writer;
  const uint32_t id = tracks_[track].id;
  entered_.clear();
  uint32_t shared = std::exchange(tracks_[track].path, path);
  for (uint32_t wanted = path; shared != wanted;) {
    if (nodes_[shared].depth > nodes_[wanted].depth) {
      shared = nodes_[shared].parent;
    } else {
      entered_.push_back(nodes_[wanted].site);
      wanted = nodes_[wanted].parent;
    }
  }
  writer.leave(id, nodes_[shared].depth, time);
  for (size_t index = entered_.size(); index-- != 0;) writer.begin(id, entered_[index], time);
  for (const auto& [site, amount] : amounts) {
    if (amount != 0) writer.add(id, make_symbol(EventKind::zone_amount, site), time, amount);
  }
}

}  // namespace kymo::derive
