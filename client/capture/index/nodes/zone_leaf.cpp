#include "client/capture/index/nodes/zone_leaf.hpp"

#include "client/capture/index/zone_walk.hpp"

namespace kymo::capture {
namespace {

class LeafFiller {
 public:
  struct Opener {
    LabelId label = kNoLabel;
    uint32_t* open_with_name = nullptr;
  };

  LeafFiller(ZoneLeaf& leaf, const Dictionary& dictionary) : leaf_(leaf), dictionary_(dictionary) {}

  Opener opener(LabelId label) { return {label, &open_by_name_[dictionary_.label(label).name]}; }

  void begin(const Opener& opener, Nanos time) {
    if (depth() == leaf_.rows.size()) leaf_.rows.emplace_back();
    const size_t parent = depth() != 0 ? leaf_.rows[depth() - 1].size() - 1 : 0;
    Zone& zone = leaf_.rows[depth()].emplace_back();
    zone.begin = time;
    zone.label = opener.label;
    zone.parent = parent & 0xfffffffU;
    zone.recursive = (*opener.open_with_name)++ != 0;
    stack_.push_back(opener.open_with_name);
  }

  void end(Nanos time) {
    innermost().end = time;
    --*stack_.back();
    stack_.pop_back();
  }

  void cut(Nanos time) { close(time, 0); }

  void close(Nanos time, uint32_t kept_depth) {
    while (depth() != 0) {
      innermost().continues = depth() <= kept_depth;
      innermost().unfinished = depth() > kept_depth;
      end(time);
    }
  }

  LabelId& innermost_label() { return innermost().label; }

  void detail(const DetailKey& key, EventKind kind, const Payload& payload) {
    const AttributeValue value = AttributeValue::of_event(kind, payload.number, payload.text);
    leaf_.details.push_back({depth() - 1, static_cast<uint32_t>(leaf_.rows[depth() - 1].size() - 1), key.text,
                             value.type, value.number, std::string(value.text)});
  }

  void amount(SiteId metric, int64_t value, Nanos time) {
    leaf_.amounts.push_back(
        {depth() - 1, static_cast<uint32_t>(leaf_.rows[depth() - 1].size() - 1), metric, value, time});
  }

  void position(SiteId site, int64_t level, Nanos time) {
    if (level >= 0 && level < depth())
      leaf_.positions.push_back(
          {static_cast<uint32_t>(level), site, time, static_cast<uint32_t>(leaf_.amounts.size())});
  }

  [[nodiscard]] uint32_t depth() const { return static_cast<uint32_t>(stack_.size()); }
  Zone& innermost() { return leaf_.rows[depth() - 1].back(); }

 private:
  ZoneLeaf& leaf_;
  const Dictionary& dictionary_;
  std::unordered_map<NameId, uint32_t> open_by_name_;
  std::vector<uint32_t*> stack_;
};

}  // namespace

size_t ZoneLeaf::bytes() const {
  size_t total = sizeof *this + rows.capacity() * sizeof(std::vector<Zone>) + details.capacity() * sizeof(ZoneDetail) +
                 amounts.capacity() * sizeof(ZoneAmount) + positions.capacity() * sizeof(ZonePosition);
  for (const std::vector<Zone>& row : rows) total += row.capacity() * sizeof(Zone);
  for (const ZoneDetail& detail : details) total += detail.text.size();
  return total;
}

bool ZoneLeaf::read(const Store& store, Dictionary& dictionary, const NodeRef& ref, const ZoneNode& node) {
  LeafFiller filler(*this, dictionary);
  for (const OpenZone& zone : node.stack) {
    filler.begin(filler.opener(zone.label), zone.begin);
    filler.innermost().inherited = filler.depth() <= node.inherited_depth;
  }

  thread_local Block block;
  thread_local std::vector<uint8_t> buffer;
  Nanos time = ref.begin;
  uint32_t events = 0;
  for (const Extent& extent : node.blocks) {
    Bytes body;
    if (!store.read_chunk(extent, ChunkKind::block, buffer, body) ||
        !dictionary.clocks.decode(node.stream, body, block))
      return false;
    if (block.times.empty() || block.times.front() < time || block.header.end > ref.end) return false;
    if (block.header.start_depth != filler.depth() || (events += block.header.events) > kMaxLeafEvents) return false;
    time = block.header.end;
    if (details.empty() && (ref.details & NodeRef::kDetails) != 0) details.reserve(block.payloads.size());
    walk_zones(block, node.stream, dictionary, filler);
  }
  filler.close(ref.end, node.kept_depth);
  for (std::vector<Zone>& row : rows) row.shrink_to_fit();
  return true;
}

ZoneRows ZoneLeaf::summarize(const NodeRef& ref, uint32_t most_buckets) const {
  const auto depths = static_cast<uint32_t>(std::min<size_t>(rows.size(), kMaxDrawnDepth));
  ZoneRowsBuilder builder(most_buckets);
  builder.cover(ref.begin, ref.end, depths);
  for (uint32_t depth = 0; depth < depths; ++depth) {
    for (const Zone& zone : rows[depth]) {
      builder.add(depth, zone.label, std::max(zone.begin, ref.begin), zone.end,
                  !zone.inherited && zone.begin >= ref.begin, !zone.continues && !zone.unfinished);
    }
  }
  return builder.build();
}

}  // namespace kymo::capture
