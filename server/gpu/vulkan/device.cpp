#include "server/gpu/vulkan/device.hpp"

#include <algorithm>
#include <shared_mutex>

#include "server/gpu/lasting.hpp"
#include "server/gpu/vulkan/queue.hpp"

namespace kymo::gpu::vulkan {
namespace {

struct KnownDevices {
  std::shared_mutex mutex;
  std::unordered_map<const void*, std::unique_ptr<Device>> by_key;
};

}  // namespace

Device::Device(DeviceFacts facts) : DeviceFacts(std::move(facts)) {}

Device::~Device() {
  for (const auto& queue : queues) queue->wait_for_own_fences();
  collect();
  queues.clear();
  for (const auto& [pool_handle, pool] : command_pools) std::ranges::for_each(pool.buffers, CommandBuffer::remove);
}

Device& Device::of(const void* handle) {
  auto& known = lasting<KnownDevices>();
  const std::shared_lock lock(known.mutex);
  return *known.by_key.find(dispatch_key_of(handle))->second;
}

void Device::add(std::unique_ptr<Device> device) {
  auto& known = lasting<KnownDevices>();
  const std::lock_guard lock(known.mutex);
  const void* key = dispatch_key_of(device->handle);
  known.by_key[key] = std::move(device);
}

std::unique_ptr<Device> Device::remove(VkDevice handle) {
  auto& known = lasting<KnownDevices>();
  const std::lock_guard lock(known.mutex);
  return std::move(known.by_key.extract(dispatch_key_of(handle)).mapped());
}

Queue* Device::queue_of(VkQueue queue) {
  const auto found = std::ranges::find(queues, queue, &Queue::handle);
  return found != queues.end() ? found->get() : nullptr;
}

VkResult Device::collect(VkResult result) {
  const std::lock_guard lock(mutex);
  collect_locked(result);
  return result;
}

void Device::collect_locked(VkResult result) {
  is_lost |= result == VK_ERROR_DEVICE_LOST;
  for (const auto& queue : queues) queue->collect();
  calibrate();
}

/// The device's clock is read between two readings of Kymo's. A pair of clocks from the driver would be closer, but
/// its host clock would be wrong in a time namespace.
void Device::calibrate() {
  if (next.GetCalibratedTimestampsEXT == nullptr || is_lost) return;
  const int64_t before = kymo_now();
  const bool has_new_track = std::ranges::any_of(queues, &Queue::needs_calibration);
  if (before - calibrated_at_ < kCalibrationInterval && !has_new_track) return;
  calibrated_at_ = before;
  const VkCalibratedTimestampInfoEXT clock{VK_STRUCTURE_TYPE_CALIBRATED_TIMESTAMP_INFO_EXT, nullptr,
                                           VK_TIME_DOMAIN_DEVICE_EXT};
  uint64_t ticks = 0;
  uint64_t deviation = 0;
  const bool is_read = next.GetCalibratedTimestampsEXT(handle, 1, &clock, &ticks, &deviation) == VK_SUCCESS;
  const int64_t after = kymo_now();
  for (const auto& queue : queues) queue->calibrate(is_read ? std::optional(ticks) : std::nullopt, before, after);
}

}  // namespace kymo::gpu::vulkan
