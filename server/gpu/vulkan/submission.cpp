#include "server/gpu/vulkan/submission.hpp"

#include <algorithm>
#include <utility>

#include "server/gpu/call_zones.hpp"

namespace kymo::gpu::vulkan {
namespace {

constinit kymo_site submit_site = site_named("submit");
constinit kymo_site command_buffer_site = site_named("command buffer");
constinit kymo_site carried_label_site = site_named("label");

constexpr uint32_t kCommandBufferLevel = 2;
/// A program that never ends its labels must not make every command buffer deeper.
constexpr size_t kMostCarriedLabels = 16;

uint32_t stamp_in_submission(const Execution& execution, uint32_t stamp) {
  return stamp != kNoStamp ? execution.first_result + stamp : kNoStamp;
}

}  // namespace

void ZonePairing::begin_command_buffer(const Execution& execution, uint32_t stamp) {
  command_buffer_ = zones_.size();
  zones_.push_back({&command_buffer_site, execution.name, kCommandBufferLevel, stamp});
  for (std::string& label : std::exchange(carried_labels_, {})) {
    open_.push_back({Mark::Kind::label, zones_.size()});
    zones_.push_back({&carried_label_site, names_.emplace_back(std::move(label)),
                      kCommandBufferLevel + static_cast<uint32_t>(open_.size()), stamp});
  }
}

void ZonePairing::take(const Execution& execution, const Mark& mark) {
  const uint32_t stamp = stamp_in_submission(execution, mark.stamp);
  if (mark.site != nullptr) {
    // A zone whose parent has ended before it still lies deeper.
    const uint32_t level = (open_.empty() ? kCommandBufferLevel : zones_[open_.back().zone].level) + 1;
    open_.push_back({mark.kind, zones_.size()});
    zones_.push_back({mark.site, execution.recording->name_of(mark), level, stamp});
    return;
  }
  const auto outermost = open_.rend() - static_cast<ptrdiff_t>(queue_labels_);
  const auto found = std::ranges::find(open_.rbegin(), outermost, mark.kind, &Open::kind);
  if (found == outermost) return;
  zones_[found->zone].end = stamp;
  open_.erase(std::next(found).base());
}

void ZonePairing::end_command_buffer(uint32_t stamp) {
  zones_[command_buffer_].end = stamp;
  for (const Open& open : open_) {
    zones_[open.zone].end = stamp;
    if (open.kind == Mark::Kind::label && carried_labels_.size() < kMostCarriedLabels)
      carried_labels_.emplace_back(zones_[open.zone].name);
  }
  open_.clear();
}

std::span<const StampedZone> ZonePairing::zones_of(const Submission& submission) {
  zones_.clear();
  names_.clear();
  for (const std::string& label : submission.queue_labels) {
    const auto innermost_end = carried_labels_.begin() + static_cast<ptrdiff_t>(queue_labels_);
    if (label.empty() && dropped_labels_ != 0) {
      --dropped_labels_;
    } else if (label.empty() && queue_labels_ != 0) {
      carried_labels_.erase(innermost_end - 1);
      --queue_labels_;
    } else if (!label.empty() && queue_labels_ == kMostCarriedLabels) {
      ++dropped_labels_;
    } else if (!label.empty()) {
      carried_labels_.insert(innermost_end, label);
      ++queue_labels_;
    }
  }

  size_t batch = 0;
  uint32_t boundary = kNoStamp;
  bool is_suspended = false;  // two command buffers that share a render pass are one zone
  for (const Execution& execution : submission.executions) {
    const Recording& recording = *execution.recording;
    const uint32_t end = stamp_in_submission(execution, recording.end_stamp);
    if (execution.starts_batch) {
      if (std::exchange(is_suspended, false)) end_command_buffer(kNoStamp);
      batch = zones_.size();
      zones_.push_back({&submit_site, {}, 1, boundary = end});
      continue;
    }
    if (!is_suspended) begin_command_buffer(execution, boundary);
    for (const Mark& mark : recording.marks) take(execution, mark);
    if ((is_suspended = recording.ends_suspended)) continue;
    end_command_buffer(zones_[batch].end = boundary = end);
  }
  if (is_suspended) end_command_buffer(kNoStamp);
  return zones_;
}

}  // namespace kymo::gpu::vulkan
