// Draws a light pass and one with four times the work, and prints the pixels' checksum and its own query's result.
//
//   once        records its commands once, and submits them for each frame
//   secondary   draws in secondary command buffers
//   overlapped  submits the same commands again before they have finished
//   threads     two threads draw, on two queues if there are two
//   features    enables the features of Vulkan 1.2 by itself; `old` asks for Vulkan 1.0
//   timed       prints the median nanoseconds of a frame, and of the thread's CPU time in it
//   frames=N size=N steps=N, and zones=N for as many empty zones in each frame
#include <kymo/vulkan.h>

#include <array>
#include <thread>

#include "tests/server/gpu/frame_timer.hpp"
#include "tests/server/gpu/vulkan_stage.hpp"

namespace kymo::test {
namespace {

class Painter {
 public:
  Painter(Stage& stage, const SubjectOptions& options) : stage_(stage), options_(options), target_(stage) {
    const VkCommandPoolCreateInfo pool_info{VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO};
    vkCreateCommandPool(stage.device, &pool_info, nullptr, &pool_);
    VkCommandBufferAllocateInfo info{VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO, nullptr, pool_,
                                     VK_COMMAND_BUFFER_LEVEL_PRIMARY, 1};
    vkAllocateCommandBuffers(stage.device, &info, &primary_);
    stage.name(VK_OBJECT_TYPE_COMMAND_BUFFER, primary_, "the commands");
    info.level = VK_COMMAND_BUFFER_LEVEL_SECONDARY;
    for (VkCommandBuffer& secondary : secondaries_) vkAllocateCommandBuffers(stage.device, &info, &secondary);
    const VkFenceCreateInfo fence_info{VK_STRUCTURE_TYPE_FENCE_CREATE_INFO};
    vkCreateFence(stage.device, &fence_info, nullptr, &fence_);
    const VkQueryPoolCreateInfo query_info{VK_STRUCTURE_TYPE_QUERY_POOL_CREATE_INFO, nullptr, 0,
                                           VK_QUERY_TYPE_OCCLUSION, 1};
    vkCreateQueryPool(stage.device, &query_info, nullptr, &queries_);
  }

  ~Painter() {
    vkDestroyQueryPool(stage_.device, queries_, nullptr);
    vkDestroyFence(stage_.device, fence_, nullptr);
    vkDestroyCommandPool(stage_.device, pool_, nullptr);
  }

  void run(VkQueue queue) {
    const bool records_once = options_.has("once") || options_.has("overlapped");
    START_PEER(stage_.instance, stage_.gpu, stage_.device, queue);
    FrameTimer timer(options_.has("timed"));
    for (int frame = 0; frame < options_.number("frames", 20); ++frame) {
      if (frame == 0 || !records_once) record();
      if (options_.has("overlapped")) submit(queue, VK_NULL_HANDLE);
      if (submit(queue, fence_) != VK_SUCCESS ||
          vkWaitForFences(stage_.device, 1, &fence_, VK_TRUE, UINT64_MAX) != VK_SUCCESS) {
        std::puts("the device is lost");
        return;
      }
      vkResetFences(stage_.device, 1, &fence_);
      timer.end_frame();
    }
    const std::lock_guard keeps_lines_together(stage_.queue_mutex);
    print_pixels(target_.pixels);
    uint64_t samples = 0;
    if (!has_secondaries_)
      vkGetQueryPoolResults(stage_.device, queries_, 0, 1, sizeof samples, &samples, 0, VK_QUERY_RESULT_64_BIT);
    std::printf("samples %d\n", samples != 0 ? 1 : 0);
  }

 private:
  VkResult submit(VkQueue queue, VkFence fence) {
    const std::lock_guard lock(stage_.queue_mutex);
    const VkSubmitInfo info{
        .sType = VK_STRUCTURE_TYPE_SUBMIT_INFO, .commandBufferCount = 1, .pCommandBuffers = &primary_};
    return vkQueueSubmit(queue, 1, &info, fence);
  }

  void begin(VkCommandBuffer commands) const {
    const VkCommandBufferInheritanceInfo inherited{.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_INHERITANCE_INFO,
                                                   .renderPass = stage_.pass};
    VkCommandBufferBeginInfo info{.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO, .pInheritanceInfo = &inherited};
    if (commands != primary_) info.flags |= VK_COMMAND_BUFFER_USAGE_RENDER_PASS_CONTINUE_BIT;
    if (options_.has("overlapped")) info.flags |= VK_COMMAND_BUFFER_USAGE_SIMULTANEOUS_USE_BIT;
    vkBeginCommandBuffer(commands, &info);
  }

