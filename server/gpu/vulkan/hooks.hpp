// The functions that the layer puts in place of a device's.
#pragma once

#include <span>
#include <string_view>

#include "server/gpu/vulkan/functions.hpp"

namespace kymo::gpu::vulkan {

/// It also stands for the function of that name with the suffix KHR.
struct Hook {
  template <typename Function>
  Hook(std::string_view function_name, Function* hook)
      : name(function_name), function(reinterpret_cast<PFN_vkVoidFunction>(hook)) {}

  std::string_view name;
  PFN_vkVoidFunction function;
};

/// The cast checks the hook's type.
#define KYMO_VULKAN_HOOK(name, ...) Hook("vk" #name, static_cast<PFN_vk##name>(__VA_ARGS__))

std::span<const Hook> command_hooks();
std::span<const Hook> object_hooks();
std::span<const Hook> queue_hooks();

}  // namespace kymo::gpu::vulkan
