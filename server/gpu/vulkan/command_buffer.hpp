// Follows a program's command buffer while it is recorded, and writes timestamps into it wherever Vulkan allows that.
#pragma once

#include "server/gpu/vulkan/recording.hpp"

namespace kymo::gpu::vulkan {

struct Device;

/// How the results of a family of queues are read.
enum class Readback {
  none,
  copy,  // by commands that Kymo submits with the program's
  host,  // by the host, for queues that can only transfer
};

/// The program synchronizes the use of a command buffer, and with that the use of this.
class CommandBuffer {
 public:
  CommandBuffer(Device& owner, VkCommandBuffer handle, bool is_primary, Readback readback)
      : device(owner), handle_(handle), is_primary_(is_primary), readback_(readback) {}

  /// Null if the layer does not know the handle.
  static CommandBuffer* find(VkCommandBuffer handle);
  static void add(VkCommandBuffer handle, std::unique_ptr<CommandBuffer> command_buffer);
  static void remove(VkCommandBuffer handle);

  // Call `begin` after the driver's function, and the others before it.
  void begin(const VkCommandBufferBeginInfo& info);
  void end();
  void begin_zone(Mark::Kind kind, kymo_site* site, std::string_view zone_name);
  void end_zone(Mark::Kind kind);
  /// An empty name resumes a suspended pass.
  void begin_pass(std::string_view pass_name, uint32_t views, bool takes_secondaries, bool will_suspend);
  void next_subpass(bool takes_secondaries) { takes_secondaries_ = takes_secondaries; }
  /// Whether this has already executed timestamps of that secondary.
  [[nodiscard]] bool has_executed(const CommandBuffer& secondary) const;
  void execute(const CommandBuffer& secondary);
  /// Call it after the driver's function.
  void end_pass();

  Device& device;
  std::string name;
  std::shared_ptr<Recording> recording;  // null until it has begun

 private:
  uint32_t write_stamp(Mark::Kind kind);

  VkCommandBuffer handle_;
  bool is_primary_;
  Readback readback_;

  bool is_recording_ = false;
  bool may_stamp_ = false;
  bool may_repeat_in_pass_ = false;  // it may be executed twice in one pass, where no query can be reset
  bool has_had_pass_ = false;
  bool is_in_pass_ = false;
  bool takes_secondaries_ = false;  // the subpass allows no other commands
  bool will_suspend_ = false;
  bool is_suspended_ = false;
  uint32_t views_ = 1;
  uint32_t open_source_zones_ = 0;
};

}  // namespace kymo::gpu::vulkan
