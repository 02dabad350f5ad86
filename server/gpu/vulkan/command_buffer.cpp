#include "server/gpu/vulkan/command_buffer.hpp"

#include <algorithm>
#include <bit>
#include <shared_mutex>
#include <utility>

#include "server/gpu/call_zones.hpp"
#include "server/gpu/lasting.hpp"
#include "server/gpu/vulkan/device.hpp"

namespace kymo::gpu::vulkan {
namespace {

struct KnownCommandBuffers {
  std::shared_mutex mutex;
  std::unordered_map<VkCommandBuffer, std::unique_ptr<CommandBuffer>> by_handle;
};

/// A thread mostly records one command buffer after another, so it remembers the last, until any is freed.
struct LastFound {
  VkCommandBuffer handle;
  CommandBuffer* command_buffer;
  uint64_t removals;
};
constinit thread_local LastFound last_found{};
constinit std::atomic<uint64_t> removals = 0;

constinit kymo_site pass_site = site_named("render pass");

uint32_t views_inherited(Device& device, const VkCommandBufferInheritanceInfo& inherited) {
  if (inherited.renderPass != VK_NULL_HANDLE) return device.objects.views_of(inherited.renderPass);
  const auto* rendering = find_in_chain<VkCommandBufferInheritanceRenderingInfo>(
      inherited.pNext, VK_STRUCTURE_TYPE_COMMAND_BUFFER_INHERITANCE_RENDERING_INFO);
  return rendering != nullptr ? views_in_mask(rendering->viewMask) : 1;
}

}  // namespace

CommandBuffer* CommandBuffer::find(VkCommandBuffer handle) {
  const uint64_t removed = removals.load(std::memory_order_acquire);
  if (last_found.handle == handle && last_found.removals == removed) return last_found.command_buffer;
  auto& known = lasting<KnownCommandBuffers>();
  const std::shared_lock lock(known.mutex);
  const auto found = known.by_handle.find(handle);
  if (found == known.by_handle.end()) return nullptr;
  last_found = {handle, found->second.get(), removed};
  return found->second.get();
}

void CommandBuffer::add(VkCommandBuffer handle, std::unique_ptr<CommandBuffer> command_buffer) {
  auto& known = lasting<KnownCommandBuffers>();
  const std::lock_guard lock(known.mutex);
  known.by_handle[handle] = std::move(command_buffer);
}

void CommandBuffer::remove(VkCommandBuffer handle) {
  auto& known = lasting<KnownCommandBuffers>();
  const std::lock_guard lock(known.mutex);
  known.by_handle.erase(handle);
  removals.fetch_add(1, std::memory_order_release);
}

void CommandBuffer::begin(const VkCommandBufferBeginInfo& info) {
  if (recording != nullptr && recording.use_count() == 1) {
    // The thread that read the last results has let go of it.
    std::atomic_thread_fence(std::memory_order_acquire);
    recording->clear();
  } else {
    recording = std::make_shared<Recording>(device.queries);
  }
  recording->is_simultaneous = (info.flags & VK_COMMAND_BUFFER_USAGE_SIMULTANEOUS_USE_BIT) != 0;
  is_recording_ = true;
  // The host can reset a query only while no submission of it is pending.
  may_stamp_ = readback_ == Readback::copy || (readback_ == Readback::host && !recording->is_simultaneous);
  is_in_pass_ = !is_primary_ && (info.flags & VK_COMMAND_BUFFER_USAGE_RENDER_PASS_CONTINUE_BIT) != 0;
  may_repeat_in_pass_ = is_in_pass_ && recording->is_simultaneous;
  has_had_pass_ = is_in_pass_;
  views_ = is_in_pass_ ? views_inherited(device, *info.pInheritanceInfo) : 1;
  takes_secondaries_ = will_suspend_ = is_suspended_ = false;
  open_source_zones_ = 0;
}

uint32_t CommandBuffer::write_stamp(Mark::Kind kind) {
  if (!may_stamp_ || takes_secondaries_ || is_suspended_) return kNoStamp;
  // Labels are the program's own, and must not make it invalid. That rules out a query that may be written twice, and
  // a command between a pass that an earlier command buffer may have suspended and its resumption here.
  if (kind == Mark::Kind::label &&
      (may_repeat_in_pass_ || (!has_had_pass_ && device.suspends_passes.load(std::memory_order_relaxed))))
    return kNoStamp;
  const auto write = [&] {
    const uint32_t stamp = recording->add_stamp(views_);
    if (stamp != kNoStamp)
      device.next.CmdWriteTimestamp(handle_, VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT, recording->runs.back().pool,
                                    recording->last_query());
    return stamp;
  };
  const uint32_t stamp = write();
  // lavapipe takes a timestamp in each tile, among the draws that follow it, and keeps the last. A second one cuts the
  // first off from those draws. Its own value is of no use.
  if (is_in_pass_ && device.is_software) write();
  return stamp;
}

void CommandBuffer::end() {
  if (!std::exchange(is_recording_, false)) return;
  recording->ends_suspended = is_suspended_;
  if (!is_primary_ && open_source_zones_ == 0) return;
  recording->end_stamp = write_stamp(Mark::Kind::source);
  for (; open_source_zones_ != 0; --open_source_zones_) recording->add_mark(Mark::Kind::source, recording->end_stamp);
}

void CommandBuffer::begin_zone(Mark::Kind kind, kymo_site* site, std::string_view zone_name) {
  if (!is_recording_) return;
  if (kind == Mark::Kind::source) ++open_source_zones_;
  recording->add_mark(kind, write_stamp(kind), site, zone_name);
}

void CommandBuffer::end_zone(Mark::Kind kind) {
  if (!is_recording_ || (kind == Mark::Kind::source && open_source_zones_ == 0)) return;
  if (kind == Mark::Kind::source) --open_source_zones_;
  recording->add_mark(kind, write_stamp(kind));
}

void CommandBuffer::begin_pass(std::string_view pass_name, uint32_t views, bool takes_secondaries, bool will_suspend) {
  if (!pass_name.empty()) begin_zone(Mark::Kind::pass, &pass_site, pass_name);
  if (will_suspend || pass_name.empty()) device.suspends_passes.store(true, std::memory_order_relaxed);
  has_had_pass_ = is_in_pass_ = true;
  is_suspended_ = false;
  views_ = views;
  takes_secondaries_ = takes_secondaries;
  will_suspend_ = will_suspend;
}

void CommandBuffer::end_pass() {
  is_in_pass_ = takes_secondaries_ = false;
  views_ = 1;
  is_suspended_ = will_suspend_;
  if (!is_suspended_) end_zone(Mark::Kind::pass);
}

bool CommandBuffer::has_executed(const CommandBuffer& secondary) const {
  return is_recording_ && secondary.recording != nullptr && secondary.recording->is_simultaneous &&
         std::ranges::count(recording->secondaries, secondary.recording) != 0;
}

void CommandBuffer::execute(const CommandBuffer& secondary) {
  if (!is_recording_ || secondary.recording == nullptr) return;
  const Recording& other = *secondary.recording;
  if (has_executed(secondary) && !is_in_pass_ && !is_suspended_) {
    for (const QueryRun& run : other.runs) device.next.CmdResetQueryPool(handle_, run.pool, run.first, run.queries);
  }
  recording->append(secondary.recording);
  if (is_in_pass_ || !secondary.has_had_pass_) return;
  has_had_pass_ = true;
  is_suspended_ = other.ends_suspended;
}

}  // namespace kymo::gpu::vulkan
