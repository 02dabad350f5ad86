#include "tests/server/gpu/vulkan_stage.hpp"

#include <kymo/vulkan.h>

#include <array>

#include "corners.vert.h"
#include "work.frag.h"

namespace kymo::test {
namespace {

constexpr VkFormat kFormat = VK_FORMAT_R8G8B8A8_UNORM;

void must(VkResult result) {
  require(result == VK_SUCCESS, "a call of Vulkan");
}

template <typename Function>
Function function_named(VkInstance instance, const char* name) {
  return reinterpret_cast<Function>(vkGetInstanceProcAddr(instance, name));
}

}  // namespace

Stage::Stage(const SubjectOptions& options) : size(options.number("size", 256)) {
  const char* extension = VK_EXT_DEBUG_UTILS_EXTENSION_NAME;
  const VkApplicationInfo application{.sType = VK_STRUCTURE_TYPE_APPLICATION_INFO,
                                      .apiVersion = options.has("old") ? VK_API_VERSION_1_0 : VK_API_VERSION_1_2};
  VkInstanceCreateInfo info{.sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO,
                            .pApplicationInfo = &application,
                            .enabledExtensionCount = 1,
                            .ppEnabledExtensionNames = &extension};
  KYMO_VULKAN_SETUP(&info);
  must(vkCreateInstance(&info, nullptr, &instance));
  begin_label = function_named<PFN_vkCmdBeginDebugUtilsLabelEXT>(instance, "vkCmdBeginDebugUtilsLabelEXT");
  end_label = function_named<PFN_vkCmdEndDebugUtilsLabelEXT>(instance, "vkCmdEndDebugUtilsLabelEXT");
  create_device(options.has("features"));
  create_pipeline();
}

void Stage::create_device(bool resets_on_host) {
  uint32_t count = 1;
  vkEnumeratePhysicalDevices(instance, &count, &gpu);
  require(count == 1, "finding a device");
  VkQueueFamilyProperties family{};
  vkGetPhysicalDeviceQueueFamilyProperties(gpu, &count, &family);
  const std::array<float, 2> priorities{1, 1};
  queues.resize(std::min(family.queueCount, 2U));
  const VkDeviceQueueCreateInfo queue_info{.sType = VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO,
                                           .queueCount = static_cast<uint32_t>(queues.size()),
                                           .pQueuePriorities = priorities.data()};
  const VkPhysicalDeviceVulkan12Features features{.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES,
                                                  .hostQueryReset = VK_TRUE};
  const VkDeviceCreateInfo info{.sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
                                .pNext = resets_on_host ? &features : nullptr,
                                .queueCreateInfoCount = 1,
                                .pQueueCreateInfos = &queue_info};
  must(vkCreateDevice(gpu, &info, nullptr, &device));
  for (uint32_t index = 0; index < queues.size(); ++index) vkGetDeviceQueue(device, 0, index, &queues[index]);
}

void Stage::create_pipeline() {
  const VkAttachmentDescription attachment{.format = kFormat,
                                           .samples = VK_SAMPLE_COUNT_1_BIT,
                                           .loadOp = VK_ATTACHMENT_LOAD_OP_DONT_CARE,
                                           .stencilLoadOp = VK_ATTACHMENT_LOAD_OP_DONT_CARE,
                                           .finalLayout = VK_IMAGE_LAYOUT_TRANSFER_SRC_OPTIMAL};
  const VkAttachmentReference color{0, VK_IMAGE_LAYOUT_COLOR_ATTACHMENT_OPTIMAL};
  const VkSubpassDescription subpass{.colorAttachmentCount = 1, .pColorAttachments = &color};
  const VkRenderPassCreateInfo pass_info{.sType = VK_STRUCTURE_TYPE_RENDER_PASS_CREATE_INFO,
                                         .attachmentCount = 1,
                                         .pAttachments = &attachment,
                                         .subpassCount = 1,
                                         .pSubpasses = &subpass};
  must(vkCreateRenderPass(device, &pass_info, nullptr, &pass));
  name(VK_OBJECT_TYPE_RENDER_PASS, pass, "the pass");
  const VkPushConstantRange steps{VK_SHADER_STAGE_FRAGMENT_BIT, 0, sizeof(int32_t)};
  const VkPipelineLayoutCreateInfo layout_info{.sType = VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO,
                                               .pushConstantRangeCount = 1,
                                               .pPushConstantRanges = &steps};
  must(vkCreatePipelineLayout(device, &layout_info, nullptr, &layout));

  const auto stage_of = [&](VkShaderStageFlagBits kind, std::span<const uint32_t> code) {
    const VkShaderModuleCreateInfo info{
        .sType = VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO, .codeSize = code.size_bytes(), .pCode = code.data()};
    VkPipelineShaderStageCreateInfo stage{
        .sType = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO, .stage = kind, .pName = "main"};
    must(vkCreateShaderModule(device, &info, nullptr, &stage.module));
    return stage;
  };
  const std::array stages{stage_of(VK_SHADER_STAGE_VERTEX_BIT, corners_vert),
                          stage_of(VK_SHADER_STAGE_FRAGMENT_BIT, work_frag)};
  const VkPipelineVertexInputStateCreateInfo input{VK_STRUCTURE_TYPE_PIPELINE_VERTEX_INPUT_STATE_CREATE_INFO};
  const VkPipelineInputAssemblyStateCreateInfo assembly{
      .sType = VK_STRUCTURE_TYPE_PIPELINE_INPUT_ASSEMBLY_STATE_CREATE_INFO,
      .topology = VK_PRIMITIVE_TOPOLOGY_TRIANGLE_LIST};
  const VkViewport viewport{0, 0, static_cast<float>(size), static_cast<float>(size), 0, 1};
  const VkRect2D scissor{{}, {size, size}};
  const VkPipelineViewportStateCreateInfo viewports{
      VK_STRUCTURE_TYPE_PIPELINE_VIEWPORT_STATE_CREATE_INFO, nullptr, 0, 1, &viewport, 1, &scissor};
  const VkPipelineRasterizationStateCreateInfo raster{
      .sType = VK_STRUCTURE_TYPE_PIPELINE_RASTERIZATION_STATE_CREATE_INFO, .lineWidth = 1};
  const VkPipelineMultisampleStateCreateInfo samples{.sType = VK_STRUCTURE_TYPE_PIPELINE_MULTISAMPLE_STATE_CREATE_INFO,
                                                     .rasterizationSamples = VK_SAMPLE_COUNT_1_BIT};
  const VkPipelineColorBlendAttachmentState all_channels{.colorWriteMask = 15};
  const VkPipelineColorBlendStateCreateInfo blend{.sType = VK_STRUCTURE_TYPE_PIPELINE_COLOR_BLEND_STATE_CREATE_INFO,
                                                  .attachmentCount = 1,
                                                  .pAttachments = &all_channels};
  const VkGraphicsPipelineCreateInfo info{.sType = VK_STRUCTURE_TYPE_GRAPHICS_PIPELINE_CREATE_INFO,
                                          .stageCount = stages.size(),
                                          .pStages = stages.data(),
                                          .pVertexInputState = &input,
                                          .pInputAssemblyState = &assembly,
                                          .pViewportState = &viewports,
                                          .pRasterizationState = &raster,
                                          .pMultisampleState = &samples,
                                          .pColorBlendState = &blend,
                                          .layout = layout,
                                          .renderPass = pass};
  must(vkCreateGraphicsPipelines(device, VK_NULL_HANDLE, 1, &info, nullptr, &pipeline));
  for (const auto& stage : stages) vkDestroyShaderModule(device, stage.module, nullptr);
}

Stage::~Stage() {
  vkDestroyPipeline(device, pipeline, nullptr);
  vkDestroyPipelineLayout(device, layout, nullptr);
  vkDestroyRenderPass(device, pass, nullptr);
  vkDestroyDevice(device, nullptr);
  vkDestroyInstance(instance, nullptr);
}

void Stage::name(VkObjectType type, void* object, const char* text) const {
  const VkDebugUtilsObjectNameInfoEXT info{VK_STRUCTURE_TYPE_DEBUG_UTILS_OBJECT_NAME_INFO_EXT, nullptr, type,
                                           reinterpret_cast<uintptr_t>(object), text};
  must(function_named<PFN_vkSetDebugUtilsObjectNameEXT>(instance, "vkSetDebugUtilsObjectNameEXT")(device, &info));
}

VkDeviceMemory Stage::allocate(const VkMemoryRequirements& needs, VkMemoryPropertyFlags flags) const {
  VkPhysicalDeviceMemoryProperties kinds{};
  vkGetPhysicalDeviceMemoryProperties(gpu, &kinds);
  VkMemoryAllocateInfo info{.sType = VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO, .allocationSize = needs.size};
  uint32_t& kind = info.memoryTypeIndex;
  while ((needs.memoryTypeBits >> kind & 1U) == 0 || (kinds.memoryTypes[kind].propertyFlags & flags) != flags)
    require(++kind < kinds.memoryTypeCount, "finding memory");
  VkDeviceMemory memory{};
  must(vkAllocateMemory(device, &info, nullptr, &memory));
  return memory;
}

Target::Target(const Stage& owner) : stage(owner) {
  VkDevice device = stage.device;
  const VkImageCreateInfo image_info{.sType = VK_STRUCTURE_TYPE_IMAGE_CREATE_INFO,
                                     .imageType = VK_IMAGE_TYPE_2D,
                                     .format = kFormat,
                                     .extent = {stage.size, stage.size, 1},
                                     .mipLevels = 1,
                                     .arrayLayers = 1,
                                     .samples = VK_SAMPLE_COUNT_1_BIT,
                                     .usage = VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT | VK_IMAGE_USAGE_TRANSFER_SRC_BIT};
  must(vkCreateImage(device, &image_info, nullptr, &image));
  VkMemoryRequirements needs{};
  vkGetImageMemoryRequirements(device, image, &needs);
  image_memory = stage.allocate(needs, VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT);
  must(vkBindImageMemory(device, image, image_memory, 0));
  const VkImageViewCreateInfo view_info{.sType = VK_STRUCTURE_TYPE_IMAGE_VIEW_CREATE_INFO,
                                        .image = image,
                                        .viewType = VK_IMAGE_VIEW_TYPE_2D,
                                        .format = kFormat,
                                        .subresourceRange = {VK_IMAGE_ASPECT_COLOR_BIT, 0, 1, 0, 1}};
  must(vkCreateImageView(device, &view_info, nullptr, &view));
  const VkFramebufferCreateInfo framebuffer_info{
      VK_STRUCTURE_TYPE_FRAMEBUFFER_CREATE_INFO, nullptr, 0, stage.pass, 1, &view, stage.size, stage.size, 1};
  must(vkCreateFramebuffer(device, &framebuffer_info, nullptr, &framebuffer));

  const VkBufferCreateInfo buffer_info{.sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO,
                                       .size = VkDeviceSize{4} * stage.size * stage.size,
                                       .usage = VK_BUFFER_USAGE_TRANSFER_DST_BIT};
  must(vkCreateBuffer(device, &buffer_info, nullptr, &buffer));
  vkGetBufferMemoryRequirements(device, buffer, &needs);
  buffer_memory = stage.allocate(needs, VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT);
  must(vkBindBufferMemory(device, buffer, buffer_memory, 0));
  void* mapped = nullptr;
  must(vkMapMemory(device, buffer_memory, 0, VK_WHOLE_SIZE, 0, &mapped));
  pixels = {static_cast<const uint8_t*>(mapped), buffer_info.size};
}

Target::~Target() {
  vkDestroyFramebuffer(stage.device, framebuffer, nullptr);
  vkDestroyImageView(stage.device, view, nullptr);
  vkDestroyImage(stage.device, image, nullptr);
  vkDestroyBuffer(stage.device, buffer, nullptr);
  for (VkDeviceMemory memory : {image_memory, buffer_memory}) vkFreeMemory(stage.device, memory, nullptr);
}

}  // namespace kymo::test
