// The layer's entry point, and the creation of instances and devices.
#include <algorithm>
#include <shared_mutex>
#include <utility>

#include "server/gpu/lasting.hpp"
#include "server/gpu/vulkan/device.hpp"
#include "server/gpu/vulkan/hooks.hpp"

namespace kymo::gpu::vulkan {
namespace {

struct Instance {
  VkInstance handle = nullptr;
  PFN_vkGetInstanceProcAddr get_function = nullptr;
  // Looked up at once, since later the loader would answer with its own entry points.
  PFN_vkDestroyInstance destroy = nullptr;
  PFN_vkGetPhysicalDeviceProperties get_properties = nullptr;
  PFN_vkGetPhysicalDeviceMemoryProperties get_memory = nullptr;
  PFN_vkGetPhysicalDeviceQueueFamilyProperties get_families = nullptr;
  PFN_vkEnumerateDeviceExtensionProperties list_extensions = nullptr;
  PFN_vkGetPhysicalDeviceFormatProperties get_format = nullptr;
  PFN_vkGetPhysicalDeviceSurfaceCapabilitiesKHR get_surface = nullptr;
};

struct KnownInstances {
  std::shared_mutex mutex;
  std::unordered_map<const void*, Instance> by_key;
};

/// `handle` is an instance or a physical device.
Instance instance_of(const void* handle) {
  auto& known = lasting<KnownInstances>();
  const std::shared_lock lock(known.mutex);
  const auto found = known.by_key.find(dispatch_key_of(handle));
  return found != known.by_key.end() ? found->second : Instance();
}

/// The loader's entry for `function` in a chain. Layers take their turn by changing it.
template <typename Link>
Link* loader_link(const void* chain, VkStructureType type, VkLayerFunction function) {
  const Link* link = find_in_chain<Link>(chain, type);
  while (link != nullptr && link->function != function) link = find_in_chain<Link>(link->pNext, type);
  return const_cast<Link*>(link);
}

/// Returns false if the extension was in the list already.
bool add_extension(std::vector<const char*>& extensions, const char* name) {
  if (std::ranges::count(extensions, std::string_view(name), [](const char* each) { return std::string_view(each); }) !=
      0)
    return false;
  extensions.push_back(name);
  return true;
}

VkResult create_instance(const VkInstanceCreateInfo* info, const VkAllocationCallbacks* allocator, VkInstance* handle) {
  auto* link = loader_link<VkLayerInstanceCreateInfo>(info->pNext, VK_STRUCTURE_TYPE_LOADER_INSTANCE_CREATE_INFO,
                                                      VK_LAYER_LINK_INFO);
  if (link == nullptr) return VK_ERROR_INITIALIZATION_FAILED;
  const PFN_vkGetInstanceProcAddr get = link->u.pLayerInfo->pfnNextGetInstanceProcAddr;
  link->u.pLayerInfo = link->u.pLayerInfo->pNext;

  // The device extensions that the layer enables need this one, or Vulkan 1.1.
  std::vector extensions(info->ppEnabledExtensionNames, info->ppEnabledExtensionNames + info->enabledExtensionCount);
  if (info->pApplicationInfo == nullptr || info->pApplicationInfo->apiVersion < VK_API_VERSION_1_1)
    add_extension(extensions, VK_KHR_GET_PHYSICAL_DEVICE_PROPERTIES_2_EXTENSION_NAME);
  VkInstanceCreateInfo changed = *info;
  changed.enabledExtensionCount = static_cast<uint32_t>(extensions.size());
  changed.ppEnabledExtensionNames = extensions.data();
  const VkResult result =
      reinterpret_cast<PFN_vkCreateInstance>(get(nullptr, "vkCreateInstance"))(&changed, allocator, handle);
  if (result != VK_SUCCESS) return result;

  Instance instance{*handle, get};
  const auto load = [&]<typename Function>(Function& function, const char* name) {
    function = reinterpret_cast<Function>(get(*handle, name));
  };
  load(instance.destroy, "vkDestroyInstance");
  load(instance.get_properties, "vkGetPhysicalDeviceProperties");
  load(instance.get_memory, "vkGetPhysicalDeviceMemoryProperties");
  load(instance.get_families, "vkGetPhysicalDeviceQueueFamilyProperties");
  load(instance.get_format, "vkGetPhysicalDeviceFormatProperties");
  load(instance.get_surface, "vkGetPhysicalDeviceSurfaceCapabilitiesKHR");
  load(instance.list_extensions, "vkEnumerateDeviceExtensionProperties");
  auto& known = lasting<KnownInstances>();
  const std::lock_guard lock(known.mutex);
  known.by_key[dispatch_key_of(*handle)] = instance;
  return result;
}

void destroy_instance(VkInstance handle, const VkAllocationCallbacks* allocator) {
  if (handle == nullptr) return;
  const Instance instance = instance_of(handle);
  {
    auto& known = lasting<KnownInstances>();
    const std::lock_guard lock(known.mutex);
    known.by_key.erase(dispatch_key_of(handle));
  }
  instance.destroy(handle, allocator);
}

bool has_extension(const Instance& instance, VkPhysicalDevice physical, std::string_view name) {
  uint32_t count = 0;
  instance.list_extensions(physical, nullptr, &count, nullptr);
  std::vector<VkExtensionProperties> all(count);
  instance.list_extensions(physical, nullptr, &count, all.data());
  return std::ranges::any_of(all, [&](const VkExtensionProperties& each) { return each.extensionName == name; });
}

std::vector<QueueFamily> families_of(const Instance& instance, VkPhysicalDevice physical,
                                     const VkDeviceCreateInfo& info) {
  uint32_t count = 0;
  instance.get_families(physical, &count, nullptr);
  std::vector<VkQueueFamilyProperties> all(count);
  instance.get_families(physical, &count, all.data());
  // Each GPU of a group has timestamps of its own.
  const auto* group =
      find_in_chain<VkDeviceGroupDeviceCreateInfo>(info.pNext, VK_STRUCTURE_TYPE_DEVICE_GROUP_DEVICE_CREATE_INFO);
  const bool is_group = group != nullptr && group->physicalDeviceCount > 1;

  std::vector<QueueFamily> families;
  for (const VkQueueFamilyProperties& each : all) {
    const auto can = [&](VkQueueFlags flags) { return (each.queueFlags & flags) != 0; };
    QueueFamily& family = families.emplace_back();
    family.kind = can(VK_QUEUE_GRAPHICS_BIT) ? "graphics" : can(VK_QUEUE_COMPUTE_BIT) ? "compute" : "transfer";
    family.can_blit = can(VK_QUEUE_GRAPHICS_BIT) && !is_group;
    family.timestamp_bits = each.timestampValidBits;
    if (each.timestampValidBits == 0 || is_group) continue;
    if (can(VK_QUEUE_TRANSFER_BIT)) family.readback = Readback::host;
    if (can(VK_QUEUE_GRAPHICS_BIT | VK_QUEUE_COMPUTE_BIT)) family.readback = Readback::copy;
  }
  for (const VkDeviceQueueCreateInfo& queues : std::span(info.pQueueCreateInfos, info.queueCreateInfoCount)) {
    if (queues.queueFamilyIndex < count) families[queues.queueFamilyIndex].queues += queues.queueCount;
  }
  return families;
}

/// What the program's own structures say of resetting queries on the host. The layer does not write to those.
std::optional<bool> host_reset_asked_for(const VkDeviceCreateInfo& info) {
  if (const auto* features = find_in_chain<VkPhysicalDeviceVulkan12Features>(
          info.pNext, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES))
    return features->hostQueryReset != VK_FALSE;
  if (const auto* feature = find_in_chain<VkPhysicalDeviceHostQueryResetFeatures>(
          info.pNext, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_HOST_QUERY_RESET_FEATURES))
    return feature->hostQueryReset != VK_FALSE;
  return std::nullopt;
}

/// An extension's name for a function goes first, since it is there only if the program has enabled the extension.
void load_functions(const Instance& instance, DeviceFacts& facts) {
  const auto find = [&](const std::string& name) {
    for (const char* suffix : {"KHR", "EXT", ""}) {
      if (const auto function = facts.next.GetDeviceProcAddr(facts.handle, (name + suffix).c_str())) return function;
    }
    // Older loaders have the functions of debug utilities only with the instance.
    return name.find("DebugUtils") != std::string::npos ? instance.get_function(instance.handle, name.c_str())
                                                        : nullptr;
  };
#define KYMO_LOAD(name) facts.next.name = reinterpret_cast<PFN_vk##name>(find("vk" #name));
  KYMO_VULKAN_FUNCTIONS(KYMO_LOAD)
#undef KYMO_LOAD
}

VkResult create_device(VkPhysicalDevice physical, const VkDeviceCreateInfo* info,
                       const VkAllocationCallbacks* allocator, VkDevice* handle) {
  constexpr VkStructureType kLoaderType = VK_STRUCTURE_TYPE_LOADER_DEVICE_CREATE_INFO;
  auto* link = loader_link<VkLayerDeviceCreateInfo>(info->pNext, kLoaderType, VK_LAYER_LINK_INFO);
  const auto* callback = loader_link<VkLayerDeviceCreateInfo>(info->pNext, kLoaderType, VK_LOADER_DATA_CALLBACK);
  if (link == nullptr || callback == nullptr) return VK_ERROR_INITIALIZATION_FAILED;
  const VkLayerDeviceLink next_link = *std::exchange(link->u.pLayerInfo, link->u.pLayerInfo->pNext);
  const Instance instance = instance_of(physical);

  VkPhysicalDeviceProperties properties{};
  instance.get_properties(physical, &properties);
  DeviceFacts facts{.tick = properties.limits.timestampPeriod,
                    .is_software = properties.deviceType == VK_PHYSICAL_DEVICE_TYPE_CPU,
                    .families = families_of(instance, physical, *info),
                    .physical = physical,
                    .get_format = instance.get_format,
                    .get_surface = instance.get_surface};
  instance.get_memory(physical, &facts.memory);

  VkDeviceCreateInfo changed = *info;
  std::vector extensions(info->ppEnabledExtensionNames, info->ppEnabledExtensionNames + info->enabledExtensionCount);
  const auto enable = [&](const char* extension, std::string_view function) {
    const bool is_there = has_extension(instance, physical, extension);
    if (is_there && add_extension(extensions, extension)) facts.hidden_functions.push_back(function);
    return is_there;
  };
  const bool calibrates = enable(VK_EXT_CALIBRATED_TIMESTAMPS_EXTENSION_NAME, "vkGetCalibratedTimestampsEXT");
  VkPhysicalDeviceHostQueryResetFeatures host_reset{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_HOST_QUERY_RESET_FEATURES,
                                                    const_cast<void*>(info->pNext), VK_TRUE};
  const std::optional<bool> is_asked_for = host_reset_asked_for(*info);
  for (QueueFamily& family : facts.families) {
    if (family.readback != Readback::host || family.queues == 0 || is_asked_for.value_or(false)) continue;
    if (!is_asked_for && enable(VK_EXT_HOST_QUERY_RESET_EXTENSION_NAME, "vkResetQueryPoolEXT")) {
      changed.pNext = &host_reset;
    } else {
      family.readback = Readback::none;
    }
  }
  changed.enabledExtensionCount = static_cast<uint32_t>(extensions.size());
  changed.ppEnabledExtensionNames = extensions.data();
  const VkResult result = reinterpret_cast<PFN_vkCreateDevice>(
      next_link.pfnNextGetInstanceProcAddr(instance.handle, "vkCreateDevice"))(physical, &changed, allocator, handle);
  if (result != VK_SUCCESS) return result;

  facts.handle = *handle;
  facts.next.GetDeviceProcAddr = next_link.pfnNextGetDeviceProcAddr;
  facts.next.set_loader_data = callback->u.pfnSetDeviceLoaderData;
  load_functions(instance, facts);
  if (!calibrates) facts.next.GetCalibratedTimestampsEXT = nullptr;
  Device::add(std::make_unique<Device>(std::move(facts)));
  return result;
}

void destroy_device(VkDevice handle, const VkAllocationCallbacks* allocator) {
  if (handle == nullptr) return;
  const PFN_vkDestroyDevice destroy = Device::remove(handle)->next.DestroyDevice;
  destroy(handle, allocator);
}

PFN_vkVoidFunction get_device_function(VkDevice handle, const char* name);

PFN_vkVoidFunction find_hook(std::span<const Hook> hooks, std::string_view name) {
  const std::string_view plain = name.ends_with("KHR") ? name.substr(0, name.size() - 3) : name;
  const auto found =
      std::ranges::find_if(hooks, [&](const Hook& hook) { return hook.name == name || hook.name == plain; });
  return found != hooks.end() ? found->function : nullptr;
}

/// The hook that stands in for `next`, or else `next`. A function that is missing stays so.
PFN_vkVoidFunction hook_or(PFN_vkVoidFunction next, std::string_view name) {
  const Hook own[] = {KYMO_VULKAN_HOOK(GetDeviceProcAddr, get_device_function),
                      KYMO_VULKAN_HOOK(DestroyDevice, destroy_device)};
  for (const std::span<const Hook> hooks :
       {std::span<const Hook>(own), command_hooks(), object_hooks(), queue_hooks()}) {
    if (const PFN_vkVoidFunction hook = next != nullptr ? find_hook(hooks, name) : nullptr) return hook;
  }
  return next;
}

PFN_vkVoidFunction get_device_function(VkDevice handle, const char* name) {
  const Device& device = Device::of(handle);
  if (std::ranges::count(device.hidden_functions, std::string_view(name)) != 0) return nullptr;
  return hook_or(device.next.GetDeviceProcAddr(handle, name), name);
}

PFN_vkVoidFunction get_instance_function(VkInstance handle, const char* name) {
  const Hook own[] = {
      KYMO_VULKAN_HOOK(GetInstanceProcAddr, get_instance_function), KYMO_VULKAN_HOOK(CreateInstance, create_instance),
      KYMO_VULKAN_HOOK(DestroyInstance, destroy_instance), KYMO_VULKAN_HOOK(CreateDevice, create_device)};
  if (const PFN_vkVoidFunction hook = find_hook(own, name)) return hook;
  const Instance instance = handle != nullptr ? instance_of(handle) : Instance();
  return instance.get_function != nullptr ? hook_or(instance.get_function(handle, name), name) : nullptr;
}

}  // namespace
}  // namespace kymo::gpu::vulkan

/// The manifest names this in place of vkNegotiateLoaderLayerInterfaceVersion. The library is linked into programs too,
/// where another layer could take it for its own function of that name.
extern "C" KYMO_API_ VkResult kymo_vulkan_negotiate(VkNegotiateLayerInterface* interface) {
  constexpr uint32_t kInterfaceVersion = 2;
  if (interface->loaderLayerInterfaceVersion < kInterfaceVersion) return VK_ERROR_INITIALIZATION_FAILED;
  interface->loaderLayerInterfaceVersion = kInterfaceVersion;
  interface->pfnGetInstanceProcAddr = kymo::gpu::vulkan::get_instance_function;
  interface->pfnGetDeviceProcAddr = kymo::gpu::vulkan::get_device_function;
  interface->pfnGetPhysicalDeviceProcAddr = nullptr;
  return VK_SUCCESS;
}
