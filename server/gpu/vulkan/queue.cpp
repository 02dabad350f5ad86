// The part of Queue that follows submissions until they have finished, and reports them. queue_commands.cpp prepares
// them.
#include "server/gpu/vulkan/queue.hpp"

#include <algorithm>
#include <utility>

namespace kymo::gpu::vulkan {
namespace {

template <typename Visit>
void visit_simultaneous(Recording& recording, const Visit& visit) {
  if (!recording.is_simultaneous) return;
  visit(recording);
  for (const auto& secondary : recording.secondaries) visit_simultaneous(*secondary, visit);
}

}  // namespace

Queue::Queue(Device& device, VkQueue queue, uint32_t family)
    : device_(device),
      handle_(queue),
      family_index_(family),
      family_(device.families[family]),
      base_name_(std::string(family_.kind) + " queue") {}

Queue::~Queue() {
  for (Submission& submission : pending_) {
    kymo_track_fault(&track_, KYMO_FAULT_UNREAD, submission.number);
    if (submission.owns_fence) free_fences_.push_back(submission.fence);
  }
  if (name_) kymo_track_complete(&track_, kymo_now());
  for (VkFence fence : free_fences_) device_.next.DestroyFence(device_.handle, fence, nullptr);
  device_.next.DestroyCommandPool(device_.handle, pool_, nullptr);
}

void Queue::set_name(std::string_view name) {
  if (!name_ && !name.empty()) base_name_ = name;
}

void Queue::add_label(std::string_view name) {
  // A label with no submit in it has no zone.
  if (name.empty() && !labels_.empty() && !labels_.back().empty()) return labels_.pop_back();
  constexpr size_t kMostWaiting = 1024;
  if (labels_.size() < kMostWaiting) labels_.emplace_back(name);
}

void Queue::count_races(Submission& submission) {
  for (const Execution& execution : submission.executions) {
    visit_simultaneous(*execution.recording, [&](Recording& recording) { submission.races += recording.races; });
  }
  for (const Execution& execution : submission.executions) {
    visit_simultaneous(*execution.recording, [&](Recording& recording) {
      if (std::exchange(recording.last_queue, this) != this && recording.pending != 0) ++recording.races;
      ++recording.pending;
    });
  }
}

VkFence Queue::take_fence() {
  VkFence fence = VK_NULL_HANDLE;
  if (free_fences_.empty()) {
    const VkFenceCreateInfo info{VK_STRUCTURE_TYPE_FENCE_CREATE_INFO};
    return device_.next.CreateFence(device_.handle, &info, nullptr, &fence) == VK_SUCCESS ? fence : VK_NULL_HANDLE;
  }
  fence = free_fences_.back();
  free_fences_.pop_back();
  device_.next.ResetFences(device_.handle, 1, &fence);
  return fence;
}

VkFence Queue::prepare(std::span<Batch> batches, VkFence fence) {
  if (!name_) {
    kymo_track_create(&track_, name_.emplace(base_name_).c_str(), KYMO_TRACK_GPU, device_.tick, family_.timestamp_bits);
    needs_calibration_ = family_.timestamp_bits != 0;
    if (family_.readback == Readback::copy) ring_.emplace(device_);
  }
  device_.collect_locked();

  Submission submission{.queue_labels = std::exchange(labels_, {}), .fence = fence};
  list_executions(batches, submission);
  count_races(submission);
  if (family_.readback == Readback::none) {
    submission.fault = family_.timestamp_bits == 0 ? KYMO_FAULT_NO_TIMESTAMPS : KYMO_FAULT_NOT_TIMED;
  } else if (family_.readback == Readback::host) {
    read_before_reuse(submission);
  } else if (!(submission.range = ring_->take(submission.stamps))) {
    submission.fault = KYMO_FAULT_FULL;
  }
  std::span<const Execution> rest = submission.executions;
  for (Batch& batch : batches) {
    const size_t count = batch.commands.empty() ? 0 : batch.commands.size() + 1;
    if (count != 0 && family_.readback != Readback::none) {
      wrap(submission, rest.first(count), batch);
    } else if (batch.is_kept_whole) {
      batch.commands.clear();
    }
    rest = rest.subspan(count);
  }
  if (fence == VK_NULL_HANDLE) submission.owns_fence = (submission.fence = take_fence()) != VK_NULL_HANDLE;
  submission.time = kymo_now();
  submission.number = kymo_track_submit(&track_);
  return pending_.emplace_back(std::move(submission)).fence;
}

void Queue::note_sent(VkResult result) {
  Submission& submission = pending_.back();
  submission.is_sent = true;
  if (result == VK_SUCCESS) return;
  submission.fault = result == VK_ERROR_DEVICE_LOST ? KYMO_FAULT_LOST : KYMO_FAULT_NOT_TIMED;
  submission.is_finished = true;
  device_.collect_locked(result);
}

void Queue::release_fence(VkFence fence) {
  if (std::ranges::count(pending_, fence, &Submission::fence) == 0) return;
  collect();
  for (Submission& submission : pending_) {
    if (submission.fence == fence) submission.fence = VK_NULL_HANDLE;
  }
}

void Queue::note_idle() {
  for (Submission& submission : pending_) submission.is_finished = true;
}

void Queue::wait_for_own_fences() {
  constexpr uint64_t kPatience = 1'000'000'000;
  const auto last = std::ranges::find(pending_.rbegin(), pending_.rend(), true, &Submission::owns_fence);
  if (last != pending_.rend() && !last->is_finished && !device_.is_lost)
    device_.next.WaitForFences(device_.handle, 1, &last->fence, VK_TRUE, kPatience);
}

void Queue::collect() {
  // A fence also vouches for all that was submitted before it.
  size_t finished = 0;
  for (size_t index = 0; index < pending_.size() && pending_[index].is_sent; ++index) {
    Submission& submission = pending_[index];
    if (submission.is_finished) {
      // One that the driver refused says nothing of those before it.
      if (finished == index) ++finished;
      continue;
    }
    if (submission.fence == VK_NULL_HANDLE && !device_.is_lost) continue;
    const VkResult status =
        device_.is_lost ? VK_ERROR_DEVICE_LOST : device_.next.GetFenceStatus(device_.handle, submission.fence);
    if (status == VK_ERROR_DEVICE_LOST) {
      device_.is_lost = true;
      submission.fault = KYMO_FAULT_LOST;
    } else if (status != VK_SUCCESS) {
      break;
    }
    finished = index + 1;
  }
  if (finished == 0) return;
  for (; finished != 0; --finished) {
    report(pending_.front());
    recycle(pending_.front());
    pending_.pop_front();
  }
  kymo_track_complete(&track_, pending_.empty() ? kymo_now() : pending_.front().time);
}

void Queue::report(Submission& submission) {
  uint32_t races = 0;
  bool lacks_queries = false;
  for (const Execution& execution : submission.executions) {
    lacks_queries |= execution.recording->lacks_queries;
    visit_simultaneous(*execution.recording, [&](Recording& recording) {
      races += recording.races;
      --recording.pending;
    });
  }
  if (races != submission.races && !submission.fault) submission.fault = KYMO_FAULT_NOT_TIMED;
  const std::span<const StampedZone> zones = pairing_.zones_of(submission);
  if (submission.fault) return kymo_track_fault(&track_, *submission.fault, submission.number);

  if (family_.readback == Readback::host) read_by_host(submission);
  ticks_.clear();
  for (const QueryResult& result : submission.range ? ring_->results(*submission.range) : submission.read_by_host)
    ticks_.push_back(result.is_available != 0 ? result.ticks : kMissingTicks);
  report_zones(track_, submission.number, zones, ticks_, lacks_queries ? KYMO_FAULT_FULL : KYMO_FAULT_NOT_TIMED);
}

void Queue::recycle(Submission& submission) {
  if (submission.range) ring_->give_back(*submission.range);
  if (submission.owns_fence) free_fences_.push_back(submission.fence);
  free_commands_.insert(free_commands_.end(), submission.own_commands.begin(), submission.own_commands.end());
  for (Execution& execution : submission.executions) {
    if (execution.starts_batch) free_recordings_.push_back(std::move(execution.recording));
  }
}

void Queue::calibrate(std::optional<uint64_t> ticks, int64_t before, int64_t after) {
  needs_calibration_ = false;
  if (ticks && name_ && family_.timestamp_bits != 0) kymo_track_calibrate(&track_, *ticks, before, after);
}

}  // namespace kymo::gpu::vulkan
