// Which zones of a trace have to do with a GPU. The format has no word for that, so each tracer has its own categories.
#pragma once

#include "client/formats/trace_event/json.hpp"
#include "client/formats/trace_event/words.hpp"

namespace kymo::formats {

enum class GpuRole {
  none,
  gpu_work,     // its thread is really a GPU's queue
  device_work,  // or another device's track
  stream_sync,  // PyTorch puts it among a stream's kernels, but it is the time for which the stream was waited for
  wait,         // a thread waits for the GPU
};

inline GpuRole gpu_role_of(std::string_view category, std::string_view name, const JsonValue& arguments) {
  if (category.empty()) return GpuRole::none;
  // Kymo, Chrome, and PyTorch.
  if (category == kGpuCategory || category == "disabled-by-default-gpu.device" || category == "gpu_memcpy" ||
      category == "gpu_memset" || category == "gpu_user_annotation")
    return GpuRole::gpu_work;
  // Other tracers use these words too, but only PyTorch with a stream. The capitals are of its early releases.
  if (category == "kernel" || category == "Kernel" || category == "Memcpy" || category == "Memset")
    return arguments["stream"] ? GpuRole::gpu_work : GpuRole::none;
  if (category == kDeviceCategory) return GpuRole::device_work;
  if (category == "cuda_sync") return GpuRole::stream_sync;
  const bool is_of_runtime = category == "cuda_runtime" || category == "cuda_driver" || category == "Runtime";
  return is_of_runtime && name.ends_with("Synchronize") ? GpuRole::wait : GpuRole::none;
}

}  // namespace kymo::formats
