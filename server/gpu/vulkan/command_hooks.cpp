// The hooks of command pools, and of the commands that begin and end GPU zones.
#include <algorithm>

#include "server/gpu/call_zones.hpp"
#include "server/gpu/vulkan/device.hpp"
#include "server/gpu/vulkan/hooks.hpp"

namespace kymo::gpu::vulkan {
namespace {

constinit kymo_site label_site = site_named("label");

/// Every command buffer above the layer was allocated through it.
CommandBuffer& known_commands(VkCommandBuffer handle) {
  return *CommandBuffer::find(handle);
}

VkResult create_command_pool(VkDevice handle, const VkCommandPoolCreateInfo* info,
                             const VkAllocationCallbacks* allocator, VkCommandPool* pool) {
  Device& device = Device::of(handle);
  const VkResult result = device.next.CreateCommandPool(handle, info, allocator, pool);
  if (result != VK_SUCCESS) return result;
  const bool may_time =
      (info->flags & VK_COMMAND_POOL_CREATE_PROTECTED_BIT) == 0 && info->queueFamilyIndex < device.families.size();
  const std::lock_guard lock(device.pools_mutex);
  device.command_pools[*pool] = {may_time ? device.families[info->queueFamilyIndex].readback : Readback::none};
  return result;
}

void destroy_command_pool(VkDevice handle, VkCommandPool pool, const VkAllocationCallbacks* allocator) {
  Device& device = Device::of(handle);
  {
    const std::lock_guard lock(device.pools_mutex);
    if (const auto entry = device.command_pools.extract(pool))
      std::ranges::for_each(entry.mapped().buffers, CommandBuffer::remove);
  }
  device.next.DestroyCommandPool(handle, pool, allocator);
}

VkResult allocate_command_buffers(VkDevice handle, const VkCommandBufferAllocateInfo* info, VkCommandBuffer* buffers) {
  Device& device = Device::of(handle);
  const VkResult result = device.next.AllocateCommandBuffers(handle, info, buffers);
  if (result != VK_SUCCESS) return result;
  const std::lock_guard lock(device.pools_mutex);
  Device::CommandPool& pool = device.command_pools[info->commandPool];
  for (VkCommandBuffer buffer : std::span(buffers, info->commandBufferCount)) {
    pool.buffers.insert(buffer);
    CommandBuffer::add(buffer, std::make_unique<CommandBuffer>(
                                   device, buffer, info->level == VK_COMMAND_BUFFER_LEVEL_PRIMARY, pool.readback));
  }
  return result;
}

void free_command_buffers(VkDevice handle, VkCommandPool pool, uint32_t count, const VkCommandBuffer* buffers) {
  Device& device = Device::of(handle);
  {
    const std::lock_guard lock(device.pools_mutex);
    for (VkCommandBuffer buffer : std::span(buffers, count)) {
      if (device.command_pools[pool].buffers.erase(buffer) != 0) CommandBuffer::remove(buffer);
    }
  }
  device.next.FreeCommandBuffers(handle, pool, count, buffers);
}

VkResult begin_command_buffer(VkCommandBuffer handle, const VkCommandBufferBeginInfo* info) {
  CommandBuffer& commands = known_commands(handle);
  const VkResult result = commands.device.next.BeginCommandBuffer(handle, info);
  if (result == VK_SUCCESS) commands.begin(*info);
  return result;
}

VkResult end_command_buffer(VkCommandBuffer handle) {
  CommandBuffer& commands = known_commands(handle);
  commands.end();
  return commands.device.next.EndCommandBuffer(handle);
}

void execute_commands(VkCommandBuffer handle, uint32_t count, const VkCommandBuffer* secondaries) {
  CommandBuffer& commands = known_commands(handle);
  // One that is executed again needs a reset of its queries, which goes after those before it.
  uint32_t first = 0;
  for (uint32_t index = 0; index < count; ++index) {
    const CommandBuffer& secondary = known_commands(secondaries[index]);
    if (index != first && commands.has_executed(secondary)) {
      commands.device.next.CmdExecuteCommands(handle, index - first, secondaries + first);
      first = index;
    }
    commands.execute(secondary);
  }
  commands.device.next.CmdExecuteCommands(handle, count - first, secondaries + first);
}

void begin_label(VkCommandBuffer handle, const VkDebugUtilsLabelEXT* label) {
  CommandBuffer& commands = known_commands(handle);
  if (commands.device.next.CmdBeginDebugUtilsLabelEXT != nullptr)
    commands.device.next.CmdBeginDebugUtilsLabelEXT(handle, label);
  commands.begin_zone(Mark::Kind::label, &label_site, name_of(label->pLabelName, KYMO_C_STRING));
}

void end_label(VkCommandBuffer handle) {
  CommandBuffer& commands = known_commands(handle);
  commands.end_zone(Mark::Kind::label);
  if (commands.device.next.CmdEndDebugUtilsLabelEXT != nullptr) commands.device.next.CmdEndDebugUtilsLabelEXT(handle);
}

bool takes_secondaries(VkSubpassContents contents) {
  return contents == VK_SUBPASS_CONTENTS_SECONDARY_COMMAND_BUFFERS;
}

bool takes_secondaries(const VkSubpassBeginInfo* subpass) {
  return takes_secondaries(subpass->contents);
}

template <auto kNext, typename Contents>
void begin_render_pass(VkCommandBuffer handle, const VkRenderPassBeginInfo* info, Contents contents) {
  CommandBuffer& commands = known_commands(handle);
  Objects& objects = commands.device.objects;
  commands.begin_pass(objects.name_of_pass({{VK_OBJECT_TYPE_RENDER_PASS, info->renderPass},
                                            {VK_OBJECT_TYPE_FRAMEBUFFER, info->framebuffer}},
                                           info->renderArea.extent),
                      objects.views_of(info->renderPass), takes_secondaries(contents), false);
  (commands.device.next.*kNext)(handle, info, contents);
}

template <auto kNext, typename Contents, typename... Rest>
void next_subpass(VkCommandBuffer handle, Contents contents, Rest... rest) {
  CommandBuffer& commands = known_commands(handle);
  commands.next_subpass(takes_secondaries(contents));
  (commands.device.next.*kNext)(handle, contents, rest...);
}

template <auto kNext, typename... Rest>
void end_pass(VkCommandBuffer handle, Rest... rest) {
  CommandBuffer& commands = known_commands(handle);
  (commands.device.next.*kNext)(handle, rest...);
  commands.end_pass();
}

/// Dynamic rendering has no pass object, so a pass goes by the name of the image view that it draws to.
void begin_rendering(VkCommandBuffer handle, const VkRenderingInfo* info) {
  CommandBuffer& commands = known_commands(handle);
  const auto key_of = [](const VkRenderingAttachmentInfo* attachment) {
    return Objects::Key(VK_OBJECT_TYPE_IMAGE_VIEW, attachment != nullptr ? attachment->imageView : VK_NULL_HANDLE);
  };
  const std::string name =
      (info->flags & VK_RENDERING_RESUMING_BIT) != 0
          ? std::string()
          : commands.device.objects.name_of_pass(
                {key_of(info->colorAttachmentCount != 0 ? info->pColorAttachments : info->pDepthAttachment)},
                info->renderArea.extent);
  commands.begin_pass(name, views_in_mask(info->viewMask),
                      (info->flags & VK_RENDERING_CONTENTS_SECONDARY_COMMAND_BUFFERS_BIT) != 0,
                      (info->flags & VK_RENDERING_SUSPENDING_BIT) != 0);
  commands.device.next.CmdBeginRendering(handle, info);
}

}  // namespace

std::span<const Hook> command_hooks() {
  static const Hook hooks[] = {
      KYMO_VULKAN_HOOK(CreateCommandPool, create_command_pool),
      KYMO_VULKAN_HOOK(DestroyCommandPool, destroy_command_pool),
      KYMO_VULKAN_HOOK(AllocateCommandBuffers, allocate_command_buffers),
      KYMO_VULKAN_HOOK(FreeCommandBuffers, free_command_buffers),
      KYMO_VULKAN_HOOK(BeginCommandBuffer, begin_command_buffer),
      KYMO_VULKAN_HOOK(EndCommandBuffer, end_command_buffer),
      KYMO_VULKAN_HOOK(CmdExecuteCommands, execute_commands),
      KYMO_VULKAN_HOOK(CmdBeginDebugUtilsLabelEXT, begin_label),
      KYMO_VULKAN_HOOK(CmdEndDebugUtilsLabelEXT, end_label),
      KYMO_VULKAN_HOOK(CmdBeginRenderPass, begin_render_pass<&Functions::CmdBeginRenderPass>),
      KYMO_VULKAN_HOOK(CmdBeginRenderPass2, begin_render_pass<&Functions::CmdBeginRenderPass2>),
      KYMO_VULKAN_HOOK(CmdNextSubpass, next_subpass<&Functions::CmdNextSubpass>),
      KYMO_VULKAN_HOOK(CmdNextSubpass2, next_subpass<&Functions::CmdNextSubpass2>),
      KYMO_VULKAN_HOOK(CmdEndRenderPass, end_pass<&Functions::CmdEndRenderPass>),
      KYMO_VULKAN_HOOK(CmdEndRenderPass2, end_pass<&Functions::CmdEndRenderPass2>),
      KYMO_VULKAN_HOOK(CmdBeginRendering, begin_rendering),
      KYMO_VULKAN_HOOK(CmdEndRendering, end_pass<&Functions::CmdEndRendering>)};
  return hooks;
}

}  // namespace kymo::gpu::vulkan
