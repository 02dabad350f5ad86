// One call of vkQueueSubmit from the submit until its results have been read, and how those become zones.
#pragma once

#include <deque>

#include "server/gpu/vulkan/result_ring.hpp"

namespace kymo::gpu::vulkan {

/// One execution of a recording.
struct Execution {
  std::shared_ptr<Recording> recording;
  std::string name;           // the command buffer's
  uint32_t first_result = 0;  // among the submission's
  bool starts_batch = false;  // it is Kymo's own, and has only the timestamp at which the batch begins
};

struct Submission {
  uint64_t number = 0;
  int64_t time = 0;
  std::vector<Execution> executions;
  std::vector<std::string> queue_labels;  // since the previous submission; an empty one is an end
  uint32_t stamps = 0;
  uint32_t races = 0;             // the sum of the recordings' counts, before it was submitted
  std::optional<uint32_t> fault;  // why it has no results

  std::optional<ResultRing::Range> range;
  std::vector<QueryResult> read_by_host;
  std::vector<VkCommandBuffer> own_commands;

  VkFence fence = VK_NULL_HANDLE;  // null if the program has reset or destroyed it
  bool owns_fence = false;
  bool is_sent = false;
  bool is_finished = false;
};

/// Pairs the marks of one queue's submissions, which must come in order. A label that spans command buffers gets a zone
/// in each of them.
class ZonePairing {
 public:
  /// The zones in the order of their begins. They are valid until the next call, and while the submission lasts.
  std::span<const StampedZone> zones_of(const Submission& submission);

 private:
  struct Open {
    Mark::Kind kind;
    size_t zone;
  };

  void begin_command_buffer(const Execution& execution, uint32_t stamp);
  void take(const Execution& execution, const Mark& mark);
  void end_command_buffer(uint32_t stamp);

  std::vector<StampedZone> zones_;
  size_t command_buffer_ = 0;  // in `zones_`
  std::vector<Open> open_;
  std::vector<std::string> carried_labels_;  // open between two command buffers, from the outside in
  size_t queue_labels_ = 0;                  // how many of the first of those are the queue's
  size_t dropped_labels_ = 0;                // the queue's, past the limit
  std::deque<std::string> names_;            // of the zones that carried labels have got
};

}  // namespace kymo::gpu::vulkan
