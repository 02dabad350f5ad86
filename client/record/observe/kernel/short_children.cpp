#include "client/record/observe/kernel/short_children.hpp"

namespace kymo::record {

void ShortChildren::take(const Observation& observation, sources::Kernel& kernel) {
  constexpr Nanos kShortLife = 20 * kMillisecond;
  constexpr uint32_t kEnoughChildren = 8;
  constexpr size_t kMostSeparated = 1024;  // each keeps a descriptor

  if (observation.kind == Observed::born)
    births_[observation.thread] = {static_cast<uint32_t>(observation.number), observation.time};
  if (observation.kind != Observed::died) return;
  short_children_.erase(observation.thread);
  const auto birth = births_.extract(observation.thread);
  if (birth.empty() || observation.time - birth.mapped().time > kShortLife) return;
  if (++short_children_[birth.mapped().parent] != kEnoughChildren || separated_ == kMostSeparated) return;
  ++separated_;
  const int parent[] = {static_cast<int>(birth.mapped().parent)};
  kernel.separate({parent});
}

}  // namespace kymo::record
