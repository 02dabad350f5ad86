// Tracy's macros for Vulkan, recorded by Kymo. Include Vulkan's header, or a loader's, first.
//
// The context comes after the device, when Kymo's layer can no longer be enabled, so it has queries of its own.
#ifndef KYMO_COMPAT_TRACY_VULKAN_HPP
#define KYMO_COMPAT_TRACY_VULKAN_HPP

#include "Tracy.hpp"

// NOLINTBEGIN: the names are Tracy's.

#ifdef KYMO_TRACY_IS_ON_

#ifndef VK_NULL_HANDLE
#error "Include Vulkan's header before TracyVulkan.hpp"
#endif

#include "../detail/gpu_context.hpp"

#define KYMO_TRACY_VK_OF_INSTANCE_(each) \
  each(vkGetPhysicalDeviceProperties) each(vkGetPhysicalDeviceQueueFamilyProperties)
#define KYMO_TRACY_VK_OF_DEVICE_(each)                                                                   \
  each(vkCreateQueryPool) each(vkDestroyQueryPool) each(vkGetQueryPoolResults) each(vkCmdResetQueryPool) \
      each(vkCmdWriteTimestamp) each(vkBeginCommandBuffer) each(vkEndCommandBuffer) each(vkQueueSubmit)  \
          each(vkQueueWaitIdle)

namespace kymo_detail {

struct TracyVulkanFunctions {
#define KYMO_TRACY_EACH_(name) PFN_##name name##_;
  KYMO_TRACY_VK_OF_INSTANCE_(KYMO_TRACY_EACH_)
  KYMO_TRACY_VK_OF_DEVICE_(KYMO_TRACY_EACH_)
#undef KYMO_TRACY_EACH_
  // These may be null.
  PFN_vkResetQueryPoolEXT reset_on_host;
  PFN_vkGetCalibratedTimestampsEXT read_clock;
};

#ifdef TRACY_VK_USE_SYMBOL_TABLE
inline TracyVulkanFunctions find_vulkan_functions(VkInstance instance, VkDevice device,
                                                  PFN_vkGetInstanceProcAddr of_instance,
                                                  PFN_vkGetDeviceProcAddr of_device, bool is_calibrated) {
  TracyVulkanFunctions functions = {};
#define KYMO_TRACY_EACH_(name) functions.name##_ = reinterpret_cast<PFN_##name>(of_instance(instance, #name));
  KYMO_TRACY_VK_OF_INSTANCE_(KYMO_TRACY_EACH_)
#undef KYMO_TRACY_EACH_
#define KYMO_TRACY_EACH_(name) functions.name##_ = reinterpret_cast<PFN_##name>(of_device(device, #name));
  KYMO_TRACY_VK_OF_DEVICE_(KYMO_TRACY_EACH_)
#undef KYMO_TRACY_EACH_
  for (const char* name : {"vkResetQueryPool", "vkResetQueryPoolEXT"}) {
    if (functions.reset_on_host == nullptr)
      functions.reset_on_host = reinterpret_cast<PFN_vkResetQueryPoolEXT>(of_device(device, name));
  }
  for (const char* name : {"vkGetCalibratedTimestampsKHR", "vkGetCalibratedTimestampsEXT"}) {
    if (is_calibrated && functions.read_clock == nullptr)
      functions.read_clock = reinterpret_cast<PFN_vkGetCalibratedTimestampsEXT>(of_device(device, name));
  }
  return functions;
}
#else
inline TracyVulkanFunctions find_vulkan_functions(PFN_vkResetQueryPoolEXT reset_on_host,
                                                  PFN_vkGetCalibratedTimestampsEXT read_clock) {
#define KYMO_TRACY_EACH_(name) name,
  return {KYMO_TRACY_VK_OF_INSTANCE_(KYMO_TRACY_EACH_) KYMO_TRACY_VK_OF_DEVICE_(KYMO_TRACY_EACH_) reset_on_host,
          read_clock};
#undef KYMO_TRACY_EACH_
}
#endif

}  // namespace kymo_detail

