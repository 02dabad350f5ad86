// Times the work of one Vulkan queue.
//
// A batch gets a command buffer before the program's, which resets their queries and takes the first timestamp, and one
// after them, which copies the results. Both are inside the batch, so the time in which it waits for a semaphore does
// not count as work. The program's fence says when the results are there. A submit without one gets a fence of Kymo's.
#pragma once

#include "server/gpu/vulkan/submission.hpp"

namespace kymo::gpu::vulkan {

/// The device's mutex guards it.
class Queue {
 public:
  Queue(Device& device, VkQueue queue, uint32_t family);
  ~Queue();
  Queue(const Queue&) = delete;
  Queue& operator=(const Queue&) = delete;

  [[nodiscard]] VkQueue handle() const { return handle_; }
  [[nodiscard]] uint32_t family_index() const { return family_index_; }
  void set_name(std::string_view name);
  /// An empty name ends a label.
  void add_label(std::string_view name);

  struct Batch {
    std::vector<VkCommandBuffer> commands;
    /// No command buffer may be added. `prepare` then makes `commands` a further batch that goes before this one, and
    /// the submission is not timed.
    bool is_kept_whole = false;
  };
  /// Starts a submission, and adds Kymo's own command buffers to each batch. Returns the fence to submit with.
  VkFence prepare(std::span<Batch> batches, VkFence fence);
  /// After the driver's vkQueueSubmit.
  void note_sent(VkResult result);

  /// The program is about to reset or destroy the fence, so it is looked at for the last time.
  void release_fence(VkFence fence);
  void note_idle();

  void collect();
  [[nodiscard]] bool needs_calibration() const { return needs_calibration_; }
  void calibrate(std::optional<uint64_t> ticks, int64_t before, int64_t after);
  /// Before the device is destroyed. The program may know that its work is over before Kymo's fence does.
  void wait_for_own_fences();

 private:
  void list_executions(std::span<const Batch> batches, Submission& submission);
  void count_races(Submission& submission);
  VkCommandBuffer begin_own_commands(Submission& submission);
  /// Adds a command buffer that copies the results of `done`, and gets the queries of `coming` ready.
  void relay(Submission& submission, std::span<const Execution> done, std::span<const Execution> coming,
             std::vector<VkCommandBuffer>& commands);
  void copy_results(VkCommandBuffer commands, const Submission& submission, std::span<const Execution> executions);
  void wrap(Submission& submission, std::span<const Execution> executions, Batch& batch);
  void read_by_host(Submission& submission);
  void read_before_reuse(const Submission& coming);
  VkFence take_fence();
  void report(Submission& submission);
  void recycle(Submission& submission);

  Device& device_;
  VkQueue handle_;
  uint32_t family_index_;
  const QueueFamily& family_;
  std::string base_name_;
  std::optional<UniqueName> name_;  // from the first submission on
  kymo_track track_{};
  bool needs_calibration_ = false;

  VkCommandPool pool_ = VK_NULL_HANDLE;
  std::vector<VkCommandBuffer> free_commands_;
  std::vector<VkFence> free_fences_;
  std::vector<std::shared_ptr<Recording>> free_recordings_;
  std::optional<ResultRing> ring_;

  std::vector<std::string> labels_;
  std::deque<Submission> pending_;
  ZonePairing pairing_;
  std::vector<uint64_t> ticks_;
};

}  // namespace kymo::gpu::vulkan