  void draw(VkCommandBuffer commands, int32_t steps) const {
    KYMO_VULKAN_ZONE_DYNAMIC(commands, "draw " + std::to_string(steps / steps_));
    vkCmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_GRAPHICS, stage_.pipeline);
    vkCmdPushConstants(commands, stage_.layout, VK_SHADER_STAGE_FRAGMENT_BIT, 0, sizeof steps, &steps);
    vkCmdDraw(commands, 3, 1, 0, 0);
  }

  void record_pass(const char* name, int32_t steps, VkCommandBuffer secondary) const {
    const VkDebugUtilsLabelEXT label{VK_STRUCTURE_TYPE_DEBUG_UTILS_LABEL_EXT, nullptr, name};
    stage_.begin_label(primary_, &label);
    const VkRenderPassBeginInfo info{VK_STRUCTURE_TYPE_RENDER_PASS_BEGIN_INFO,
                                     nullptr,
                                     stage_.pass,
                                     target_.framebuffer,
                                     {{}, {stage_.size, stage_.size}}};
    vkCmdBeginRenderPass(primary_, &info,
                         has_secondaries_ ? VK_SUBPASS_CONTENTS_SECONDARY_COMMAND_BUFFERS : VK_SUBPASS_CONTENTS_INLINE);
    if (has_secondaries_) {
      begin(secondary);
      draw(secondary, steps);
      vkEndCommandBuffer(secondary);
      vkCmdExecuteCommands(primary_, 1, &secondary);
    } else {
      draw(primary_, steps);
    }
    vkCmdEndRenderPass(primary_);
    wait_for_writes();
    stage_.end_label(primary_);
  }

  void wait_for_writes() const {
    const VkMemoryBarrier barrier{VK_STRUCTURE_TYPE_MEMORY_BARRIER, nullptr, VK_ACCESS_MEMORY_WRITE_BIT,
                                  VK_ACCESS_MEMORY_READ_BIT | VK_ACCESS_MEMORY_WRITE_BIT};
    vkCmdPipelineBarrier(primary_, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT, 0, 1,
                         &barrier, 0, nullptr, 0, nullptr);
  }

  void record() const {
    vkResetCommandPool(stage_.device, pool_, 0);
    begin(primary_);
    COLLECT_FOR_PEER(primary_);
    {
      KYMO_VULKAN_ZONE(primary_, "scene");
      vkCmdResetQueryPool(primary_, queries_, 0, 1);
      if (!has_secondaries_) vkCmdBeginQuery(primary_, queries_, 0, 0);
      record_pass("light", steps_, secondaries_[0]);
      if (!has_secondaries_) vkCmdEndQuery(primary_, queries_, 0);
      record_pass("heavy", 4 * steps_, secondaries_[1]);
    }
    for (int count = options_.number("zones", 0); count > 0; --count) {
      KYMO_VULKAN_ZONE(primary_, "empty");
    }
    const VkBufferImageCopy whole{.imageSubresource = {VK_IMAGE_ASPECT_COLOR_BIT, 0, 0, 1},
                                  .imageExtent = {stage_.size, stage_.size, 1}};
    vkCmdCopyImageToBuffer(primary_, target_.image, VK_IMAGE_LAYOUT_TRANSFER_SRC_OPTIMAL, target_.buffer, 1, &whole);
    wait_for_writes();
    vkEndCommandBuffer(primary_);
  }

  Stage& stage_;
  const SubjectOptions& options_;
  const bool has_secondaries_ = options_.has("secondary");
  const int32_t steps_ = options_.number("steps", 30);
  Target target_;
  VkCommandPool pool_{};
  VkCommandBuffer primary_{};
  std::array<VkCommandBuffer, 2> secondaries_{};
  VkFence fence_{};
  VkQueryPool queries_{};
};

}  // namespace
}  // namespace kymo::test

int main(int count, char** words) {
  using namespace kymo::test;
  const SubjectOptions options{{words + 1, words + count}};
  Stage stage(options);
  std::thread other;
  if (options.has("threads")) other = std::thread([&] { Painter(stage, options).run(stage.queues.back()); });
  Painter(stage, options).run(stage.queues.front());
  if (other.joinable()) other.join();
}
