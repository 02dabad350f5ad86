// The individual zones of one index leaf, decoded from the leaf's blocks.
#pragma once

#include "client/capture/index/nodes/zone_node.hpp"

namespace kymo::capture {

struct Zone {
  Nanos begin = 0;  // its true begin, which may be before the leaf's
  Nanos end = 0;    // the leaf's end, if the zone `continues`
  LabelId label = kNoLabel;
  uint32_t parent : 28 = 0;    // the parent's index in the row above
  bool inherited : 1 = false;  // the zone is in the previous leaf too
  bool continues : 1 = false;
  bool unfinished : 1 = false;
  bool recursive : 1 = false;  // a zone of the same name encloses it
};

/// An attribute, a text or a number that the program attached to a zone.
struct ZoneDetail {
  uint32_t depth = 0;
  uint32_t index = 0;
  std::string_view key;  // lasts as long as the capture
  AttributeType type = AttributeType::integer;
  int64_t number = 0;
  std::string text;

  [[nodiscard]] AttributeValue value() const { return {type, number, text}; }
  /// Whether it is a plain text or a plain number, which is shown without its key.
  [[nodiscard]] bool is_plain() const {
    return type == AttributeType::text ? key == kTextKey : type == AttributeType::integer && key == kNumberKey;
  }
  /// "key=value", or a plain text or number alone. It is not yet safe to print.
  [[nodiscard]] std::string spelling() const {
    return is_plain() ? spelling_of(value()) : std::string(key) + "=" + spelling_of(value());
  }

  /// Calls `visit(Attribute)` for the detail, and then for the attribute that its text names, if any.
  void visit_attributes(const auto& visit) const {
    visit(Attribute{key, value()});
    if (type != AttributeType::text || key != kTextKey) return;
    if (const std::optional<Attribute> named = attribute_in_text(text)) visit(*named);
  }
};

struct ZoneAmount {
  uint32_t depth = 0;
  uint32_t index = 0;
  SiteId metric = 0;
  int64_t value = 0;
  Nanos time = 0;
};

/// From `time` on, the sampled function at `depth` is at the line and address of `site`. Each block repeats these.
struct ZonePosition {
  uint32_t depth = 0;
  SiteId site = 0;
  Nanos time = 0;
  uint32_t amounts_before = 0;
};

/// Every zone that is open at some time in one leaf of the index.
struct ZoneLeaf {
  std::vector<std::vector<Zone>> rows;  // by depth, each in order of time
  std::vector<ZoneDetail> details;
  std::vector<ZoneAmount> amounts;
  std::vector<ZonePosition> positions;

  [[nodiscard]] size_t bytes() const;
  [[nodiscard]] bool read(const Store& store, Dictionary& dictionary, const NodeRef& ref, const ZoneNode& node);

  /// Builds drawing rows like those of the leaf's node, but with up to `most_buckets` buckets.
  [[nodiscard]] ZoneRows summarize(const NodeRef& ref, uint32_t most_buckets) const;
};

}  // namespace kymo::capture
