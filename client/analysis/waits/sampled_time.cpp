#include "client/analysis/waits/sampled_time.hpp"

namespace kymo::analysis {
namespace {

class SampledTimeAdder {
 public:
  SampledTimeAdder(Reader& reader, Range range) : reader_(reader), range_(range) {}

  /// Returns false if a part could not be read.
  bool add(const std::vector<NodeRef>& refs) {
    return std::ranges::all_of(
        refs, [&](const NodeRef& ref) { return ref.end < range_.from || ref.begin >= range_.to || add_node(ref); });
  }

  SampledTime result;

 private:
  bool add_node(const NodeRef& ref) {
    const auto node = reader_.zone_node(ref);
    if (node == nullptr) return false;
    const bool is_whole = range_.from <= ref.begin && ref.end < range_.to;
    if (const auto table = is_whole ? PathTable::decode(node->paths, reader_.dictionary()) : std::nullopt) {
      for (const PathAmount& amount : table->amounts)
        add_amount(table->rows[amount.path].label, amount.metric, amount.value);
      return true;
    }
    if (ref.level != 0) return add(node->children);
    if (!reader_.waits() && ++leaves_ > kMostCachedLeaves) return false;
    const auto leaf =
        is_whole && reader_.waits() ? std::make_shared<const ZoneLeaf>(reader_.zones_once(ref)) : reader_.zones(ref);
    if (leaf == nullptr) return false;
    for (const ZoneAmount& amount : leaf->amounts) {
      if (range_.overlaps(amount.time, amount.time))
        add_amount(leaf->rows[amount.depth][amount.index].label, amount.metric, amount.value);
    }
    return true;
  }

  void add_amount(LabelId innermost, SiteId metric, int64_t value) {
    const Dictionary& dictionary = reader_.dictionary();
    const FrameKind kind = kind_of_frame(dictionary, dictionary.site_of_label(innermost));
    const std::string& name = dictionary.text(dictionary.site(metric).name);
    if (name == kSamplesMetric && (kind == FrameKind::user || kind == FrameKind::kernel)) add_to(result.samples, value);
    if (name != kWeightMetric) return;
    switch (kind) {
      case FrameKind::user: return add_to(result.user, value);
      case FrameKind::kernel: return add_to(result.kernel, value);
      case FrameKind::unsampled: return add_to(result.unsampled, value);
      default: return add_to(result.off_core, value);
    }
  }

  static constexpr size_t kMostCachedLeaves = 64;

  Reader& reader_;
  Range range_;
  size_t leaves_ = 0;
};

}  // namespace

void SampledTime::merge(const SampledTime& other) {
  for (const auto part : {&SampledTime::user, &SampledTime::kernel, &SampledTime::unsampled, &SampledTime::off_core,
                          &SampledTime::samples})
    add_to(this->*part, other.*part);
}

SampledTime sampled_time(Reader& reader, const Track& track, Range range) {
  SampledTimeAdder adder(reader, range);
  return adder.add(track.roots) ? adder.result : SampledTime();
}

}  // namespace kymo::analysis
