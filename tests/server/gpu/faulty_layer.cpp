// A Vulkan layer that makes the driver below it misbehave, as the variable FAULT says:
//
//   untimed       no queue has timestamps
//   uncalibrated  the device's clock cannot be read
//   full          no pool of timestamp queries can be made
//   lost          the device is lost at the tenth submit
//   uncopyable    no swapchain's image can be the source of a copy
//   imageless     no image can be made
//   behind        no fence is signalled, to those who poll, until someone has waited for it
#include <vulkan/vk_layer.h>

#include <cstdlib>
#include <set>
#include <string_view>

namespace {

PFN_vkGetInstanceProcAddr next_of_instance = nullptr;
PFN_vkGetDeviceProcAddr next_of_device = nullptr;
VkInstance the_instance = nullptr;
VkDevice the_device = nullptr;
int submits = 0;
std::set<VkFence> awaited_fences;

#define NEXT(name) reinterpret_cast<PFN_##name>(next_of_device(the_device, #name))
#define NEXT_OF_INSTANCE(name) reinterpret_cast<PFN_##name>(next_of_instance(the_instance, #name))

PFN_vkGetPhysicalDeviceQueueFamilyProperties next_families = nullptr;
PFN_vkGetPhysicalDeviceSurfaceCapabilitiesKHR next_surface = nullptr;

bool has_fault(std::string_view name) {
  const char* fault = std::getenv("FAULT");
  return fault != nullptr && fault == name;
}

bool is_lost() {
  return has_fault("lost") && submits >= 10;
}

template <typename Link>
auto take_link(const void* chain, VkStructureType type) {
  auto* link = static_cast<Link*>(const_cast<void*>(chain));
  while (link->sType != type || link->function != VK_LAYER_LINK_INFO)
    link = static_cast<Link*>(const_cast<void*>(link->pNext));
  const auto own = *link->u.pLayerInfo;
  link->u.pLayerInfo = own.pNext;
  return own;
}

VkResult create_instance(const VkInstanceCreateInfo* info, const VkAllocationCallbacks* allocator,
                         VkInstance* instance) {
  next_of_instance = take_link<VkLayerInstanceCreateInfo>(info->pNext, VK_STRUCTURE_TYPE_LOADER_INSTANCE_CREATE_INFO)
                         .pfnNextGetInstanceProcAddr;
  const VkResult result = NEXT_OF_INSTANCE(vkCreateInstance)(info, allocator, instance);
  the_instance = *instance;
  next_families = NEXT_OF_INSTANCE(vkGetPhysicalDeviceQueueFamilyProperties);
  next_surface = NEXT_OF_INSTANCE(vkGetPhysicalDeviceSurfaceCapabilitiesKHR);
  return result;
}

VkResult create_device(VkPhysicalDevice gpu, const VkDeviceCreateInfo* info, const VkAllocationCallbacks* allocator,
                       VkDevice* device) {
  const auto link = take_link<VkLayerDeviceCreateInfo>(info->pNext, VK_STRUCTURE_TYPE_LOADER_DEVICE_CREATE_INFO);
  next_of_device = link.pfnNextGetDeviceProcAddr;
  const auto create =
      reinterpret_cast<PFN_vkCreateDevice>(link.pfnNextGetInstanceProcAddr(the_instance, "vkCreateDevice"));
  const VkResult result = create(gpu, info, allocator, device);
  the_device = *device;
  return result;
}

void get_families(VkPhysicalDevice gpu, uint32_t* count, VkQueueFamilyProperties* families) {
  next_families(gpu, count, families);
  for (uint32_t index = 0; families != nullptr && index < *count && has_fault("untimed"); ++index)
    families[index].timestampValidBits = 0;
}

VkResult create_query_pool(VkDevice device, const VkQueryPoolCreateInfo* info, const VkAllocationCallbacks* allocator,
                           VkQueryPool* pool) {
  if (has_fault("full") && info->queryType == VK_QUERY_TYPE_TIMESTAMP) return VK_ERROR_OUT_OF_DEVICE_MEMORY;
  return NEXT(vkCreateQueryPool)(device, info, allocator, pool);
}

VkResult get_surface(VkPhysicalDevice gpu, VkSurfaceKHR surface, VkSurfaceCapabilitiesKHR* capabilities) {
  const VkResult result = next_surface(gpu, surface, capabilities);
  capabilities->supportedUsageFlags &= ~VkImageUsageFlags{VK_IMAGE_USAGE_TRANSFER_SRC_BIT};
  return result;
}

VkResult refuse_image(VkDevice /*device*/, const VkImageCreateInfo* /*info*/,
                      const VkAllocationCallbacks* /*allocator*/, VkImage* /*image*/) {
  return VK_ERROR_OUT_OF_DEVICE_MEMORY;
}

VkResult submit(VkQueue queue, uint32_t count, const VkSubmitInfo* batches, VkFence fence) {
  ++submits;
  return is_lost() ? VK_SUCCESS : NEXT(vkQueueSubmit)(queue, count, batches, fence);
}

VkResult wait_for_fences(VkDevice device, uint32_t count, const VkFence* fences, VkBool32 all, uint64_t timeout) {
  if (has_fault("behind")) awaited_fences.insert(fences, fences + count);
  return is_lost() ? VK_ERROR_DEVICE_LOST : NEXT(vkWaitForFences)(device, count, fences, all, timeout);
}

VkResult get_fence_status(VkDevice device, VkFence fence) {
  if (has_fault("behind") && awaited_fences.erase(fence) == 0) return VK_NOT_READY;
  return is_lost() ? VK_ERROR_DEVICE_LOST : NEXT(vkGetFenceStatus)(device, fence);
}

template <typename Function>
PFN_vkVoidFunction any(Function* function) {
  return reinterpret_cast<PFN_vkVoidFunction>(function);
}

PFN_vkVoidFunction find_for_device(VkDevice device, const char* text) {
  const std::string_view name = text;
  if (name == "vkGetDeviceProcAddr") return any(find_for_device);
  if (name == "vkCreateQueryPool") return any(create_query_pool);
  if (name == "vkCreateImage" && has_fault("imageless")) return any(refuse_image);
  if (name == "vkQueueSubmit") return any(submit);
  if (name == "vkWaitForFences") return any(wait_for_fences);
  if (name == "vkGetFenceStatus") return any(get_fence_status);
  if (name.starts_with("vkGetCalibratedTimestamps") && has_fault("uncalibrated")) return nullptr;
  return next_of_device(device, text);
}

PFN_vkVoidFunction find_for_instance(VkInstance instance, const char* text) {
  const std::string_view name = text;
  if (name == "vkGetInstanceProcAddr") return any(find_for_instance);
  if (name == "vkCreateInstance") return any(create_instance);
  if (name == "vkCreateDevice") return any(create_device);
  if (name == "vkGetPhysicalDeviceQueueFamilyProperties") return any(get_families);
  if (name == "vkGetPhysicalDeviceSurfaceCapabilitiesKHR" && has_fault("uncopyable")) return any(get_surface);
  return next_of_instance(instance, text);
}

}  // namespace

extern "C" VkResult negotiate(VkNegotiateLayerInterface* interface) {
  interface->loaderLayerInterfaceVersion = 2;
  interface->pfnGetInstanceProcAddr = find_for_instance;
  interface->pfnGetDeviceProcAddr = find_for_device;
  interface->pfnGetPhysicalDeviceProcAddr = nullptr;
  return VK_SUCCESS;
}
