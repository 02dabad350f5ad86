#include "client/formats/kymo/copy_filter.hpp"

namespace kymo::formats {

CopyFilter::CopyFilter(Reader& reader, const Track& carrier, Range range)
    : range_(range), at_start_(stack_at(reader, carrier, range.from, kMaxDepth).zones) {}

bool CopyFilter::begin(Nanos time) {
  const bool is_open_at_start = depth_ < at_start_.size() && at_start_[depth_].begin == time;
  const bool is_kept = kept_depth_ == depth_ && (depth_ == 0 || is_open_at_start || range_.overlaps(time, time));
  ++depth_;
  if (is_kept) ++kept_depth_;
  return is_kept;
}

bool CopyFilter::apply(Block& block) {
  if (block.is_checkpoint()) {
    depth_ = kept_depth_ = 0;
    for (const StackRecord& zone : block.stack) begin(zone.begin);
    block.stack.resize(kept_depth_);
  } else if (block.header.start_depth != depth_) {
    return false;
  }
  block.header.start_depth = kept_depth_;

  size_t events = 0;
  size_t payloads = 0;
  for (size_t event = 0, payload = 0; event < block.symbols.size(); ++event) {
    const Symbol symbol = block.palette[block.symbols[event]];
    const EventKind kind = kind_of(symbol);
    const bool begins = kind == EventKind::begin || kind == EventKind::begin_named;
    const bool is_kept = begins ? begin(block.times[event]) : kind == EventKind::cut || kept_depth_ == depth_;
    if (kind == EventKind::end) kept_depth_ = std::min(kept_depth_, --depth_);
    if (kind == EventKind::cut) depth_ = kept_depth_ = 0;
    if (has_payload(symbol)) ++payload;
    if (!is_kept) continue;
    if (has_payload(symbol)) block.payloads[payloads++] = block.payloads[payload - 1];
    block.symbols[events] = block.symbols[event];
    block.times[events++] = block.times[event];
  }
  block.symbols.resize(events);
  block.times.resize(events);
  block.payloads.resize(payloads);
  block.header.events = static_cast<uint32_t>(events);
  return true;
}

}  // namespace kymo::formats
