// The functions behind <kymo/vulkan.h>.
#include <dlfcn.h>
#include <kymo/vulkan.h>

#include <algorithm>
#include <atomic>
#include <climits>
#include <cstdlib>

#include "common/format/hook_variables.hpp"
#include "server/gpu/vulkan/command_buffer.hpp"

namespace kymo::gpu::vulkan {
namespace {

/// Makes the loader look beside this library for the layer's manifest.
void add_layer_folder() {
  Dl_info library{};
  char path[PATH_MAX];
  if (dladdr(reinterpret_cast<void*>(add_layer_folder), &library) == 0 || realpath(library.dli_fname, path) == nullptr)
    return;
  const std::string folder = std::string(path, std::strrchr(path, '/') + 1) + hooks::kManifestFolder;
  // The loader reads the second variable only without the first.
  const char* variable = std::getenv("VK_LAYER_PATH") != nullptr ? "VK_LAYER_PATH" : "VK_ADD_LAYER_PATH";
  const char* earlier = std::getenv(variable);
  if (earlier == nullptr || !std::string_view(earlier).starts_with(folder))
    setenv(variable, (earlier != nullptr ? folder + ":" + earlier : folder).c_str(), 1);
}

/// An instance that asks for a missing layer is not created.
bool loader_has_layer() {
  void* loader = dlopen("libvulkan.so.1", RTLD_NOW);
  if (loader == nullptr) return false;
  const auto list =
      reinterpret_cast<PFN_vkEnumerateInstanceLayerProperties>(dlsym(loader, "vkEnumerateInstanceLayerProperties"));
  uint32_t count = 0;
  list(&count, nullptr);
  std::vector<VkLayerProperties> layers(count);
  list(&count, layers.data());
  dlclose(loader);
  return std::ranges::any_of(
      layers, [](const VkLayerProperties& layer) { return std::string_view(layer.layerName) == hooks::kLayerName; });
}

}  // namespace
}  // namespace kymo::gpu::vulkan

using kymo::gpu::vulkan::CommandBuffer;
using kymo::gpu::vulkan::Mark;

int kymo_vulkan_setup(VkInstanceCreateInfo* instance_info) {
  constexpr size_t kMostLayers = 64;
  static constinit thread_local const char* layers[kMostLayers];
  const std::span asked(instance_info->ppEnabledLayerNames, instance_info->enabledLayerCount);
  if (std::ranges::any_of(asked, [](std::string_view name) { return name == kymo::hooks::kLayerName; })) return 1;
  if (kymo_start() == 0 || asked.size() >= kMostLayers) return 0;
  if (!kymo::gpu::vulkan::loader_has_layer()) kymo::gpu::vulkan::add_layer_folder();
  if (!kymo::gpu::vulkan::loader_has_layer()) {
    KYMO_MESSAGE(
        "There are no Vulkan zones: the loader does not find Kymo's layer. That needs the folder kymo-vulkan beside "
        "libkymo-gpu.so, and a loader of version 1.3.211 or later");
    return 0;
  }
  // The first layer is nearest to the program, so a validation layer checks Kymo's calls too.
  std::copy_backward(asked.begin(), asked.end(), layers + asked.size() + 1);
  layers[0] = kymo::hooks::kLayerName;
  instance_info->ppEnabledLayerNames = layers;
  ++instance_info->enabledLayerCount;
  return 1;
}

VkCommandBuffer kymo_vulkan_begin(VkCommandBuffer commands, kymo_site* site, const char* name, size_t size) {
  static constinit std::atomic<bool> has_warned = false;
  if (CommandBuffer* known = CommandBuffer::find(commands)) {
    known->begin_zone(Mark::Kind::source, site, kymo::gpu::name_of(name, size));
  } else if (!has_warned.load(std::memory_order_relaxed) && !has_warned.exchange(true)) {
    KYMO_MESSAGE("A Vulkan zone was left out: its instance was created without KYMO_VULKAN_SETUP");
  }
  return commands;
}

void kymo_vulkan_end(VkCommandBuffer commands) {
  if (CommandBuffer* known = CommandBuffer::find(commands)) known->end_zone(Mark::Kind::source);
}
