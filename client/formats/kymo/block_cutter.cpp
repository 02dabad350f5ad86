#include "client/formats/kymo/block_cutter.hpp"

#include <algorithm>

namespace kymo::formats {
namespace {

/// Each zone that crosses an edge costs a copy of the stack. Deeper ones lose their details, and their ends.
constexpr size_t kDeepestAtEdge = 1024;
constexpr size_t kMostDetails = 128;

bool begins_zone(EventKind kind) {
  return kind == EventKind::begin || kind == EventKind::begin_named;
}

bool ends_zones(EventKind kind) {
  return kind == EventKind::end || kind == EventKind::cut;
}

void add_detail(std::vector<CarriedZone::Detail>& details, Symbol symbol, const Payload& payload) {
  if (details.size() < kMostDetails) details.push_back({symbol, payload.number, std::string(payload.text)});
}

}  // namespace

void BlockCutter::follow(Symbol symbol, Nanos time, const Payload& payload) {
  switch (kind_of(symbol)) {
    case EventKind::begin:
    case EventKind::begin_named: stack_.push_back({symbol, 0, time, std::string(payload.text)}); break;
    case EventKind::end: stack_.pop_back(); break;
    case EventKind::cut: stack_.clear(); break;
    case EventKind::zone_color: stack_.back().color = static_cast<uint32_t>(payload.number); break;
    case EventKind::position:
      if (payload.number < 0 || payload.number >= std::ssize(stack_)) break;
      positions_.resize(std::max(positions_.size(), stack_.size()));
      positions_[static_cast<size_t>(payload.number)] = symbol;
      break;
    default: break;
  }
}

/// Starts at the source's first block, or goes on after a gap in the source.
void BlockCutter::resume(const Block& block) {
  if (part_ == Part::inside && block.header.start >= range_.to) leave(false);
  const size_t known = part_ == Part::after ? still_open_ : stack_.size();
  size_t same = 0;
  while (same < std::min(known, block.stack.size()) && stack_[same].begin == block.stack[same].begin &&
         stack_[same].symbol == block.stack[same].symbol)
    ++same;
  if (part_ == Part::after) {
    still_open_ = same;
    depth_ = block.stack.size();
    return;
  }
  stack_.resize(same);
  for (const StackRecord& zone : std::span(block.stack).subspan(same))
    stack_.push_back({zone.symbol, zone.color, zone.begin, std::string(zone.name)});
  observed_since_ = block.header.start;
  has_gap_ = true;
  if (observed_since_ < range_.to) return;
  // The whole range lies in the gap.
  if (memory_ != nullptr) memory_->write(output_, range_.from - 1);
  part_ = Part::after;
  depth_ = stack_.size();
  std::erase_if(stack_, [&](const CarriedZone& zone) { return zone.begin >= range_.to; });
  still_open_ = stack_.size();
  if (still_open_ != 0) output_.open(observed_since_, stack_, true);
}

/// A zone that ends at an edge belongs to the time before it.
void BlockCutter::advance(Nanos time, bool ends_zone) {
  if (part_ == Part::before && (time > range_.from || (time == range_.from && !ends_zone))) enter();
  if (part_ == Part::inside && (time > range_.to || (time == range_.to && !ends_zone))) leave(true);
}

void BlockCutter::enter() {
  output_.close();
  if (memory_ != nullptr) memory_->write(output_, range_.from - 1);
  memory_.reset();
  part_ = Part::inside;
  needs_checkpoint_ = true;
  has_gap_ = !stack_.empty() || observed_since_ > range_.from;
  const Nanos start = std::max(observed_since_, range_.from);
  // Only the innermost zone can be given details, so the stack is built up in steps.
  for (size_t depth = 0; depth < std::min(stack_.size(), kDeepestAtEdge); ++depth) {
    const std::vector<CarriedZone::Detail> details = std::exchange(stack_[depth].details, {});
    if (!details.empty()) output_.open(start, std::span(stack_).first(depth + 1), true);
    for (const CarriedZone::Detail& detail : details) output_.add(detail.symbol, start, {detail.number, detail.text});
  }
  output_.close();
  if (stack_.empty()) return;
  open_inside(start);
  write_positions();
}

/// Ends the part inside the range. Unless the source was observed up to the range's end, the open zones get no more
/// time.
void BlockCutter::leave(bool is_observed) {
  output_.close();
  has_gap_ |= !is_observed;
  if (!stack_.empty() || (!is_observed && output_.has_blocks())) open_inside(range_.to);
  output_.close();
  part_ = Part::after;
  depth_ = still_open_ = stack_.size();
}

void BlockCutter::open_inside(Nanos time) {
  time = std::max({time, observed_since_, range_.from});
  if (std::exchange(needs_checkpoint_, false) || has_gap_) {
    output_.open(time, stack_, std::exchange(has_gap_, false));
  } else {
    output_.open(time);
  }
}

/// A block of samples says anew at which line each open function is.
void BlockCutter::write_positions() {
  for (size_t depth = 0; depth < std::min(positions_.size(), stack_.size()); ++depth) {
    if (positions_[depth] != 0) output_.add(positions_[depth], output_.time(), {static_cast<int64_t>(depth)});
  }
}

void BlockCutter::take_before(Symbol symbol, Nanos time, Payload payload) {
  const EventKind kind = kind_of(symbol);
  follow(symbol, time, payload);
  if (begins_zone(kind) || ends_zones(kind)) return;
  if (is_detail(kind)) return add_detail(stack_.back().details, symbol, payload);
  if (kind == EventKind::zone_amount && memory_ != nullptr) return memory_->add(stack_, symbol, payload.number);
  if (editor_.keeps_outside(symbol, time, payload) == Keep::no || !editor_.edit(symbol, payload)) return;
  if (!output_.is_open()) output_.open(time, {}, true);
  output_.add(symbol, time, payload);
}

void BlockCutter::take_inside(Symbol symbol, Nanos time, Payload payload) {
  const std::optional<uint32_t> program_events = editor_.edit(symbol, payload);
  if (!program_events) return;
  if (!output_.is_open()) open_inside(source_->start);
  if (output_.is_full()) write_positions();
  output_.add(symbol, time, payload, *program_events);
  follow(symbol, time, payload);
}

void BlockCutter::take_after(Symbol symbol, Nanos time, Payload payload) {
  const EventKind kind = kind_of(symbol);
  const bool is_of_edge_zone = depth_ == still_open_ && depth_ != 0;
  if (begins_zone(kind)) {
    ++depth_;
  } else if (kind == EventKind::cut) {
    depth_ = still_open_ = 0;
  } else if (kind == EventKind::end) {
    if (is_of_edge_zone && depth_ <= kDeepestAtEdge)
      late_.push_back({time, depth_, {symbol}, std::move(stack_[depth_ - 1].details)});
    still_open_ = std::min(still_open_, --depth_);
  } else if (is_detail(kind) || kind == EventKind::zone_color) {
    if (is_of_edge_zone) add_detail(stack_[depth_ - 1].details, symbol, payload);
  } else if (const Keep keep = editor_.keeps_outside(symbol, time, payload);
             keep != Keep::no && editor_.edit(symbol, payload)) {
    if (keep == Keep::at_its_time)
      return late_.push_back(
          {time, std::min(still_open_, kDeepestAtEdge), {symbol, payload.number, std::string(payload.text)}});
    if (!output_.is_open()) output_.open(range_.to, stack_, false);
    output_.add(symbol, range_.to, payload);
  }
}

void BlockCutter::take(const Block& block) {
  const BlockHeader& header = block.header;
  if (source_ && header.start < source_->end) return;
  if (!source_ || header.sequence != source_->sequence + 1 ||
      header.start_depth != (part_ == Part::after ? depth_ : stack_.size())) {
    if (!block.is_checkpoint()) return;
    resume(block);
  }
  source_ = header;
  needs_checkpoint_ |= block.is_checkpoint();

  const Payload* next_payload = block.payloads.data();
  for (size_t event = 0; event < block.symbols.size(); ++event) {
    const Symbol symbol = block.palette[block.symbols[event]];
    const Nanos time = block.times[event];
    const Payload payload = has_payload(symbol) ? *next_payload++ : Payload{};
    advance(time, ends_zones(kind_of(symbol)));
    switch (part_) {
      case Part::before: take_before(symbol, time, payload); break;
      case Part::inside: take_inside(symbol, time, payload); break;
      case Part::after: take_after(symbol, time, payload); break;
    }
  }
  advance(header.end, true);

  const uint32_t ending = part_ != Part::after ? header.flags & kBlockThreadEnded : 0;
  if (!output_.is_open() && part_ == Part::inside) open_inside(header.end);
  if (!output_.is_open() && ending != 0) output_.open(header.end, {}, true);
  if (part_ == Part::inside && header.start >= range_.from && output_.events() == header.events)
    output_.set_program_events(header.program_events);
  output_.close(ending);
}

void BlockCutter::finish(Nanos zones_end, Nanos stream_end) {
  if (part_ == Part::before && (stack_.empty() || zones_end < range_.from)) stack_.clear();
  if (part_ == Part::before) enter();
  if (part_ == Part::inside && !stack_.empty()) {
    const Nanos end = std::min(zones_end, range_.to);
    open_inside(end);
    if (end < stream_end) output_.add(make_symbol(EventKind::cut), end);
  }
  // The index knows a gap to be harmless if it starts at the end of the range.
  if (!late_.empty() && output_.time() < range_.to) output_.open(range_.to, stack_, false);
  for (const LateEvent& late : late_) {
    output_.open(late.time, std::span(stack_).first(late.depth), true);
    for (const CarriedZone::Detail& detail : late.details)
      output_.add(detail.symbol, late.time, {detail.number, detail.text});
    output_.add(late.event.symbol, late.time, {late.event.number, late.event.text});
  }
  output_.close();
}

}  // namespace kymo::formats
