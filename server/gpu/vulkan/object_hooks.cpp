// The hooks that create, name and destroy a device's objects. Those that can cause a hitch get a zone.
#include <algorithm>

#include "server/gpu/call_zones.hpp"
#include "server/gpu/vulkan/hooks.hpp"
#include "server/gpu/vulkan/queue.hpp"
#include "server/gpu/vulkan/swapchain_images.hpp"

namespace kymo::gpu::vulkan {
namespace {

constinit kymo_site graphics_pipelines_site = site_named("vkCreateGraphicsPipelines");
constinit kymo_site compute_pipelines_site = site_named("vkCreateComputePipelines");
constinit kymo_site ray_pipelines_site = site_named("vkCreateRayTracingPipelinesKHR");
constinit kymo_site pipeline_cache_site = site_named("vkCreatePipelineCache");
constinit kymo_site shader_module_site = site_named("vkCreateShaderModule");
constinit kymo_site shaders_site = site_named("vkCreateShadersEXT");
constinit kymo_site swapchain_site = site_named("vkCreateSwapchainKHR");
constinit kymo_site allocate_site = site_named("vkAllocateMemory");

template <auto kNext, kymo_site& kSite, typename... Arguments>
VkResult create_in_zone(VkDevice device, Arguments... arguments) {
  const CallZone zone(kSite);
  return (Device::of(device).next.*kNext)(device, arguments...);
}

VkResult set_object_name(VkDevice handle, const VkDebugUtilsObjectNameInfoEXT* info) {
  Device& device = Device::of(handle);
  const VkObjectType type = info->objectType;
  const std::string_view name = name_of(info->pObjectName, KYMO_C_STRING);
  if (type == VK_OBJECT_TYPE_COMMAND_BUFFER) {
    if (CommandBuffer* commands = CommandBuffer::find(reinterpret_cast<VkCommandBuffer>(info->objectHandle))) {
      const std::lock_guard lock(device.mutex);
      commands->name = name;
    }
  } else if (type == VK_OBJECT_TYPE_QUEUE) {
    const std::lock_guard lock(device.mutex);
    if (Queue* queue = device.queue_of(reinterpret_cast<VkQueue>(info->objectHandle))) queue->set_name(name);
  } else if (info->objectHandle != 0 && (type == VK_OBJECT_TYPE_RENDER_PASS || type == VK_OBJECT_TYPE_FRAMEBUFFER ||
                                         type == VK_OBJECT_TYPE_IMAGE_VIEW)) {
    device.objects.set_name({type, info->objectHandle}, info->pObjectName);
  }
  return device.next.SetDebugUtilsObjectNameEXT != nullptr ? device.next.SetDebugUtilsObjectNameEXT(handle, info)
                                                           : VK_SUCCESS;
}

template <auto kNext, VkObjectType kType, typename Handle>
void destroy_named(VkDevice handle, Handle object, const VkAllocationCallbacks* allocator) {
  Device& device = Device::of(handle);
  device.objects.set_name({kType, object}, nullptr);
  if constexpr (kType == VK_OBJECT_TYPE_RENDER_PASS) device.objects.set_views(object, 1);
  (device.next.*kNext)(handle, object, allocator);
}

uint32_t most_views(const VkRenderPassCreateInfo& info) {
  const auto* multiview =
      find_in_chain<VkRenderPassMultiviewCreateInfo>(info.pNext, VK_STRUCTURE_TYPE_RENDER_PASS_MULTIVIEW_CREATE_INFO);
  uint32_t views = 1;
  for (uint32_t index = 0; multiview != nullptr && index < multiview->subpassCount; ++index)
    views = std::max(views, views_in_mask(multiview->pViewMasks[index]));
  return views;
}

uint32_t most_views(const VkRenderPassCreateInfo2& info) {
  uint32_t views = 1;
  for (const VkSubpassDescription2& subpass : std::span(info.pSubpasses, info.subpassCount))
    views = std::max(views, views_in_mask(subpass.viewMask));
  return views;
}

template <auto kNext, typename Info>
VkResult create_render_pass(VkDevice handle, const Info* info, const VkAllocationCallbacks* allocator,
                            VkRenderPass* pass) {
  Device& device = Device::of(handle);
  const VkResult result = (device.next.*kNext)(handle, info, allocator, pass);
  if (result == VK_SUCCESS) device.objects.set_views(*pass, most_views(*info));
  return result;
}

VkResult allocate_memory(VkDevice handle, const VkMemoryAllocateInfo* info, const VkAllocationCallbacks* allocator,
                         VkDeviceMemory* memory) {
  const CallZone zone(allocate_site);
  Device& device = Device::of(handle);
  const VkResult result = device.next.AllocateMemory(handle, info, allocator, memory);
  if (result != VK_SUCCESS || info->memoryTypeIndex >= device.memory.memoryTypeCount) return result;
  const VkMemoryPropertyFlags flags = device.memory.memoryTypes[info->memoryTypeIndex].propertyFlags;
  device.objects.add_memory(*memory, info->allocationSize, (flags & VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT) != 0);
  return result;
}

void free_memory(VkDevice handle, VkDeviceMemory memory, const VkAllocationCallbacks* allocator) {
  Device& device = Device::of(handle);
  device.objects.remove_memory(memory);
  device.next.FreeMemory(handle, memory, allocator);
}

VkResult create_swapchain(VkDevice handle, const VkSwapchainCreateInfoKHR* info, const VkAllocationCallbacks* allocator,
                          VkSwapchainKHR* swapchain) {
  const CallZone zone(swapchain_site);
  Device& device = Device::of(handle);
  VkSwapchainCreateInfoKHR changed = *info;
  const bool has_images = wants_frame_images() && SwapchainImages::prepare(device, changed);
  const VkResult result = device.next.CreateSwapchainKHR(handle, &changed, allocator, swapchain);
  if (result != VK_SUCCESS) return result;
  device.objects.add_swapchain(*swapchain, info->surface,
                               has_images ? std::make_shared<SwapchainImages>(device, *swapchain, changed) : nullptr);
  return result;
}

void destroy_swapchain(VkDevice handle, VkSwapchainKHR swapchain, const VkAllocationCallbacks* allocator) {
  Device& device = Device::of(handle);
  // The images' semaphores outlive the swapchain, whose last presents may still wait for them.
  const std::shared_ptr<SwapchainImages> images = device.objects.images_of(swapchain);
  if (images != nullptr) images->finish();
  device.objects.remove_swapchain(swapchain);
  device.next.DestroySwapchainKHR(handle, swapchain, allocator);
}

}  // namespace

std::span<const Hook> object_hooks() {
  using F = Functions;
  static const Hook hooks[] = {
      KYMO_VULKAN_HOOK(CreateGraphicsPipelines, create_in_zone<&F::CreateGraphicsPipelines, graphics_pipelines_site>),
      KYMO_VULKAN_HOOK(CreateComputePipelines, create_in_zone<&F::CreateComputePipelines, compute_pipelines_site>),
      KYMO_VULKAN_HOOK(CreateRayTracingPipelinesKHR,
                       create_in_zone<&F::CreateRayTracingPipelinesKHR, ray_pipelines_site>),
      KYMO_VULKAN_HOOK(CreatePipelineCache, create_in_zone<&F::CreatePipelineCache, pipeline_cache_site>),
      KYMO_VULKAN_HOOK(CreateShaderModule, create_in_zone<&F::CreateShaderModule, shader_module_site>),
      KYMO_VULKAN_HOOK(CreateShadersEXT, create_in_zone<&F::CreateShadersEXT, shaders_site>),
      KYMO_VULKAN_HOOK(SetDebugUtilsObjectNameEXT, set_object_name),
      KYMO_VULKAN_HOOK(CreateRenderPass, create_render_pass<&F::CreateRenderPass>),
      KYMO_VULKAN_HOOK(CreateRenderPass2, create_render_pass<&F::CreateRenderPass2>),
      KYMO_VULKAN_HOOK(DestroyRenderPass, destroy_named<&F::DestroyRenderPass, VK_OBJECT_TYPE_RENDER_PASS>),
      KYMO_VULKAN_HOOK(DestroyFramebuffer, destroy_named<&F::DestroyFramebuffer, VK_OBJECT_TYPE_FRAMEBUFFER>),
      KYMO_VULKAN_HOOK(DestroyImageView, destroy_named<&F::DestroyImageView, VK_OBJECT_TYPE_IMAGE_VIEW>),
      KYMO_VULKAN_HOOK(AllocateMemory, allocate_memory),
      KYMO_VULKAN_HOOK(FreeMemory, free_memory),
      KYMO_VULKAN_HOOK(CreateSwapchainKHR, create_swapchain),
      KYMO_VULKAN_HOOK(DestroySwapchainKHR, destroy_swapchain)};
  return hooks;
}

}  // namespace kymo::gpu::vulkan
