// Finds the rows of a GroupTable that a zone or a sample belongs to.
#pragma once

#include <set>

#include "client/analysis/attributes/grouping.hpp"
#include "client/analysis/scan/scan_context.hpp"
#include "client/analysis/thread_title.hpp"

namespace kymo::analysis {

class GroupRows {
 public:
  GroupRows(ScanContext& context, const GroupRequest& request);

  /// Collects the zone's values of the keys. With `inherits`, a missing attribute comes from the zones around it.
  /// Returns whether it has any of the attributes that the request names.
  bool read(ScannedZone zone, bool inherits);
  /// Takes the attributes that are still missing from `zone` and the zones around it.
  void inherit(ScannedZone zone);
  [[nodiscard]] bool lacks_attributes() const;
  /// The values of the request's measured attribute.
  [[nodiscard]] std::span<const double> numbers() const { return numbers_; }

  /// Appends the indices of the rows for those values to `found`, and adds the rows that are new.
  void find(NameId name, std::vector<uint32_t>& found);
  void clear();

  std::vector<GroupRow> rows;
  bool has_rest = false;
  const bool needs_attributes;

 private:
  void take_attributes(ScannedZone zone);
  [[nodiscard]] Value value_of_built_in(Key::Kind kind) const;
  uint32_t row_for(NameId name);
  void find_from(size_t key, NameId name, std::vector<uint32_t>& found);

  ScanContext& context_;
  const GroupRequest& request_;
  FirstTracks first_tracks_;
  std::map<std::pair<NameId, uint32_t>, SiteId> first_sites_;  // by file and line

  // Of the zone that was read last.
  ScannedZone zone_;
  TrackIndex track_ = kNoTrack;
  TrackIndex first_track_ = kNoTrack;
  std::vector<std::vector<AttributeValue>> values_;  // by key; a number stands for the value of a built-in one
  std::vector<uint8_t> is_settled_;                  // by key: an inner zone has given its values
  std::vector<double> numbers_;
  bool has_attribute_ = false;

  std::vector<const AttributeValue*> chosen_;  // by key, or null for none
  std::string encoded_;
  std::unordered_map<std::string, uint32_t> indices_;
  std::vector<uint32_t> rows_by_name_;  // plus 1; without keys, and for the rows of the rest
};

}  // namespace kymo::analysis
