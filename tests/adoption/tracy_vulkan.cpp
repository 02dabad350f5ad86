// Records zones through TracyVulkan.hpp, with each kind of context. Each context gets ten frames.
// The argument is the number of "shadows" zones in a frame of the first context; the others have two.
#include <vulkan/vulkan.h>

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <tracy/TracyVulkan.hpp>

namespace {

VkInstance instance;
VkPhysicalDevice gpu;
VkDevice device;
VkQueue queue;
VkCommandPool pool;
VkCommandBuffer commands;

void check(VkResult result) {
  if (result == VK_SUCCESS) return;
  std::fprintf(stderr, "a Vulkan call failed with %d\n", result);
  std::exit(1);
}

template <typename Info>
Info info_of(VkStructureType type) {
  Info info = {};
  info.sType = type;
  return info;
}

/// Picks Mesa's software device, which has all the features that the contexts need.
void choose_gpu() {
  auto application = info_of<VkApplicationInfo>(VK_STRUCTURE_TYPE_APPLICATION_INFO);
  application.apiVersion = VK_API_VERSION_1_2;
  auto info = info_of<VkInstanceCreateInfo>(VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO);
  info.pApplicationInfo = &application;
  check(vkCreateInstance(&info, nullptr, &instance));
  VkPhysicalDevice gpus[16];
  uint32_t count = 16;
  check(vkEnumeratePhysicalDevices(instance, &count, gpus));
  for (uint32_t index = 0; index < count; ++index) {
    VkPhysicalDeviceProperties properties;
    vkGetPhysicalDeviceProperties(gpus[index], &properties);
    if (properties.deviceType == VK_PHYSICAL_DEVICE_TYPE_CPU) gpu = gpus[index];
  }
  if (gpu == VK_NULL_HANDLE) check(VK_ERROR_INCOMPATIBLE_DRIVER);
}

void create_device() {
  const float priority = 1;
  auto queues = info_of<VkDeviceQueueCreateInfo>(VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO);
  queues.queueCount = 1;
  queues.pQueuePriorities = &priority;
  auto features = info_of<VkPhysicalDeviceVulkan12Features>(VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES);
  features.hostQueryReset = VK_TRUE;
  const char* const extension = VK_EXT_CALIBRATED_TIMESTAMPS_EXTENSION_NAME;
  auto info = info_of<VkDeviceCreateInfo>(VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO);
  info.pNext = &features;
  info.queueCreateInfoCount = 1;
  info.pQueueCreateInfos = &queues;
  info.enabledExtensionCount = 1;
  info.ppEnabledExtensionNames = &extension;
  check(vkCreateDevice(gpu, &info, nullptr, &device));
  vkGetDeviceQueue(device, 0, 0, &queue);

  auto pool_info = info_of<VkCommandPoolCreateInfo>(VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO);
  pool_info.flags = VK_COMMAND_POOL_CREATE_RESET_COMMAND_BUFFER_BIT;
  check(vkCreateCommandPool(device, &pool_info, nullptr, &pool));
  auto buffers = info_of<VkCommandBufferAllocateInfo>(VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO);
  buffers.commandPool = pool;
  buffers.commandBufferCount = 1;
  check(vkAllocateCommandBuffers(device, &buffers, &commands));
}

/// The last frame's zones are never collected by the program.
void draw([[gnu::unused]] TracyVkCtx context, [[gnu::unused]] const char* name, int lights, bool resets_on_host) {
  TracyVkContextName(context, name, static_cast<uint16_t>(std::strlen(name)));
  for (int frame = 0; frame < 10; ++frame) {
    const auto begin = info_of<VkCommandBufferBeginInfo>(VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO);
    check(vkBeginCommandBuffer(commands, &begin));
    if (resets_on_host) {
      TracyVkCollectHost(context);
    } else {
      TracyVkCollect(context, commands);
    }
    {
      TracyVkZone(context, commands, "pass");
      TracyVkNamedZone(context, idle, commands, "inactive", false);
      for (int light = 0; light < lights; ++light) {
        TracyVkZoneCS(context, commands, "shadows", tracy::Color::Gray, 4);
      }
      TracyVkZoneTransient(context, transient, commands, name, true);
    }
    check(vkEndCommandBuffer(commands));
    auto submit = info_of<VkSubmitInfo>(VK_STRUCTURE_TYPE_SUBMIT_INFO);
    submit.commandBufferCount = 1;
    submit.pCommandBuffers = &commands;
    check(vkQueueSubmit(queue, 1, &submit, VK_NULL_HANDLE));
    check(vkQueueWaitIdle(queue));
    FrameMark;
  }
  TracyVkDestroy(context);
}

}  // namespace

#define FUNCTION(name) reinterpret_cast<PFN_##name>(vkGetInstanceProcAddr(instance, #name))

int main(int count, char** arguments) {
  const int lights = count > 1 ? std::atoi(arguments[1]) : 1;
  choose_gpu();
  create_device();
#ifdef TRACY_VK_USE_SYMBOL_TABLE
  TracyVkCtx plain = TracyVkContext(instance, gpu, device, queue, commands, vkGetInstanceProcAddr, vkGetDeviceProcAddr);
  TracyVkCtx calibrated =
      TracyVkContextCalibrated(instance, gpu, device, queue, commands, vkGetInstanceProcAddr, vkGetDeviceProcAddr);
  TracyVkCtx on_host = TracyVkContextHostCalibrated(instance, gpu, device, vkGetInstanceProcAddr, vkGetDeviceProcAddr);
#else
  TracyVkCtx plain = TracyVkContext(gpu, device, queue, commands);
  TracyVkCtx calibrated =
      TracyVkContextCalibrated(gpu, device, queue, commands, FUNCTION(vkGetPhysicalDeviceCalibrateableTimeDomainsEXT),
                               FUNCTION(vkGetCalibratedTimestampsEXT));
  TracyVkCtx on_host = TracyVkContextHostCalibrated(gpu, device, vkResetQueryPool,
                                                    FUNCTION(vkGetPhysicalDeviceCalibrateableTimeDomainsEXT),
                                                    FUNCTION(vkGetCalibratedTimestampsEXT));
#endif
  draw(plain, "plain", lights, false);
  draw(calibrated, "calibrated", 2, false);
  draw(on_host, "on the host", 2, true);
  vkDestroyCommandPool(device, pool, nullptr);
  vkDestroyDevice(device, nullptr);
  vkDestroyInstance(instance, nullptr);
}
