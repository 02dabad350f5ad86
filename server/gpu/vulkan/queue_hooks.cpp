// The hooks that submit, present and wait.
#include <algorithm>

#include "server/gpu/call_zones.hpp"
#include "server/gpu/vulkan/hooks.hpp"
#include "server/gpu/vulkan/queue.hpp"
#include "server/gpu/vulkan/swapchain_images.hpp"

namespace kymo::gpu::vulkan {
namespace {

constinit kymo_site submit_call_site = site_named("vkQueueSubmit");
constinit kymo_site bind_sparse_site = site_named("vkQueueBindSparse");
constinit kymo_site present_site = site_named("vkQueuePresentKHR");
constinit kymo_site acquire_site = site_named("vkAcquireNextImageKHR");
constinit kymo_site wait_for_present_site = site_named("vkWaitForPresentKHR");
constinit kymo_site wait_for_fences_site = site_named("vkWaitForFences");
constinit kymo_site wait_semaphores_site = site_named("vkWaitSemaphores");
constinit kymo_site queue_idle_site = site_named("vkQueueWaitIdle");
constinit kymo_site device_idle_site = site_named("vkDeviceWaitIdle");
constinit kymo_site query_results_site = site_named("vkGetQueryPoolResults");

void add_queue(Device& device, VkQueue queue, uint32_t family) {
  const std::lock_guard lock(device.mutex);
  if (queue != nullptr && family < device.families.size() && device.queue_of(queue) == nullptr)
    device.queues.push_back(std::make_unique<Queue>(device, queue, family));
}

void get_queue(VkDevice handle, uint32_t family, uint32_t index, VkQueue* queue) {
  Device& device = Device::of(handle);
  device.next.GetDeviceQueue(handle, family, index, queue);
  add_queue(device, *queue, family);
}

void get_queue_2(VkDevice handle, const VkDeviceQueueInfo2* info, VkQueue* queue) {
  Device& device = Device::of(handle);
  device.next.GetDeviceQueue2(handle, info, queue);
  add_queue(device, *queue, info->queueFamilyIndex);
}

// The two forms of a batch. Protected command buffers have no timestamps, and allow no others in their batch.

Queue::Batch batch_of(const VkSubmitInfo& info) {
  const auto* protection = find_in_chain<VkProtectedSubmitInfo>(info.pNext, VK_STRUCTURE_TYPE_PROTECTED_SUBMIT_INFO);
  // A device group's batch has a mask for each of its command buffers.
  return {
      {info.pCommandBuffers, info.pCommandBuffers + info.commandBufferCount},
      (protection != nullptr && protection->protectedSubmit != VK_FALSE) ||
          find_in_chain<VkDeviceGroupSubmitInfo>(info.pNext, VK_STRUCTURE_TYPE_DEVICE_GROUP_SUBMIT_INFO) != nullptr};
}

Queue::Batch batch_of(const VkSubmitInfo2& info) {
  Queue::Batch batch{.is_kept_whole = (info.flags & VK_SUBMIT_PROTECTED_BIT) != 0};
  for (const VkCommandBufferSubmitInfo& each : std::span(info.pCommandBufferInfos, info.commandBufferInfoCount))
    batch.commands.push_back(each.commandBuffer);
  return batch;
}

using CommandInfos = std::vector<VkCommandBufferSubmitInfo>;

void set_commands(const std::vector<VkCommandBuffer>& commands, CommandInfos& /*storage*/, VkSubmitInfo& info) {
  info.commandBufferCount = static_cast<uint32_t>(commands.size());
  info.pCommandBuffers = commands.data();
}

void set_commands(const std::vector<VkCommandBuffer>& commands, CommandInfos& storage, VkSubmitInfo2& info) {
  std::span<const VkCommandBufferSubmitInfo> programs(info.pCommandBufferInfos, info.commandBufferInfoCount);
  for (VkCommandBuffer each : commands) {
    const bool is_programs = !programs.empty() && programs[0].commandBuffer == each;
    storage.push_back(is_programs
                          ? programs[0]
                          : VkCommandBufferSubmitInfo{VK_STRUCTURE_TYPE_COMMAND_BUFFER_SUBMIT_INFO, nullptr, each});
    if (is_programs) programs = programs.subspan(1);
  }
  info.commandBufferInfoCount = static_cast<uint32_t>(storage.size());
  info.pCommandBufferInfos = storage.data();
}

template <auto kNext, typename Info>
VkResult submit(VkQueue handle, uint32_t count, const Info* infos, VkFence fence) {
  const CallZone zone(submit_call_site);
  Device& device = Device::of(handle);
  std::vector<Queue::Batch> batches;
  for (const Info& info : std::span(infos, count)) batches.push_back(batch_of(info));
  const bool has_work = std::ranges::any_of(batches, [](const Queue::Batch& batch) { return !batch.commands.empty(); });

  std::unique_lock lock(device.mutex);
  Queue* queue = has_work && !device.is_lost ? device.queue_of(handle) : nullptr;
  if (queue != nullptr) fence = queue->prepare(batches, fence);
  lock.unlock();
  if (queue == nullptr) return device.collect((device.next.*kNext)(handle, count, infos, fence));

  std::vector<Info> changed;
  std::vector<CommandInfos> storage(count);
  for (uint32_t index = 0; index < count; ++index) {
    const Queue::Batch& batch = batches[index];
    if (!batch.is_kept_whole || !batch.commands.empty())
      set_commands(batch.commands, storage[index],
                   changed.emplace_back(batch.is_kept_whole ? Info{infos[index].sType} : infos[index]));
    if (batch.is_kept_whole) changed.push_back(infos[index]);
  }
  const VkResult result = (device.next.*kNext)(handle, static_cast<uint32_t>(changed.size()), changed.data(), fence);
  lock.lock();
  queue->note_sent(result);
  return result;
}

VkResult bind_sparse(VkQueue queue, uint32_t count, const VkBindSparseInfo* infos, VkFence fence) {
  const CallZone zone(bind_sparse_site);
  return Device::of(queue).next.QueueBindSparse(queue, count, infos, fence);
}

void begin_queue_label(VkQueue handle, const VkDebugUtilsLabelEXT* label) {
  Device& device = Device::of(handle);
  if (device.next.QueueBeginDebugUtilsLabelEXT != nullptr) device.next.QueueBeginDebugUtilsLabelEXT(handle, label);
  const std::string_view name = name_of(label->pLabelName, KYMO_C_STRING);
  const std::lock_guard lock(device.mutex);
  if (Queue* queue = device.queue_of(handle)) queue->add_label(name.empty() ? "label" : name);
}

void end_queue_label(VkQueue handle) {
  Device& device = Device::of(handle);
  if (device.next.QueueEndDebugUtilsLabelEXT != nullptr) device.next.QueueEndDebugUtilsLabelEXT(handle);
  const std::lock_guard lock(device.mutex);
  if (Queue* queue = device.queue_of(handle)) queue->add_label({});
}

/// Runs a call that may block in a zone, unless it only polls.
VkResult wait_in_zone(kymo_site& site, CallKind kind, bool may_block, const auto& call) {
  if (!may_block) return call();
  const CallZone zone(site, kind);
  return call();
}

VkResult present_and_mark(Device& device, VkQueue queue, const VkPresentInfoKHR& info) {
  const VkResult result = wait_in_zone(present_site, CallKind::waits_to_present, true,
                                       [&] { return device.next.QueuePresentKHR(queue, &info); });
  for (VkSwapchainKHR swapchain : std::span(info.pSwapchains, info.swapchainCount)) {
    if (const std::shared_ptr<FrameMarker> frames = device.objects.frames_of(swapchain)) frames->mark();
  }
  return device.collect(result);
}

VkResult present(VkQueue queue, const VkPresentInfoKHR* info) {
  Device& device = Device::of(queue);
  return wants_frame_images() ? present_with_image(device, queue, *info, present_and_mark)
                              : present_and_mark(device, queue, *info);
}

VkResult acquire_in_zone(Device& device, VkSwapchainKHR swapchain, const auto& call) {
  if (const std::shared_ptr<FrameMarker> frames = device.objects.frames_of(swapchain)) frames->start();
  return wait_in_zone(acquire_site, CallKind::waits_to_present, true, call);
}

VkResult acquire(VkDevice handle, VkSwapchainKHR swapchain, uint64_t timeout, VkSemaphore semaphore, VkFence fence,
                 uint32_t* image) {
  Device& device = Device::of(handle);
  return acquire_in_zone(device, swapchain, [&] {
    return device.next.AcquireNextImageKHR(handle, swapchain, timeout, semaphore, fence, image);
  });
}

VkResult acquire_2(VkDevice handle, const VkAcquireNextImageInfoKHR* info, uint32_t* image) {
  Device& device = Device::of(handle);
  return acquire_in_zone(device, info->swapchain,
                         [&] { return device.next.AcquireNextImage2KHR(handle, info, image); });
}

VkResult wait_for_present(VkDevice handle, VkSwapchainKHR swapchain, uint64_t id, uint64_t timeout) {
  return wait_in_zone(wait_for_present_site, CallKind::waits_to_present, timeout != 0,
                      [&] { return Device::of(handle).next.WaitForPresentKHR(handle, swapchain, id, timeout); });
}

VkResult wait_for_fences(VkDevice handle, uint32_t count, const VkFence* fences, VkBool32 waits_for_all,
                         uint64_t timeout) {
  Device& device = Device::of(handle);
  const VkResult result = wait_in_zone(wait_for_fences_site, CallKind::waits_for_gpu, timeout != 0, [&] {
    return device.next.WaitForFences(handle, count, fences, waits_for_all, timeout);
  });
  return result != VK_TIMEOUT ? device.collect(result) : result;
}

VkResult wait_semaphores(VkDevice handle, const VkSemaphoreWaitInfo* info, uint64_t timeout) {
  Device& device = Device::of(handle);
  const VkResult result = wait_in_zone(wait_semaphores_site, CallKind::waits_for_gpu, timeout != 0,
                                       [&] { return device.next.WaitSemaphores(handle, info, timeout); });
  return result != VK_TIMEOUT ? device.collect(result) : result;
}

VkResult get_fence_status(VkDevice handle, VkFence fence) {
  Device& device = Device::of(handle);
  const VkResult result = device.next.GetFenceStatus(handle, fence);
  return result != VK_NOT_READY ? device.collect(result) : result;
}

VkResult get_query_results(VkDevice handle, VkQueryPool pool, uint32_t first, uint32_t count, size_t size, void* data,
                           VkDeviceSize stride, VkQueryResultFlags flags) {
  return wait_in_zone(query_results_site, CallKind::waits_for_gpu, (flags & VK_QUERY_RESULT_WAIT_BIT) != 0, [&] {
    return Device::of(handle).next.GetQueryPoolResults(handle, pool, first, count, size, data, stride, flags);
  });
}

/// The program submits nothing to a queue while it waits for that to be idle. Null stands for all queues.
VkResult note_idle(Device& device, VkQueue idle, VkResult result) {
  const std::lock_guard lock(device.mutex);
  for (const auto& queue : device.queues) {
    if (result == VK_SUCCESS && (idle == nullptr || queue->handle() == idle)) queue->note_idle();
  }
  device.collect_locked(result);
  return result;
}

VkResult wait_for_queue(VkQueue queue) {
  Device& device = Device::of(queue);
  return note_idle(device, queue, wait_in_zone(queue_idle_site, CallKind::waits_for_gpu, true, [&] {
                     return device.next.QueueWaitIdle(queue);
                   }));
}

VkResult wait_for_device(VkDevice handle) {
  Device& device = Device::of(handle);
  return note_idle(device, nullptr, wait_in_zone(device_idle_site, CallKind::waits_for_gpu, true, [&] {
                     return device.next.DeviceWaitIdle(handle);
                   }));
}

void release_fences(Device& device, std::span<const VkFence> fences) {
  const std::lock_guard lock(device.mutex);
  for (const auto& queue : device.queues) {
    for (VkFence fence : fences) queue->release_fence(fence);
  }
}

VkResult reset_fences(VkDevice handle, uint32_t count, const VkFence* fences) {
  Device& device = Device::of(handle);
  release_fences(device, {fences, count});
  return device.next.ResetFences(handle, count, fences);
}

void destroy_fence(VkDevice handle, VkFence fence, const VkAllocationCallbacks* allocator) {
  Device& device = Device::of(handle);
  if (fence != VK_NULL_HANDLE) release_fences(device, {&fence, 1});
  device.next.DestroyFence(handle, fence, allocator);
}

}  // namespace

std::span<const Hook> queue_hooks() {
  static const Hook hooks[] = {KYMO_VULKAN_HOOK(GetDeviceQueue, get_queue),
                               KYMO_VULKAN_HOOK(GetDeviceQueue2, get_queue_2),
                               KYMO_VULKAN_HOOK(QueueSubmit, submit<&Functions::QueueSubmit>),
                               KYMO_VULKAN_HOOK(QueueSubmit2, submit<&Functions::QueueSubmit2>),
                               KYMO_VULKAN_HOOK(QueueBindSparse, bind_sparse),
                               KYMO_VULKAN_HOOK(QueueBeginDebugUtilsLabelEXT, begin_queue_label),
                               KYMO_VULKAN_HOOK(QueueEndDebugUtilsLabelEXT, end_queue_label),
                               KYMO_VULKAN_HOOK(QueuePresentKHR, present),
                               KYMO_VULKAN_HOOK(AcquireNextImageKHR, acquire),
                               KYMO_VULKAN_HOOK(AcquireNextImage2KHR, acquire_2),
                               KYMO_VULKAN_HOOK(WaitForPresentKHR, wait_for_present),
                               KYMO_VULKAN_HOOK(WaitForFences, wait_for_fences),
                               KYMO_VULKAN_HOOK(WaitSemaphores, wait_semaphores),
                               KYMO_VULKAN_HOOK(GetFenceStatus, get_fence_status),
                               KYMO_VULKAN_HOOK(GetQueryPoolResults, get_query_results),
                               KYMO_VULKAN_HOOK(QueueWaitIdle, wait_for_queue),
                               KYMO_VULKAN_HOOK(DeviceWaitIdle, wait_for_device),
                               KYMO_VULKAN_HOOK(ResetFences, reset_fences),
                               KYMO_VULKAN_HOOK(DestroyFence, destroy_fence)};
  return hooks;
}

}  // namespace kymo::gpu::vulkan