namespace tracy {

class VkCtx : public kymo_detail::TracyGpuContextBase {
 public:
  /// Without a queue, queries are reset on the host. With one, `commands` is recorded and submitted here.
  VkCtx(const kymo_detail::TracyVulkanFunctions& functions, VkPhysicalDevice physical_device, VkDevice device,
        VkQueue queue, VkCommandBuffer commands)
      : vk_(functions), device_(device) {
    VkQueryPoolCreateInfo info = {};
    info.sType = VK_STRUCTURE_TYPE_QUERY_POOL_CREATE_INFO;
    info.queryType = VK_QUERY_TYPE_TIMESTAMP;
    info.queryCount = kQueries;
    if (vk_.vkCreateQueryPool_(device, &info, nullptr, &pool_) != VK_SUCCESS) {
      KYMO_MESSAGE("a Vulkan context got no query pool, so it has no zones");
      return;
    }
    VkPhysicalDeviceProperties properties;
    vk_.vkGetPhysicalDeviceProperties_(physical_device, &properties);
    open("Vulkan", static_cast<double>(properties.limits.timestampPeriod), valid_bits(physical_device));
    if (queue != VK_NULL_HANDLE) {
      calibrate_by_submitting(queue, commands);
    } else {
      vk_.reset_on_host(device_, pool_, 0, kQueries);
    }
    read_clock();
  }
  /// Records the zones that have finished since the last Collect.
  ~VkCtx() {
    while (collect_finished() != 0) {
    }
    vk_.vkDestroyQueryPool_(device_, pool_, nullptr);
  }

  /// Without a command buffer, queries are reset on the host.
  void Collect(VkCommandBuffer commands) {
    if (is_calibration_older_than(100000000)) read_clock();
    const uint32_t first = oldest_query();
    const uint32_t count = collect_finished();
    if (count == 0) return;
    commands != VK_NULL_HANDLE ? vk_.vkCmdResetQueryPool_(commands, pool_, first, count)
                               : vk_.reset_on_host(device_, pool_, first, count);
  }

  void write_timestamp(VkCommandBuffer commands, uint32_t query) const {
    vk_.vkCmdWriteTimestamp_(commands, VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT, pool_, query);
  }

 private:
  enum : uint32_t { kBatch = 256 };
  struct Timestamp {
    uint64_t ticks;
    uint64_t is_available;
  };

  /// The queue's family is not known, so this is the least that any has.
  uint32_t valid_bits(VkPhysicalDevice physical_device) const {
    VkQueueFamilyProperties families[32];
    uint32_t count = 32;
    vk_.vkGetPhysicalDeviceQueueFamilyProperties_(physical_device, &count, families);
    uint32_t least = 64;
    for (uint32_t index = 0; index < count; ++index) {
      if (families[index].timestampValidBits != 0 && families[index].timestampValidBits < least)
        least = families[index].timestampValidBits;
    }
    return least;
  }

  bool read(uint32_t first, uint32_t count, Timestamp* stamps) const {
    std::fill_n(stamps, count, Timestamp{0, 0});
    const VkResult result =
        vk_.vkGetQueryPoolResults_(device_, pool_, first, count, count * sizeof *stamps, stamps, sizeof *stamps,
                                   VK_QUERY_RESULT_64_BIT | VK_QUERY_RESULT_WITH_AVAILABILITY_BIT);
    return result == VK_SUCCESS || result == VK_NOT_READY;
  }

  /// Reads the queries in batches, since a read is a slow call with some drivers.
  uint32_t collect_finished() {
    Timestamp batch[kBatch];
    uint32_t first = 0;
    uint32_t count = 0;
    return collect([&](uint32_t query, uint64_t* ticks) {
      if (query < first || query >= first + count) {
        first = query;
        count = std::min<uint32_t>(queries_from(first), kBatch);
        if (count == 0 || !read(first, count, batch)) {
          count = 0;
          return false;
        }
      }
      const Timestamp* edges = batch + (query - first);
      ticks[0] = edges[0].ticks;
      ticks[1] = edges[1].ticks;
      return edges[0].is_available != 0 && edges[1].is_available != 0;
    });
  }

  void read_clock() {
    VkCalibratedTimestampInfoEXT info = {};
    info.sType = VK_STRUCTURE_TYPE_CALIBRATED_TIMESTAMP_INFO_EXT;
    info.timeDomain = VK_TIME_DOMAIN_DEVICE_EXT;
    uint64_t ticks = 0;
    uint64_t deviation = 0;
    const int64_t before = kymo_now();
    if (vk_.read_clock != nullptr && vk_.read_clock(device_, 1, &info, &ticks, &deviation) == VK_SUCCESS)
      calibrate(ticks, before);
  }

