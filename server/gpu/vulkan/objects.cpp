#include "server/gpu/vulkan/objects.hpp"

#include <array>

#include "server/gpu/call_zones.hpp"
#include "server/gpu/lasting.hpp"
#include "server/gpu/timestamps.hpp"

namespace kymo::gpu::vulkan {
namespace {

/// By whether the memory is on the device. The mutex keeps a chart's points in the order of their values.
struct MemoryCharts {
  std::mutex mutex;
  std::array<int64_t, 2> bytes{};
  std::array<kymo_site, 2> sites{site_named("Vulkan host memory", "bytes"),
                                 site_named("Vulkan device memory", "bytes")};
};

void chart_memory(bool is_on_device, int64_t change) {
  auto& charts = lasting<MemoryCharts>();
  const std::lock_guard lock(charts.mutex);
  const size_t chart = is_on_device ? 1 : 0;
  kymo_counter_integer(&charts.sites[chart], charts.bytes[chart] += change);
}

}  // namespace

Objects::~Objects() {
  for (const auto& [memory, allocation] : memory_) chart_memory(allocation.is_on_device, -allocation.bytes);
}

void Objects::set_name(Key key, const char* name) {
  const std::string_view text = name_of(name, KYMO_C_STRING);
  const std::lock_guard lock(mutex_);
  if (text.empty()) {
    names_.erase(key);
  } else {
    names_[key] = text;
  }
}

std::string Objects::name_of_pass(std::initializer_list<Key> keys, VkExtent2D size) {
  const std::lock_guard lock(mutex_);
  for (const Key& key : keys) {
    if (const auto found = names_.find(key); found != names_.end()) return found->second;
  }
  return "render pass " + std::to_string(size.width) + "x" + std::to_string(size.height);
}

void Objects::set_views(VkRenderPass pass, uint32_t views) {
  const std::lock_guard lock(mutex_);
  if (views > 1) {
    views_[pass] = views;
  } else {
    views_.erase(pass);
  }
}

uint32_t Objects::views_of(VkRenderPass pass) {
  const std::lock_guard lock(mutex_);
  const auto found = views_.find(pass);
  return found != views_.end() ? found->second : 1;
}

void Objects::add_memory(VkDeviceMemory memory, VkDeviceSize bytes, bool is_on_device) {
  const std::lock_guard lock(mutex_);
  memory_[memory] = {static_cast<int64_t>(bytes), is_on_device};
  chart_memory(is_on_device, static_cast<int64_t>(bytes));
}

void Objects::remove_memory(VkDeviceMemory memory) {
  const std::lock_guard lock(mutex_);
  if (const auto entry = memory_.extract(memory)) chart_memory(entry.mapped().is_on_device, -entry.mapped().bytes);
}

void Objects::add_swapchain(VkSwapchainKHR swapchain, VkSurfaceKHR surface, std::shared_ptr<SwapchainImages> images) {
  const std::lock_guard lock(mutex_);
  std::shared_ptr<FrameMarker> frames;
  for (const auto& [handle, other] : swapchains_) {
    if (other.surface == surface) frames = other.frames;
  }
  swapchains_[swapchain] = {surface, frames != nullptr ? frames : std::make_shared<FrameMarker>("present"),
                            std::move(images)};
}

void Objects::remove_swapchain(VkSwapchainKHR swapchain) {
  const std::lock_guard lock(mutex_);
  swapchains_.erase(swapchain);
}

std::shared_ptr<FrameMarker> Objects::frames_of(VkSwapchainKHR swapchain) {
  const std::lock_guard lock(mutex_);
  const auto found = swapchains_.find(swapchain);
  return found != swapchains_.end() ? found->second.frames : nullptr;
}

std::shared_ptr<SwapchainImages> Objects::images_of(VkSwapchainKHR swapchain) {
  const std::lock_guard lock(mutex_);
  const auto found = swapchains_.find(swapchain);
  return found != swapchains_.end() ? found->second.images : nullptr;
}

}  // namespace kymo::gpu::vulkan
