#include "client/record/tracy/gpu_items.hpp"

#include <fmt/core.h>

#include <bit>

#include "common/format/gpu_events.hpp"

namespace kymo::record::tracy {

GpuItems::Device* GpuItems::device_with(uint8_t id) {
  const auto entry = devices_.find(id);
  if (entry == devices_.end())
    context_.omissions.warn("an event of a GPU context that was never announced was left out");
  return entry != devices_.end() ? &entry->second : nullptr;
}

/// The result has the device's own origin, and may wrap around.
Nanos GpuItems::nanoseconds_of(const Device& device, int64_t ticks) {
  constexpr double kGreatest = 9e18;
  const double scaled = device.period * static_cast<double>(ticks);
  return device.period == 1 ? ticks : scaled > -kGreatest && scaled < kGreatest ? static_cast<Nanos>(scaled) : 0;
}

void GpuItems::add_clock(const Device& device) {
  // Tracy does not say how far apart its two readings were. Without calibration, a submit and a wait lie between them.
  const Nanos error = device.is_calibrated ? 50 * kMicrosecond : kMillisecond;
  const auto time = static_cast<uint64_t>(device.time);
  context_.threads.add(context_.threads.host(), Lane::late,
                       Context::extension(Extension::gpu_clock, device.site, std::max(device.time, context_.start)),
                       context_.fields({std::bit_cast<uint64_t>(1.0), 64, time, time, static_cast<uint64_t>(error)}));
}

void GpuItems::take_context(Fields in) {
  constexpr std::string_view kInterfaces[] = {"GPU",   "OpenGL", "Vulkan", "OpenCL", "Direct3D 12", "Direct3D 11",
                                              "Metal", "GPU",    "CUDA",   "ROCm",   "WebGPU"};
  Device device{.time = context_.clock.time_of(in.get<int64_t>())};
  const auto ticks = in.get<int64_t>();
  device.is_of_one_thread = in.get<uint32_t>() != 0;
  device.period = static_cast<double>(in.get<float>());
  device.gpu_time = nanoseconds_of(device, ticks);
  const auto id = in.get<uint8_t>();
  device.is_calibrated = (in.get<uint8_t>() & 1U) != 0;
  const auto interface = in.get<uint8_t>();
  device.name = fmt::format("{} context {}", kInterfaces[interface < std::size(kInterfaces) ? interface : 0], id);
  devices_[id] = std::move(device);
}

void GpuItems::take_calibration(Item item, Fields in) {
  const auto ticks = in.get<int64_t>();
  const Nanos time = context_.clock.time_of(in.get<int64_t>());
  const int64_t elapsed = item == Item::gpu_calibration ? in.get<int64_t>() : 0;
  Device* device = device_with(in.get<uint8_t>());
  if (device == nullptr) return;
  const Nanos gpu_time = nanoseconds_of(*device, ticks);
  if (item == Item::gpu_sync) {
    device->last_ticks = device->range = device->wrapped = 0;
  } else if (gpu_time > device->gpu_time) {
    device->rate = static_cast<double>(elapsed) /
                   static_cast<double>(static_cast<uint64_t>(gpu_time) - static_cast<uint64_t>(device->gpu_time));
  }
  device->gpu_time = gpu_time;
  device->time = time;
  if (device->site != 0) add_clock(*device);
}

void GpuItems::add_query(Device& device, uint16_t id, PendingQuery query) {
  const bool is_end = query.is_end;
  if (device.queries.insert_or_assign(id, std::move(query)).second) {
    ++pending_;
  } else if (is_end) {
    context_.omissions.leave_out("GPU zones without timestamps");
  }
}

void GpuItems::take_edge(const Layout& layout, Fields in) {
  constexpr size_t kMostPending = size_t{1} << 19U;
  constexpr size_t kLongestName = 200;
  const bool is_serial = layout.has(Layout::kSerial);
  const Nanos time = is_serial ? context_.serial_time(in) : context_.thread_time(in);
  const auto thread_id = in.get<uint32_t>();
  const auto query = in.get<uint16_t>();
  Device* device = device_with(in.get<uint8_t>());
  if (device == nullptr) return;
  const uint32_t stack_key = device->is_of_one_thread ? 0 : thread_id;
  if (layout.item == Item::gpu_end) {
    const auto stack = device->stacks.find(stack_key);
    if (stack == device->stacks.end()) return context_.omissions.warn("a GPU zone's end without a begin was ignored");
    add_query(*device, query, {std::move(stack->second.back()), true});
    stack->second.pop_back();
    --pending_;
    if (stack->second.empty()) device->stacks.erase(stack);
    return;
  }
  if (pending_ >= kMostPending)
    return context_.omissions.warn("a GPU zone was left out, since 262,144 wait for their timestamps");
  if (device->site == 0) {
    device->site = context_.names.site_of({.name = device->name, .unit = kGpuUnit});
    add_clock(*device);
  }
  std::vector<std::shared_ptr<Zone>>& stack = device->stacks[stack_key];
  std::string_view name;
  Zone zone{context_.site_of_zone(layout, in, name), std::string(name.substr(0, kLongestName)), 0, time,
            stack.size() + 1};
  if (!stack.empty()) {
    std::tie(zone.submission, zone.submitted) = std::tie(stack.back()->submission, stack.back()->submitted);
  } else if (Threads::Thread* thread = thread_id != 0 ? context_.threads.find(thread_id) : context_.current_thread()) {
    // Tracy does not know of the submit, which is no earlier than the recording of the commands.
    zone.submission = ++submissions_;
    context_.threads.add(*thread, is_serial ? Lane::serial : Lane::direct,
                         Context::extension(Extension::gpu_submit, device->site, time),
                         context_.fields({zone.submission}));
  }
  stack.push_back(std::make_shared<Zone>(std::move(zone)));
  ++pending_;
  add_query(*device, query, {stack.back(), false});
}

void GpuItems::take_time(Fields in) {
  constexpr uint64_t kLeastWrap = uint64_t{1} << 31U;
  constexpr Nanos kFarthestAhead = 10 * kSecond;
  const auto ticks = static_cast<uint64_t>(ticks_.advance(in.get<uint64_t>()));
  const auto id = in.get<uint16_t>();
  Device* device = device_with(in.get<uint8_t>());
  if (device == nullptr) return;
  if (device->last_ticks > ticks && device->last_ticks - ticks > kLeastWrap) {
    if (device->range == 0) device->range = uint64_t{2} << (std::bit_width(device->last_ticks) - 1);
    device->wrapped += device->range;
  }
  device->last_ticks = ticks;
  const auto entry = device->queries.extract(id);
  if (entry.empty()) return context_.omissions.warn("a GPU timestamp for no zone was ignored");
  --pending_;
  const auto since =
      static_cast<Nanos>(static_cast<uint64_t>(nanoseconds_of(*device, static_cast<int64_t>(ticks + device->wrapped))) -
                         static_cast<uint64_t>(device->gpu_time));
  Zone& zone = *entry.mapped().zone;
  (entry.mapped().is_end ? zone.end : zone.begin) =
      device->time + Clock::bounded(static_cast<double>(since) * device->rate);
  if (!zone.begin || !zone.end) return;
  // The item has no time of its own. This is the earliest at which the zone can have been known.
  const Nanos length = *zone.end - *zone.begin;
  const Nanos given = std::min(std::max(*zone.end, zone.submitted + std::max<Nanos>(length, 0)),
                               context_.completeness.latest() + kFarthestAhead);
  context_.threads.add(context_.threads.host(), Lane::late,
                       Context::extension(Extension::gpu_zone, zone.site, given + 1),
                       context_.fields({device->site, static_cast<uint64_t>(*zone.begin), static_cast<uint64_t>(length),
                                        zone.submission, zone.level},
                                       zone.name));
}

void GpuItems::take(const Layout& layout, Fields in) {
  switch (layout.item) {
    case Item::gpu_context: return take_context(in);
    case Item::gpu_context_name:
      if (Device* device = device_with(in.get<uint8_t>())) device->name = context_.text;
      return;
    case Item::gpu_calibration:
    case Item::gpu_sync: return take_calibration(layout.item, in);
    case Item::gpu_time: return take_time(in);
    default: return take_edge(layout, in);
  }
}

void GpuItems::finish() {
  for (const auto& [id, device] : devices_) {
    for (const auto& [number, query] : device.queries) {
      if (query.is_end) context_.omissions.leave_out("GPU zones without timestamps");
    }
    for (const auto& [thread, stack] : device.stacks) {
      for (size_t open = stack.size(); open != 0; --open) context_.omissions.leave_out("GPU zones without timestamps");
    }
  }
}

}  // namespace kymo::record::tracy
