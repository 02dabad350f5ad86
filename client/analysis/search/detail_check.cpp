#include "client/analysis/search/detail_check.hpp"

namespace kymo::analysis {
namespace {

constexpr DetailCheck::Needs kValue = 1;
constexpr DetailCheck::Needs kText = 2;
constexpr size_t kFewLeaves = 3;
constexpr size_t kLeavesPerJob = 64;

/// Lists the next leaves after the offset `after` in which the zone could get a detail. Returns false after a cache
/// miss.
bool list_leaves(Reader& reader, const std::vector<NodeRef>& refs, const FoundZone& zone, uint64_t after,
                 std::vector<NodeRef>& leaves) {
  for (const NodeRef& ref : refs) {
    if (ref.begin > zone.end || leaves.size() == kLeavesPerJob) break;
    if (ref.end < zone.begin || ref.extent.offset <= after || !ref.may_describe(zone.depth)) continue;
    if (ref.level == 0) {
      leaves.push_back(ref);
      continue;
    }
    const auto node = reader.zone_node(ref);
    if (node == nullptr || !list_leaves(reader, node->children, zone, after, leaves)) return false;
  }
  return true;
}

}  // namespace

DetailCheck::DetailCheck(const ZoneQuery& query, Nanos origin)
    : value_(query.value),
      text_(query.text),
      origin_(origin),
      all_((value_ ? kValue : 0) | (text_.is_empty() ? 0 : kText)) {
  of_details_ = all_;
  if (all_ != 0) node_bits_ = NodeRef::kDetails;
  Needs need = kText;
  for (const Condition& condition : query.conditions) {
    const Key& key = condition.key();
    if (key.kind == Key::Kind::name || key.kind == Key::Kind::thread || key.kind == Key::Kind::process ||
        key.kind == Key::Kind::machine)
      continue;
    all_ |= conditions_.emplace_back(condition, need <<= 1U).second;
    if (key.kind == Key::Kind::attribute) of_details_ |= need;
    if (key.is_indexed()) node_bits_ |= NodeRef::key_bit(key.attribute);
  }
}

DetailCheck::Needs DetailCheck::met_by(const Dictionary& dictionary, const FoundZone& zone) const {
  Needs met = 0;
  for (const auto& [condition, need] : conditions_) {
    bool is_met = false;
    switch (condition.key().kind) {
      case Key::Kind::start: is_met = condition.accepts(AttributeValue::of_integer(zone.begin - origin_)); break;
      case Key::Kind::duration:
        // An unfinished zone is only known to be at least so long.
        is_met = condition.accepts(AttributeValue::of_integer(zone.end - zone.begin)) &&
                 (!zone.unfinished || condition.test() == Condition::Test::greater ||
                  condition.test() == Condition::Test::at_least);
        break;
      case Key::Kind::site: {
        const std::string site = title_of_site(dictionary, dictionary.site_of_label(zone.label));
        is_met = condition.accepts_names({site, std::string_view(site).substr(site.rfind('/') + 1)});
        break;
      }
      default:
        if (condition.key().is_indexed()) continue;
        const NameId category = category_of(dictionary.site_of_label(zone.label));
        is_met = category != 0 && condition.accepts(AttributeValue::of_text(dictionary.text(category)));
    }
    if (is_met) met |= need;
  }
  return met;
}

DetailCheck::Needs DetailCheck::met_by(const ZoneDetail& detail) const {
  Needs met = 0;
  if (detail.type == AttributeType::text && !text_.is_empty() && text_.matches(detail.text)) met |= kText;
  if (detail.type == AttributeType::integer && value_ && value_->contains(detail.number)) met |= kValue;
  if (conditions_.empty()) return met;
  detail.visit_attributes([&](const Attribute& attribute) {
    for (const auto& [condition, need] : conditions_) {
      if ((need & of_details_) != 0 && attribute.key == condition.key().attribute && condition.accepts(attribute.value))
        met |= need;
    }
  });
  return met;
}

DetailCheck::Needs DetailCheck::met_in(const ZoneLeaf& leaf, const FoundZone& zone) const {
  Needs met = 0;
  for (const ZoneDetail& detail : leaf.details) {
    const Zone& owner = leaf.rows[detail.depth][detail.index];
    if (detail.depth == zone.depth && owner.begin == zone.begin && (owner.inherited || owner.continues))
      met |= met_by(detail);
  }
  return met;
}

DetailCheck::Progress DetailCheck::progress_of(const ZoneKey& key) {
  const std::lock_guard lock(mutex_);
  const auto found = long_zones_.find(key);
  return found != long_zones_.end() ? found->second : Progress();
}

void DetailCheck::go_through(Reader& reader, const ZoneKey& key, const FoundZone& zone,
                             const std::vector<NodeRef>& leaves) {
  Needs met = 0;
  for (const NodeRef& leaf : leaves) met |= met_in(reader.zones_once(leaf), zone);
  const std::lock_guard lock(mutex_);
  Progress& progress = long_zones_[key];
  progress = {progress.met | met, std::max(progress.last_leaf, leaves.back().extent.offset)};
}

DetailCheck::Needs DetailCheck::met_by(Reader& reader, const Track& track, const FoundZone& zone) {
  const ZoneKey key{track.stream, track.id, zone.depth, zone.begin};
  for (;;) {
    Progress progress = progress_of(key);
    std::vector<NodeRef> leaves;
    if (progress.met == of_details_ || !list_leaves(reader, track.roots, zone, progress.last_leaf, leaves))
      return progress.met;
    if (leaves.size() <= kFewLeaves) {
      for (const NodeRef& ref : leaves) {
        if (const auto leaf = reader.zones(ref)) progress.met |= met_in(*leaf, zone);
      }
      return progress.met;
    }
    leaves.pop_back();  // the last leaf may still be growing
    if (!reader.waits()) {
      const uint64_t job = leaves[0].extent.offset ^ (uint64_t{zone.depth} + 1) << 50U;
      reader.defer(job, [self = shared_from_this(), key, zone, leaves](Reader& waiting) {
        self->go_through(waiting, key, zone, leaves);
      });
      return progress.met;
    }
    go_through(reader, key, zone, leaves);
  }
}

}  // namespace kymo::analysis
