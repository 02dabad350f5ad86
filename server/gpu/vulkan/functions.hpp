// The functions of a Vulkan device that the layer calls, as the next layer or the driver has them.
#pragma once

#define VK_NO_PROTOTYPES
#include <vulkan/vk_layer.h>
#include <vulkan/vulkan.h>

#include <cstring>

namespace kymo::gpu::vulkan {

/// VK_EXT_shader_object is newer than some distributions' headers.
using PFN_vkCreateShadersEXT = VkResult (*)(VkDevice, uint32_t, const void*, const VkAllocationCallbacks*, void*);

// clang-format off
#define KYMO_VULKAN_FUNCTIONS(X) \
  X(AcquireNextImage2KHR) X(AcquireNextImageKHR) X(AllocateCommandBuffers) X(AllocateMemory) X(BeginCommandBuffer) \
  X(BindBufferMemory) X(CmdBeginDebugUtilsLabelEXT) X(CmdBeginRenderPass) X(CmdBeginRenderPass2) X(CmdBeginRendering) \
  X(CmdCopyQueryPoolResults) X(CmdEndDebugUtilsLabelEXT) X(CmdEndRenderPass) X(CmdEndRenderPass2) X(CmdEndRendering) \
  X(CmdExecuteCommands) X(CmdNextSubpass) X(CmdNextSubpass2) X(CmdPipelineBarrier) X(CmdResetQueryPool) \
  X(CmdWriteTimestamp) X(CreateBuffer) X(CreateCommandPool) X(CreateComputePipelines) X(CreateFence) \
  X(CreateGraphicsPipelines) X(CreatePipelineCache) X(CreateQueryPool) X(CreateRayTracingPipelinesKHR) \
  X(CreateRenderPass) X(CreateRenderPass2) X(CreateShaderModule) X(CreateShadersEXT) X(CreateSwapchainKHR) \
  X(DestroyBuffer) X(DestroyCommandPool) X(DestroyDevice) X(DestroyFence) X(DestroyFramebuffer) X(DestroyImageView) \
  X(DestroyQueryPool) X(DestroyRenderPass) X(DestroySwapchainKHR) X(DeviceWaitIdle) X(EndCommandBuffer) \
  X(FreeCommandBuffers) X(FreeMemory) X(GetBufferMemoryRequirements) X(GetCalibratedTimestampsEXT) X(GetDeviceQueue) \
  X(GetDeviceQueue2) X(GetFenceStatus) X(GetQueryPoolResults) X(MapMemory) X(QueueBeginDebugUtilsLabelEXT) \
  X(QueueBindSparse) X(QueueEndDebugUtilsLabelEXT) X(QueuePresentKHR) X(QueueSubmit) X(QueueSubmit2) X(QueueWaitIdle) \
  X(ResetFences) X(ResetQueryPool) X(SetDebugUtilsObjectNameEXT) X(WaitForFences) \
  X(WaitForPresentKHR) X(WaitSemaphores) \
  X(BindImageMemory) X(CmdBlitImage) X(CmdCopyImageToBuffer) X(CreateImage) X(CreateSemaphore) X(DestroyImage) \
  X(DestroySemaphore) X(GetImageMemoryRequirements) X(GetSwapchainImagesKHR)
// clang-format on

/// A function that the device lacks is null.
struct Functions {
#define KYMO_DECLARE(name) PFN_vk##name name = nullptr;
  KYMO_VULKAN_FUNCTIONS(KYMO_DECLARE)
#undef KYMO_DECLARE
  PFN_vkGetDeviceProcAddr GetDeviceProcAddr = nullptr;
  PFN_vkSetDeviceLoaderData set_loader_data = nullptr;
};

/// The loader's table, with which every dispatchable object begins. It is the same for all objects of a device.
inline const void* dispatch_key_of(const void* handle) {
  return *static_cast<const void* const*>(handle);
}

template <typename Structure>
const Structure* find_in_chain(const void* chain, VkStructureType type) {
  const auto* next = static_cast<const VkBaseInStructure*>(chain);
  while (next != nullptr && next->sType != type) next = next->pNext;
  return reinterpret_cast<const Structure*>(next);
}

}  // namespace kymo::gpu::vulkan
