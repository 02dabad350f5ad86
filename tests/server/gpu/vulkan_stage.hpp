// The Vulkan objects that vulkan_subject.cpp draws with, without a window.
#pragma once

#include <vulkan/vulkan.h>

#include <mutex>

#include "tests/server/gpu/subject_options.hpp"

namespace kymo::test {

/// What all threads share.
struct Stage {
  explicit Stage(const SubjectOptions& options);
  ~Stage();

  void name(VkObjectType type, void* object, const char* text) const;
  [[nodiscard]] VkDeviceMemory allocate(const VkMemoryRequirements& needs, VkMemoryPropertyFlags flags) const;

  uint32_t size;  // of a target's side
  VkInstance instance{};
  VkPhysicalDevice gpu{};
  VkDevice device{};
  std::vector<VkQueue> queues;  // two, if the device has them
  std::mutex queue_mutex;
  VkRenderPass pass{};
  VkPipelineLayout layout{};
  VkPipeline pipeline{};
  PFN_vkCmdBeginDebugUtilsLabelEXT begin_label{};
  PFN_vkCmdEndDebugUtilsLabelEXT end_label{};

 private:
  void create_device(bool resets_on_host);
  void create_pipeline();
};

/// A picture to draw into, and a buffer to read it from.
struct Target {
  explicit Target(const Stage& owner);
  ~Target();

  const Stage& stage;
  VkImage image{};
  VkImageView view{};
  VkFramebuffer framebuffer{};
  VkBuffer buffer{};
  VkDeviceMemory image_memory{};
  VkDeviceMemory buffer_memory{};
  std::span<const uint8_t> pixels;
};

}  // namespace kymo::test
