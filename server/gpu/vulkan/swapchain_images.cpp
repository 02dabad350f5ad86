#include "server/gpu/vulkan/swapchain_images.hpp"

#include "server/gpu/call_zones.hpp"
#include "server/gpu/vulkan/queue.hpp"

namespace kymo::gpu::vulkan {
namespace {

constexpr const char* kDriverRefused = "the Vulkan driver refused the memory or the commands for them";

/// Null if pictures can be taken.
const char* obstacle_to_images(const DeviceFacts& device, const VkSwapchainCreateInfoKHR& info) {
  if ((info.flags & VK_SWAPCHAIN_CREATE_PROTECTED_BIT_KHR) != 0) return "the swapchain is protected";
  if (info.presentMode == VK_PRESENT_MODE_SHARED_DEMAND_REFRESH_KHR ||
      info.presentMode == VK_PRESENT_MODE_SHARED_CONTINUOUS_REFRESH_KHR)
    return "the swapchain shares its image with the display";
  VkSurfaceCapabilitiesKHR surface{};
  if (device.get_surface == nullptr || device.get_surface(device.physical, info.surface, &surface) != VK_SUCCESS ||
      (surface.supportedUsageFlags & VK_IMAGE_USAGE_TRANSFER_SRC_BIT) == 0)
    return "the surface does not allow its images to be copied";
  // No integer format, which could not be blitted to the small image's, has a linear filter.
  constexpr VkFormatFeatureFlags kNeeded =
      VK_FORMAT_FEATURE_BLIT_SRC_BIT | VK_FORMAT_FEATURE_SAMPLED_IMAGE_FILTER_LINEAR_BIT;
  VkFormatProperties format{};
  device.get_format(device.physical, info.imageFormat, &format);
  return (format.optimalTilingFeatures & kNeeded) != kNeeded ? "the GPU cannot scale the swapchain's format" : nullptr;
}

/// A blit orders the channels, decodes an sRGB source and encodes an sRGB destination. So the destination is sRGB
/// wherever the blit reads linear values.
VkFormat small_format_for(const VkSwapchainCreateInfoKHR& info) {
  for (const VkFormat format : {VK_FORMAT_R8G8B8A8_SRGB, VK_FORMAT_B8G8R8A8_SRGB, VK_FORMAT_A8B8G8R8_SRGB_PACK32,
                                VK_FORMAT_R8G8B8_SRGB, VK_FORMAT_B8G8R8_SRGB}) {
    if (info.imageFormat == format) return VK_FORMAT_R8G8B8A8_SRGB;
  }
  for (const VkColorSpaceKHR space :
       {VK_COLOR_SPACE_EXTENDED_SRGB_LINEAR_EXT, VK_COLOR_SPACE_BT709_LINEAR_EXT, VK_COLOR_SPACE_BT2020_LINEAR_EXT,
        VK_COLOR_SPACE_DISPLAY_P3_LINEAR_EXT, VK_COLOR_SPACE_ADOBERGB_LINEAR_EXT}) {
    if (info.imageColorSpace == space) return VK_FORMAT_R8G8B8A8_SRGB;
  }
  return VK_FORMAT_R8G8B8A8_UNORM;
}

std::optional<uint32_t> image_memory_type(const VkPhysicalDeviceMemoryProperties& memory, uint32_t allowed) {
  for (uint32_t type = 0; type < memory.memoryTypeCount; ++type) {
    if ((allowed >> type & 1U) != 0 &&
        (memory.memoryTypes[type].propertyFlags & VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT) != 0)
      return type;
  }
  return std::nullopt;
}

/// A Vulkan call that fails leaves its output undefined, so `handle` is set only on success.
template <typename Info, typename Handle>
bool create_object(VkDevice device, VkResult (*create)(VkDevice, const Info*, const VkAllocationCallbacks*, Handle*),
                   const Info& info, Handle& handle) {
  Handle created = VK_NULL_HANDLE;
  if (create(device, &info, nullptr, &created) != VK_SUCCESS) return false;
  handle = created;
  return true;
}

struct ImageUse {
  VkImageLayout layout;
  VkAccessFlags access;
};

VkImageMemoryBarrier transition(VkImage image, ImageUse before, ImageUse after) {
  return {.sType = VK_STRUCTURE_TYPE_IMAGE_MEMORY_BARRIER,
          .srcAccessMask = before.access,
          .dstAccessMask = after.access,
          .oldLayout = before.layout,
          .newLayout = after.layout,
          .srcQueueFamilyIndex = VK_QUEUE_FAMILY_IGNORED,
          .dstQueueFamilyIndex = VK_QUEUE_FAMILY_IGNORED,
          .image = image,
          .subresourceRange = {VK_IMAGE_ASPECT_COLOR_BIT, 0, 1, 0, 1}};
}

VkOffset3D far_corner(PixelSize size) {
  return {static_cast<int32_t>(size.width), static_cast<int32_t>(size.height), 1};
}

std::optional<uint32_t> family_of_queue(Device& device, VkQueue handle) {
  const std::lock_guard lock(device.mutex);
  const Queue* queue = device.is_lost ? nullptr : device.queue_of(handle);
  return queue != nullptr ? std::optional(queue->family_index()) : std::nullopt;
}

}  // namespace

bool SwapchainImages::prepare(const DeviceFacts& device, VkSwapchainCreateInfoKHR& info) {
  if (const char* obstacle = obstacle_to_images(device, info)) {
    report_missing_image(obstacle);
    return false;
  }
  info.imageUsage |= VK_IMAGE_USAGE_TRANSFER_SRC_BIT;
  return true;
}

SwapchainImages::SwapchainImages(const DeviceFacts& device, VkSwapchainKHR swapchain,
                                 const VkSwapchainCreateInfoKHR& info)
    : device_(device),
      swapchain_(swapchain),
      window_(reinterpret_cast<uintptr_t>(info.surface)),
      window_size_{info.imageExtent.width, info.imageExtent.height},
      size_(scaled_image_size(window_size_)),
      format_(small_format_for(info)) {}

SwapchainImages::~SwapchainImages() {
  finish();
  release_frame_images(window_);
  const Functions& next = device_.next;
  next.DestroyCommandPool(device_.handle, pool_, nullptr);
  for (const Source& source : sources_) next.DestroySemaphore(device_.handle, source.copied, nullptr);
  for (const Slot& slot : slots_) {
    next.DestroyFence(device_.handle, slot.fence, nullptr);
    next.DestroyImage(device_.handle, slot.image, nullptr);
    next.DestroyBuffer(device_.handle, slot.buffer, nullptr);
    for (VkDeviceMemory memory : {slot.image_memory, slot.buffer_memory})
      next.FreeMemory(device_.handle, memory, nullptr);
  }
}

bool SwapchainImages::give_up(const char* reason) {
  report_missing_image(reason);
  has_given_up_ = true;
  return false;
}

bool SwapchainImages::create_shared_objects(uint32_t family) {
  const Functions& next = device_.next;
  uint32_t count = 0;
  if (next.GetSwapchainImagesKHR(device_.handle, swapchain_, &count, nullptr) != VK_SUCCESS) return false;
  std::vector<VkImage> images(count);
  if (next.GetSwapchainImagesKHR(device_.handle, swapchain_, &count, images.data()) != VK_SUCCESS) return false;
  for (VkImage image : images) {
    sources_.push_back({image});
    if (!create_object(device_.handle, next.CreateSemaphore, {VK_STRUCTURE_TYPE_SEMAPHORE_CREATE_INFO},
                       sources_.back().copied))
      return false;
  }
  family_ = family;
  return create_object(
      device_.handle, next.CreateCommandPool,
      {VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO, nullptr, VK_COMMAND_POOL_CREATE_RESET_COMMAND_BUFFER_BIT, family},
      pool_);
}

bool SwapchainImages::allocate(const VkMemoryRequirements& needs, std::optional<uint32_t> type,
                               VkDeviceMemory& memory) {
  return type && create_object(device_.handle, device_.next.AllocateMemory,
                               {VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO, nullptr, needs.size, *type}, memory);
}

bool SwapchainImages::create_slot(Slot& slot) {
  const Functions& next = device_.next;
  VkDevice device = device_.handle;
  const VkImageCreateInfo image{.sType = VK_STRUCTURE_TYPE_IMAGE_CREATE_INFO,
                                .imageType = VK_IMAGE_TYPE_2D,
                                .format = format_,
                                .extent = {size_.width, size_.height, 1},
                                .mipLevels = 1,
                                .arrayLayers = 1,
                                .samples = VK_SAMPLE_COUNT_1_BIT,
                                .usage = VK_IMAGE_USAGE_TRANSFER_SRC_BIT | VK_IMAGE_USAGE_TRANSFER_DST_BIT};
  if (!create_object(device, next.CreateImage, image, slot.image)) return false;
  VkMemoryRequirements needs{};
  next.GetImageMemoryRequirements(device, slot.image, &needs);
  if (!allocate(needs, image_memory_type(device_.memory, needs.memoryTypeBits), slot.image_memory) ||
      next.BindImageMemory(device, slot.image, slot.image_memory, 0) != VK_SUCCESS)
    return false;

  const VkBufferCreateInfo buffer{.sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO,
                                  .size = size_.rgba_bytes(),
                                  .usage = VK_BUFFER_USAGE_TRANSFER_DST_BIT};
  if (!create_object(device, next.CreateBuffer, buffer, slot.buffer)) return false;
  next.GetBufferMemoryRequirements(device, slot.buffer, &needs);
  const VkCommandBufferAllocateInfo commands{VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO, nullptr, pool_,
                                             VK_COMMAND_BUFFER_LEVEL_PRIMARY, 1};
  return allocate(needs, readable_memory_type(device_.memory, needs.memoryTypeBits), slot.buffer_memory) &&
         next.BindBufferMemory(device, slot.buffer, slot.buffer_memory, 0) == VK_SUCCESS &&
         next.MapMemory(device, slot.buffer_memory, 0, VK_WHOLE_SIZE, 0, &slot.pixels) == VK_SUCCESS &&
         next.AllocateCommandBuffers(device, &commands, &slot.commands) == VK_SUCCESS &&
         next.set_loader_data(device, slot.commands) == VK_SUCCESS &&
         create_object(device, next.CreateFence, {VK_STRUCTURE_TYPE_FENCE_CREATE_INFO}, slot.fence);
}

bool SwapchainImages::record_copy(const Slot& slot, VkImage source) {
  constexpr ImageUse kPresented{VK_IMAGE_LAYOUT_PRESENT_SRC_KHR, 0};
  constexpr ImageUse kRead{VK_IMAGE_LAYOUT_TRANSFER_SRC_OPTIMAL, VK_ACCESS_TRANSFER_READ_BIT};
  constexpr ImageUse kWritten{VK_IMAGE_LAYOUT_TRANSFER_DST_OPTIMAL, VK_ACCESS_TRANSFER_WRITE_BIT};
  constexpr VkImageSubresourceLayers kColor{VK_IMAGE_ASPECT_COLOR_BIT, 0, 0, 1};
  const Functions& next = device_.next;
  const VkCommandBufferBeginInfo begin{VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO, nullptr,
                                       VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT};
  if (next.BeginCommandBuffer(slot.commands, &begin) != VK_SUCCESS) return false;

  // A program that presents with no semaphore may rely on the order of the queue.
  const std::array before{transition(source, {kPresented.layout, VK_ACCESS_MEMORY_WRITE_BIT}, kRead),
                          transition(slot.image, {VK_IMAGE_LAYOUT_UNDEFINED, 0}, kWritten)};
  next.CmdPipelineBarrier(slot.commands, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT, VK_PIPELINE_STAGE_TRANSFER_BIT, 0, 0,
                          nullptr, 0, nullptr, before.size(), before.data());
  const VkImageBlit blit{kColor, {{}, far_corner(window_size_)}, kColor, {{}, far_corner(size_)}};
  next.CmdBlitImage(slot.commands, source, kRead.layout, slot.image, kWritten.layout, 1, &blit, VK_FILTER_LINEAR);
  const std::array after{transition(source, kRead, kPresented), transition(slot.image, kWritten, kRead)};
  next.CmdPipelineBarrier(slot.commands, VK_PIPELINE_STAGE_TRANSFER_BIT, VK_PIPELINE_STAGE_TRANSFER_BIT, 0, 0, nullptr,
                          0, nullptr, after.size(), after.data());

  const VkBufferImageCopy copy{.imageSubresource = kColor, .imageExtent = {size_.width, size_.height, 1}};
  next.CmdCopyImageToBuffer(slot.commands, slot.image, kRead.layout, slot.buffer, 1, &copy);
  const VkMemoryBarrier to_host{VK_STRUCTURE_TYPE_MEMORY_BARRIER, nullptr, kWritten.access, VK_ACCESS_HOST_READ_BIT};
  next.CmdPipelineBarrier(slot.commands, VK_PIPELINE_STAGE_TRANSFER_BIT, VK_PIPELINE_STAGE_HOST_BIT, 0, 1, &to_host, 0,
                          nullptr, 0, nullptr);
  return next.EndCommandBuffer(slot.commands) == VK_SUCCESS;
}

bool SwapchainImages::take(VkQueue queue, uint32_t family, uint32_t image_index, VkPresentInfoKHR& present) {
  if (has_given_up_) return false;
  if (!device_.families[family].can_blit)
    return give_up("the queue that presents is not a graphics queue of a single GPU");
  if (pool_ != VK_NULL_HANDLE && family != family_) return give_up("queues of several families present one swapchain");
  if (!claim_frame_images(window_)) return false;
  if (taken_ - collected_ == slots_.size()) collect();
  if (taken_ - collected_ == slots_.size()) {
    report_missing_image(kGpuIsBehind);
    return false;
  }

  const CallZone zone(image_copy_site(), CallKind::waits_to_present);
  Slot& slot = slots_[taken_ % slots_.size()];
  slot.time = kymo_now();
  if ((pool_ == VK_NULL_HANDLE && !create_shared_objects(family)) || image_index >= sources_.size() ||
      (slot.fence == VK_NULL_HANDLE && !create_slot(slot)) || !record_copy(slot, sources_[image_index].image))
    return give_up(kDriverRefused);
  const std::vector<VkPipelineStageFlags> stages(present.waitSemaphoreCount, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT);
  const VkSubmitInfo submit{.sType = VK_STRUCTURE_TYPE_SUBMIT_INFO,
                            .waitSemaphoreCount = present.waitSemaphoreCount,
                            .pWaitSemaphores = present.pWaitSemaphores,
                            .pWaitDstStageMask = stages.data(),
                            .commandBufferCount = 1,
                            .pCommandBuffers = &slot.commands,
                            .signalSemaphoreCount = 1,
                            .pSignalSemaphores = &sources_[image_index].copied};
  // A submit that fails leaves the program's semaphores as they were.
  if (device_.next.ResetFences(device_.handle, 1, &slot.fence) != VK_SUCCESS ||
      device_.next.QueueSubmit(queue, 1, &submit, slot.fence) != VK_SUCCESS)
    return give_up(kDriverRefused);
  ++taken_;
  note_image_taken();
  present.waitSemaphoreCount = 1;
  present.pWaitSemaphores = submit.pSignalSemaphores;
  return true;
}

void SwapchainImages::note_presented(VkResult result) {
  // Such a present has not waited for the semaphore, which therefore must not be signalled again.
  if (result == VK_ERROR_OUT_OF_HOST_MEMORY || result == VK_ERROR_OUT_OF_DEVICE_MEMORY) give_up(kDriverRefused);
}

void SwapchainImages::collect() {
  for (; collected_ != taken_; ++collected_) {
    const Slot& slot = slots_[collected_ % slots_.size()];
    const VkResult status = device_.next.GetFenceStatus(device_.handle, slot.fence);
    if (status == VK_NOT_READY) return;
    note_image_collected();
    if (status == VK_SUCCESS) {
      const CallZone zone(image_store_site());
      kymo_frame_image(slot.pixels, size_.width, size_.height, 0, slot.time);
    } else {
      give_up("the device was lost");
    }
  }
}

void SwapchainImages::finish() {
  for (size_t index = collected_; index != taken_; ++index)
    device_.next.WaitForFences(device_.handle, 1, &slots_[index % slots_.size()].fence, VK_TRUE, UINT64_MAX);
  collect();
}

VkResult present_with_image(Device& device, VkQueue queue, const VkPresentInfoKHR& info,
                            VkResult (*call)(Device&, VkQueue, const VkPresentInfoKHR&)) {
  const std::optional<uint32_t> family = family_of_queue(device, queue);
  VkPresentInfoKHR changed = info;
  for (uint32_t index = 0; family && index < info.swapchainCount; ++index) {
    const std::shared_ptr<SwapchainImages> images = device.objects.images_of(info.pSwapchains[index]);
    if (images == nullptr) continue;
    if (!images->take(queue, *family, info.pImageIndices[index], changed)) {
      images->collect();
      continue;
    }
    if (info.swapchainCount > 1) report_missing_image(kSeveralWindows);
    const VkResult result = call(device, queue, changed);
    images->note_presented(result);
    images->collect();
    return result;
  }
  return call(device, queue, info);
}

}  // namespace kymo::gpu::vulkan