  /// Resets all queries, takes a timestamp, and resets that one again.
  void calibrate_by_submitting(VkQueue queue, VkCommandBuffer commands) {
    for (int step = 0; step < 3; ++step) {
      VkCommandBufferBeginInfo begin = {};
      begin.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO;
      vk_.vkBeginCommandBuffer_(commands, &begin);
      step == 1 ? write_timestamp(commands, 0)
                : vk_.vkCmdResetQueryPool_(commands, pool_, 0, step == 0 ? uint32_t{kQueries} : 1U);
      vk_.vkEndCommandBuffer_(commands);
      VkSubmitInfo submit = {};
      submit.sType = VK_STRUCTURE_TYPE_SUBMIT_INFO;
      submit.commandBufferCount = 1;
      submit.pCommandBuffers = &commands;
      const int64_t before = kymo_now();
      vk_.vkQueueSubmit_(queue, 1, &submit, VK_NULL_HANDLE);
      vk_.vkQueueWaitIdle_(queue);
      Timestamp stamp = {0, 0};
      if (step == 1 && read(0, 1, &stamp) && stamp.is_available != 0) calibrate(stamp.ticks, before);
    }
  }

  kymo_detail::TracyVulkanFunctions vk_;
  VkDevice device_;
  VkQueryPool pool_ = VK_NULL_HANDLE;
};

class VkCtxScope {
 public:
  VkCtxScope(VkCtx* context, kymo_site* site, VkCommandBuffer commands, bool is_active)
      : context_(context),
        commands_(commands),
        query_(is_active && context != nullptr ? context->begin_zone(site) : uint32_t{VkCtx::kNoQuery}) {
    if (query_ != VkCtx::kNoQuery) context_->write_timestamp(commands_, query_);
  }
  VkCtxScope(VkCtx* context, const SourceLocationData* location, VkCommandBuffer commands, bool is_active)
      : VkCtxScope(context, KYMO_TRACY_SITE_OF_(location), commands, is_active) {}
  VkCtxScope(VkCtx* context, const SourceLocationData* location, VkCommandBuffer commands, int32_t /*depth*/,
             bool is_active)
      : VkCtxScope(context, location, commands, is_active) {}
  VkCtxScope(VkCtx* context, uint32_t line, const char* file, size_t file_size, const char* function,
             size_t function_size, const char* name, size_t name_size, VkCommandBuffer commands, bool is_active)
      : VkCtxScope(context, kymo_tracy_named_site_(line, file, file_size, function, function_size, name, name_size),
                   commands, is_active) {}
  VkCtxScope(VkCtx* context, uint32_t line, const char* file, size_t file_size, const char* function,
             size_t function_size, const char* name, size_t name_size, VkCommandBuffer commands, int32_t /*depth*/,
             bool is_active)
      : VkCtxScope(context, line, file, file_size, function, function_size, name, name_size, commands, is_active) {}
  ~VkCtxScope() {
    if (query_ == VkCtx::kNoQuery) return;
    context_->end_zone(query_);
    context_->write_timestamp(commands_, query_ + 1);
  }
  VkCtxScope(const VkCtxScope&) = delete;
  VkCtxScope& operator=(const VkCtxScope&) = delete;

