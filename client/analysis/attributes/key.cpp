#include "client/analysis/attributes/key.hpp"

#include <set>

#include "client/analysis/search/nearest_names.hpp"
#include "client/capture/model/text.hpp"

namespace kymo::analysis {
namespace {

/// In the order of Key::Kind.
constexpr std::array<std::string_view, 8> kBuiltInKeys{"",        "name",    "site",     "thread",
                                                       "process", "machine", "duration", "start"};
constexpr std::string_view kAttributePrefix = "args.";

/// Visits the attributes in the leaves under the nodes that `wants` accepts, until it accepts none.
void visit_keys(Reader& reader, const std::vector<NodeRef>& refs, const std::function<bool(const NodeRef&)>& wants,
                const std::function<void(const NodeRef&, const ZoneLeaf&)>& visit) {
  for (const NodeRef& ref : refs) {
    if ((ref.details & NodeRef::kDetails) == 0 || !wants(ref)) continue;
    ref.level == 0 ? visit(ref, reader.zones_once(ref))
                   : visit_keys(reader, reader.zone_node(ref)->children, wants, visit);
  }
}

bool has_categories(const Snapshot& snapshot, const Dictionary& dictionary) {
  if (std::ranges::none_of(snapshot.streams, &Stream::is_imported)) return false;
  for (LabelId label = 0; label < dictionary.label_count(); ++label) {
    if (category_of(dictionary.site_of_label(label)) != 0) return true;
  }
  return false;
}

std::vector<TrackIndex> tracks_where(const Snapshot& snapshot, const std::function<bool(const Track&)>& accepts) {
  std::vector<TrackIndex> tracks;
  for (const TrackIndex index : snapshot.tracks.indices()) {
    if (accepts(*snapshot.tracks[index])) tracks.push_back(index);
  }
  return tracks;
}

/// Reads only the leaves that may have it.
bool has_attribute(Reader& reader, const Snapshot& snapshot, std::span<const TrackIndex> tracks, std::string_view key) {
  bool is_found = key == kCategoryKey && has_categories(snapshot, reader.dictionary());
  const uint64_t bit = NodeRef::key_bit(key);
  for (const TrackIndex track : tracks) {
    visit_keys(
        reader, snapshot.tracks[track]->roots,
        [&](const NodeRef& ref) { return !is_found && (ref.details & bit) != 0; },
        [&](const NodeRef&, const ZoneLeaf& leaf) {
          for (const ZoneDetail& detail : leaf.details)
            detail.visit_attributes([&](const Attribute& attribute) { is_found |= attribute.key == key; });
        });
  }
  return is_found;
}

}  // namespace

Key Key::named(std::string_view text) {
  const auto* built_in = std::find(kBuiltInKeys.begin() + 1, kBuiltInKeys.end(), text);
  if (built_in != kBuiltInKeys.end()) return {static_cast<Kind>(built_in - kBuiltInKeys.begin())};
  if (text.starts_with(kAttributePrefix)) text.remove_prefix(kAttributePrefix.size());
  return {Kind::attribute, std::string(text)};
}

std::string Key::spelling() const {
  if (kind != Kind::attribute) return std::string(kBuiltInKeys[static_cast<size_t>(kind)]);
  return named(attribute) == *this ? attribute : std::string(kAttributePrefix) + attribute;
}

Value owned(const AttributeValue& value) {
  switch (value.type) {
    case AttributeType::integer: return value.number;
    case AttributeType::real: return value.real();
    case AttributeType::boolean: return value.number != 0;
    default: return std::string(value.text);
  }
}

std::string spelling_of(const Value& value) {
  if (const auto* integer = std::get_if<int64_t>(&value)) return std::to_string(*integer);
  if (const auto* real = std::get_if<double>(&value)) return capture::spelling_of(AttributeValue::of_real(*real));
  if (const auto* truth = std::get_if<bool>(&value)) return capture::spelling_of(AttributeValue::of_boolean(*truth));
  const auto* text = std::get_if<std::string>(&value);
  return text != nullptr ? *text : "(none)";
}

std::string title_of_site(const Dictionary& dictionary, const Site& site) {
  return site.file != 0 ? dictionary.text(site.file) + ":" + std::to_string(site.line) : dictionary.text(site.name);
}

std::vector<std::string> sample_keys(Reader& reader, const Snapshot& snapshot, std::span<const TrackIndex> tracks) {
  constexpr size_t kMostKeys = 2000;
  std::set<std::string, std::less<>> keys;
  if (has_categories(snapshot, reader.dictionary())) keys.emplace(kCategoryKey);
  uint64_t seen = 0;
  int spare_leaves = 32;
  for (const TrackIndex track : tracks) {
    int spare_in_track = 2;
    const auto wants = [&](const NodeRef& ref) {
      return (ref.details & ~seen) != 0 || std::min(spare_leaves, spare_in_track) > 0;
    };
    visit_keys(reader, snapshot.tracks[track]->roots, wants, [&](const NodeRef& ref, const ZoneLeaf& leaf) {
      seen |= ref.details;
      --spare_leaves;
      --spare_in_track;
      for (const ZoneDetail& detail : leaf.details) {
        detail.visit_attributes([&](const Attribute& attribute) {
          if (keys.size() < kMostKeys && !keys.contains(attribute.key)) keys.emplace(attribute.key);
        });
      }
    });
  }
  return {keys.begin(), keys.end()};
}

Status check_key(Reader& reader, const Snapshot& snapshot, const Key& key, bool is_of_spans) {
  if (key.kind != Key::Kind::attribute) return {};
  const std::vector<TrackIndex> spans =
      tracks_where(snapshot, [](const Track& each) { return each.kind == TrackKind::spans; });
  const std::vector<TrackIndex> zones = tracks_where(
      snapshot, [](const Track& each) { return each.traits().has_own_zones || each.kind == TrackKind::samples; });
  if (has_attribute(reader, snapshot, is_of_spans ? spans : zones, key.attribute)) return {};
  const std::string message =
      std::string(is_of_spans ? "no span" : "no zone") + " has the attribute '" + printable(key.attribute) + "'";
  if (has_attribute(reader, snapshot, is_of_spans ? zones : spans, key.attribute))
    return Error{message + (is_of_spans ? "; zones have it" : "; spans have it, which --spans chooses")};
  std::vector<std::string> keys = sample_keys(reader, snapshot, is_of_spans ? spans : zones);
  const bool has_none = keys.empty();
  keys.insert(keys.end(), kBuiltInKeys.begin() + 1, kBuiltInKeys.end());
  return Error{message + nearest_names(key.attribute, keys) +
               (has_none ? "; KYMO_ARG(key, value) gives a zone an attribute" : "")};
}

}  // namespace kymo::analysis
