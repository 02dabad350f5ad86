// The part of Queue that resets a submission's queries, and fetches their results.
#include <algorithm>
#include <utility>

#include "server/gpu/vulkan/queue.hpp"

namespace kymo::gpu::vulkan {
namespace {

constexpr VkQueryResultFlags kResultForm = VK_QUERY_RESULT_64_BIT | VK_QUERY_RESULT_WITH_AVAILABILITY_BIT;

bool share_queries(const Recording& one, const Recording& other) {
  const auto is_in_other = [&](const std::shared_ptr<Recording>& secondary) {
    return std::ranges::count(other.secondaries, secondary) != 0;
  };
  return &one == &other || std::ranges::any_of(one.secondaries, is_in_other);
}

bool shares_queries_with_any(const Recording& recording, std::span<const Execution> executions) {
  return std::ranges::any_of(executions,
                             [&](const Execution& each) { return share_queries(recording, *each.recording); });
}

}  // namespace

void Queue::list_executions(std::span<const Batch> batches, Submission& submission) {
  const auto add = [&](std::shared_ptr<Recording> recording, const std::string& name, bool starts_batch) {
    const uint32_t first = std::exchange(submission.stamps, submission.stamps + recording->stamps);
    submission.executions.push_back({std::move(recording), name, first, starts_batch});
  };
  for (const Batch& batch : batches) {
    if (batch.commands.empty()) continue;
    if (free_recordings_.empty()) free_recordings_.push_back(std::make_shared<Recording>(device_.queries));
    std::shared_ptr<Recording> start = std::move(free_recordings_.back());
    free_recordings_.pop_back();
    start->clear();
    if (family_.readback != Readback::none && !batch.is_kept_whole) start->end_stamp = start->add_stamp();
    add(std::move(start), {}, true);
    for (VkCommandBuffer handle : batch.commands) {
      const CommandBuffer* known = CommandBuffer::find(handle);
      if (known != nullptr && known->recording != nullptr) {
        add(known->recording, known->name, false);
      } else {
        add(std::make_shared<Recording>(device_.queries), {}, false);
      }
    }
  }
}

VkCommandBuffer Queue::begin_own_commands(Submission& submission) {
  const Functions& next = device_.next;
  if (pool_ == VK_NULL_HANDLE) {
    const VkCommandPoolCreateInfo info{VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO, nullptr,
                                       VK_COMMAND_POOL_CREATE_RESET_COMMAND_BUFFER_BIT, family_index_};
    VkCommandPool created = VK_NULL_HANDLE;
    if (next.CreateCommandPool(device_.handle, &info, nullptr, &created) != VK_SUCCESS) return nullptr;
    pool_ = created;
  }
  VkCommandBuffer commands = nullptr;
  if (free_commands_.empty()) {
    const VkCommandBufferAllocateInfo info{VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO, nullptr, pool_,
                                           VK_COMMAND_BUFFER_LEVEL_PRIMARY, 1};
    if (next.AllocateCommandBuffers(device_.handle, &info, &commands) != VK_SUCCESS) return nullptr;
    next.set_loader_data(device_.handle, commands);
  } else {
    commands = free_commands_.back();
    free_commands_.pop_back();
  }
  submission.own_commands.push_back(commands);
  const VkCommandBufferBeginInfo info{VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO, nullptr,
                                      VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT};
  return next.BeginCommandBuffer(commands, &info) == VK_SUCCESS ? commands : nullptr;
}

void Queue::copy_results(VkCommandBuffer commands, const Submission& submission,
                         std::span<const Execution> executions) {
  const Functions& next = device_.next;
  // Another queue may reset a query that this one is about to copy, and a copy that waits for it could then hang the
  // GPU.
  const bool may_race = family_.queues > 1 && std::ranges::any_of(executions, [](const Execution& execution) {
                          return execution.recording->is_simultaneous;
                        });
  if (may_race) {
    next.CmdPipelineBarrier(commands, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT, VK_PIPELINE_STAGE_TRANSFER_BIT, 0, 0, nullptr,
                            0, nullptr, 0, nullptr);
  }
  for (const Execution& execution : executions) {
    VkDeviceSize result = submission.range->first + execution.first_result;
    for (const QueryRun& run : execution.recording->runs) {
      next.CmdCopyQueryPoolResults(commands, run.pool, run.first, run.stamps, ring_->buffer(),
                                   result * sizeof(QueryResult), sizeof(QueryResult),
                                   kResultForm | (may_race ? 0 : VK_QUERY_RESULT_WAIT_BIT));
      result += run.stamps;
    }
  }
  const VkMemoryBarrier to_host{VK_STRUCTURE_TYPE_MEMORY_BARRIER, nullptr, VK_ACCESS_TRANSFER_WRITE_BIT,
                                VK_ACCESS_HOST_READ_BIT};
  next.CmdPipelineBarrier(commands, VK_PIPELINE_STAGE_TRANSFER_BIT, VK_PIPELINE_STAGE_HOST_BIT, 0, 1, &to_host, 0,
                          nullptr, 0, nullptr);
}

void Queue::relay(Submission& submission, std::span<const Execution> done, std::span<const Execution> coming,
                  std::vector<VkCommandBuffer>& commands) {
  const Functions& next = device_.next;
  const bool copies = !done.empty() && submission.range && !submission.fault;
  if (!copies && coming.empty()) return;
  VkCommandBuffer own = begin_own_commands(submission);
  if (own != nullptr) {
    if (copies) copy_results(own, submission, done);
    for (const Execution& execution : coming) {
      for (const QueryRun& run : execution.recording->runs) {
        family_.readback == Readback::copy ? next.CmdResetQueryPool(own, run.pool, run.first, run.queries)
                                           : next.ResetQueryPool(device_.handle, run.pool, run.first, run.queries);
      }
    }
    if (!coming.empty() && coming[0].starts_batch && coming[0].recording->stamps != 0) {
      const Recording& start = *coming[0].recording;
      next.CmdWriteTimestamp(own, VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT, start.runs[0].pool, start.last_query());
    }
  }
  if (own != nullptr && next.EndCommandBuffer(own) == VK_SUCCESS) return commands.push_back(own);
  // No later command may wait for a timestamp that is never written.
  submission.fault = KYMO_FAULT_NOT_TIMED;
}

/// A command buffer that is in the batch twice needs its results copied in between.
void Queue::wrap(Submission& submission, std::span<const Execution> executions, Batch& batch) {
  const std::vector<VkCommandBuffer> programs = std::exchange(batch.commands, {});
  if (batch.is_kept_whole) {
    submission.fault = KYMO_FAULT_NOT_TIMED;
    return relay(submission, {}, executions, batch.commands);
  }
  std::span<const Execution> done;
  for (size_t first = 0, end = 0; first < executions.size(); first = end) {
    for (end = first + 1; end < executions.size(); ++end) {
      const Recording& recording = *executions[end].recording;
      if (recording.is_simultaneous && !executions[end - 1].recording->ends_suspended &&
          shares_queries_with_any(recording, executions.subspan(first, end - first)))
        break;
    }
    const std::span<const Execution> coming = executions.subspan(first, end - first);
    relay(submission, std::exchange(done, coming), coming, batch.commands);
    for (size_t index = std::max<size_t>(first, 1); index < end; ++index) batch.commands.push_back(programs[index - 1]);
  }
  relay(submission, done, {}, batch.commands);
}

void Queue::read_by_host(Submission& submission) {
  if (!submission.read_by_host.empty()) return;
  submission.read_by_host.resize(submission.stamps);
  QueryResult* results = submission.read_by_host.data();
  for (const Execution& execution : submission.executions) {
    for (const QueryRun& run : execution.recording->runs) {
      device_.next.GetQueryPoolResults(device_.handle, run.pool, run.first, run.stamps,
                                       run.stamps * sizeof(QueryResult), results, sizeof(QueryResult), kResultForm);
      results += run.stamps;
    }
  }
}

/// A command buffer that is submitted again has finished, even if no fence has said so yet.
void Queue::read_before_reuse(const Submission& coming) {
  for (const auto& queue : device_.queues) {
    if (queue->family_index_ != family_index_) continue;
    for (Submission& earlier : queue->pending_) {
      const auto is_reused = [&](const Execution& execution) {
        return execution.recording->stamps != 0 && shares_queries_with_any(*execution.recording, coming.executions);
      };
      if (!earlier.fault && std::ranges::any_of(earlier.executions, is_reused)) read_by_host(earlier);
    }
  }
}

}  // namespace kymo::gpu::vulkan