 private:
  VkCtx* context_;
  VkCommandBuffer commands_;
  uint32_t query_;
};

#ifdef TRACY_VK_USE_SYMBOL_TABLE
inline VkCtx* CreateVkContext(VkInstance instance, VkPhysicalDevice physical_device, VkDevice device, VkQueue queue,
                              VkCommandBuffer commands, PFN_vkGetInstanceProcAddr of_instance,
                              PFN_vkGetDeviceProcAddr of_device, bool is_calibrated = false) {
  return new VkCtx(kymo_detail::find_vulkan_functions(instance, device, of_instance, of_device, is_calibrated),
                   physical_device, device, queue, commands);
}
inline VkCtx* CreateVkContext(VkInstance instance, VkPhysicalDevice physical_device, VkDevice device,
                              PFN_vkGetInstanceProcAddr of_instance, PFN_vkGetDeviceProcAddr of_device) {
  return CreateVkContext(instance, physical_device, device, VK_NULL_HANDLE, VK_NULL_HANDLE, of_instance, of_device,
                         true);
}
#define TracyVkContext(...) ::tracy::CreateVkContext(__VA_ARGS__);
#define TracyVkContextCalibrated(...) ::tracy::CreateVkContext(__VA_ARGS__, true);
#else
inline VkCtx* CreateVkContext(VkPhysicalDevice physical_device, VkDevice device, VkQueue queue,
                              VkCommandBuffer commands, PFN_vkGetPhysicalDeviceCalibrateableTimeDomainsEXT /*domains*/,
                              PFN_vkGetCalibratedTimestampsEXT read_clock) {
  return new VkCtx(kymo_detail::find_vulkan_functions(nullptr, read_clock), physical_device, device, queue, commands);
}
inline VkCtx* CreateVkContext(VkPhysicalDevice physical_device, VkDevice device, PFN_vkResetQueryPoolEXT reset_on_host,
                              PFN_vkGetPhysicalDeviceCalibrateableTimeDomainsEXT /*domains*/,
                              PFN_vkGetCalibratedTimestampsEXT read_clock) {
  return new VkCtx(kymo_detail::find_vulkan_functions(reset_on_host, read_clock), physical_device, device,
                   VK_NULL_HANDLE, VK_NULL_HANDLE);
}
#define TracyVkContext(...) ::tracy::CreateVkContext(__VA_ARGS__, nullptr, nullptr);
#define TracyVkContextCalibrated(...) ::tracy::CreateVkContext(__VA_ARGS__);
#endif
#define TracyVkContextHostCalibrated(...) ::tracy::CreateVkContext(__VA_ARGS__);

inline void DestroyVkContext(VkCtx* context) {
  delete context;
}

}  // namespace tracy

using TracyVkCtx = tracy::VkCtx*;

#define KYMO_TRACY_VK_ZONE_(context, variable, commands, name, color, site, active) \
  KYMO_TRACY_SITE_(variable, name, color, 0);                                       \
  KYMO_TRACY_DECLARE_(::tracy::VkCtxScope variable(context, site, commands, active))

#else

namespace tracy {
class VkCtxScope {};
}  // namespace tracy

using TracyVkCtx = void*;

#define TracyVkContext(...) nullptr
#define TracyVkContextCalibrated(...) nullptr
#define TracyVkContextHostCalibrated(...) nullptr
#define KYMO_TRACY_VK_ZONE_(context, variable, commands, name, color, site, active)

#endif

#define TracyVkDestroy(context) KYMO_TRACY_(::tracy::DestroyVkContext(context);)
#define TracyVkContextName(context, name, size) KYMO_TRACY_(context->Name(name, size);)
#define TracyVkCollect(context, commands) KYMO_TRACY_(context->Collect(commands);)
#define TracyVkCollectHost(context) TracyVkCollect(context, VK_NULL_HANDLE)

#define TracyVkNamedZoneC(context, variable, commands, name, color, active) \
  KYMO_TRACY_VK_ZONE_(context, variable, commands, name, color, &KYMO_TRACY_SITE_NAME_(variable), active)
#define TracyVkNamedZone(context, variable, commands, name, active) \
  TracyVkNamedZoneC(context, variable, commands, name, 0, active)
#define TracyVkZoneC(context, commands, name, color) \
  TracyVkNamedZoneC(context, ___tracy_gpu_zone, commands, name, color, true)
#define TracyVkZone(context, commands, name) TracyVkZoneC(context, commands, name, 0)
#define TracyVkZoneTransient(context, variable, commands, name, active)                                                \
  KYMO_TRACY_VK_ZONE_(context, variable, commands, "", 0, kymo_tracy_renamed_(&KYMO_TRACY_SITE_NAME_(variable), name), \
                      active)

// GPU zones have no call stacks.
#define TracyVkNamedZoneCS(context, variable, commands, name, color, depth, active) \
  TracyVkNamedZoneC(context, variable, commands, name, color, active)
#define TracyVkNamedZoneS(context, variable, commands, name, depth, active) \
  TracyVkNamedZone(context, variable, commands, name, active)
#define TracyVkZoneCS(context, commands, name, color, depth) TracyVkZoneC(context, commands, name, color)
#define TracyVkZoneS(context, commands, name, depth) TracyVkZone(context, commands, name)
#define TracyVkZoneTransientS(context, variable, commands, name, depth, active) \
  TracyVkZoneTransient(context, variable, commands, name, active)

// NOLINTEND

#endif
