// The keys that zones can be grouped and filtered by: their attributes, and a few facts that every zone has.
#pragma once

#include <variant>

#include "client/analysis/zones/zone_lookup.hpp"

namespace kymo::analysis {

struct Key {
  enum class Kind : uint8_t { attribute, name, site, thread, process, machine, duration, start };

  Kind kind = Kind::attribute;
  std::string attribute;

  /// "name", "site", "thread", "process", "machine", "duration" and "start" are built in. "args.name" is the attribute
  /// "name".
  static Key named(std::string_view text);
  /// The text that `named` reads as this key.
  [[nodiscard]] std::string spelling() const;
  /// Whether a zone has it only in nodes whose `details` have its bit. A category belongs to the zone's site.
  [[nodiscard]] bool is_indexed() const { return kind == Kind::attribute && attribute != kCategoryKey; }

  bool operator==(const Key&) const = default;
};

/// An attribute's value that owns its text, or none.
using Value = std::variant<std::monostate, int64_t, double, bool, std::string>;

Value owned(const AttributeValue& value);
/// As `spelling_of` an AttributeValue, or "(none)".
std::string spelling_of(const Value& value);

/// "file.cpp:12", or else the site's name.
std::string title_of_site(const Dictionary& dictionary, const Site& site);

/// The attributes' keys on these tracks, sorted. It reads a few leaves for each bit of the index, so a rare key may be
/// missing. The reader must be blocking.
std::vector<std::string> sample_keys(Reader& reader, const Snapshot& snapshot, std::span<const TrackIndex> tracks);

/// Fails if no zone of the capture has the key, or with `is_of_spans`, no span. The error names the nearest keys.
Status check_key(Reader& reader, const Snapshot& snapshot, const Key& key, bool is_of_spans = false);

}  // namespace kymo::analysis
