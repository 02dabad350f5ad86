#include "client/record/tracy/zone_items.hpp"

#include "client/capture/model/tracks.hpp"
#include "common/format/attribute.hpp"

namespace kymo::record::tracy {

ZoneItems::ThreadState& ZoneItems::state_of(const Threads::Thread& thread) {
  if (thread.number >= states_.size()) states_.resize(thread.number + 1);
  return states_[thread.number];
}

void ZoneItems::report(Threads::Thread& thread, Problem problem, Nanos time) {
  // Zones may have begun before the connection.
  if (!context_.welcome.is_on_demand || problem == Problem::too_deep)
    add(thread, {time, static_cast<int64_t>(problem), make_symbol(EventKind::problem)});
}

void ZoneItems::keep_stack() {
  constexpr size_t kMostBytes = size_t{16} << 20U;
  drop_stack();
  if (context_.current_thread() == nullptr || stack_bytes_ > kMostBytes) return;
  stack_bytes_ += context_.stack_payload.size();
  state_of(*context_.thread).stack = std::exchange(context_.stack_payload, {});
}

void ZoneItems::drop_stack() {
  if (context_.current_thread() != nullptr) stack_bytes_ -= std::exchange(state_of(*context_.thread).stack, {}).size();
}

void ZoneItems::add_stack(Threads::Thread& thread, Nanos time) {
  const std::string_view stack = context_.named(state_of(thread).stack);
  if (!stack.empty()) add(thread, Context::extension(Extension::stack, 0, time), context_.fields({0}, stack));
  drop_stack();
}

void ZoneItems::begin(const Layout& layout, Fields in) {
  const Nanos time = context_.noted(context_.thread_ticks.advance(layout, in));
  Threads::Thread* thread = context_.current_thread();
  if (thread == nullptr) return;
  OpenZones& open = state_of(*thread).open();
  if (open.skipped != 0 || open.begins.size() == kMaxDepth || open_zones_ == kMaxOpenZones / 2) [[unlikely]] {
    ++open.skipped;
    return report(*thread, Problem::too_deep, time);
  }
  std::string_view name;
  const uint32_t site = context_.site_of_zone(layout, in, name);
  ++open_zones_;
  open.begins.push_back({thread, thread->begins_queued++});
  add(*thread, {time, 0, make_symbol(name.empty() ? EventKind::begin : EventKind::begin_named, site)}, name);
  if (layout.has(Layout::kStack)) add_stack(*thread, time);
}

void ZoneItems::end(const Layout& layout, Fields in) {
  const Nanos time = context_.noted(context_.thread_ticks.advance(layout, in));
  Threads::Thread* thread = context_.current_thread();
  if (thread == nullptr) return;
  OpenZones& open = state_of(*thread).open();
  if (open.skipped != 0) {
    --open.skipped;
  } else if (open.begins.empty()) {
    report(*thread, Problem::end_without_begin, time);
  } else {
    --open_zones_;
    open.begins.pop_back();
    add(*thread, {time, 0, make_symbol(EventKind::end)});
  }
}

void ZoneItems::describe(Item item, Fields in) {
  Threads::Thread* thread = context_.current_thread();
  if (thread == nullptr) return;
  const OpenZones& open = state_of(*thread).open();
  if (open.skipped != 0) return;
  // These items have no time, and take that of the thread's previous event.
  const Nanos time = std::max(thread->lanes[static_cast<size_t>(Lane::own)].last_time(), context_.start);
  if (open.begins.empty()) return report(*thread, Problem::detail_without_zone, time);
  const std::string_view text = context_.text;
  if (item == Item::zone_text) add(*thread, {time, 0, make_symbol(EventKind::zone_text)}, text);
  if (item == Item::zone_value) add(*thread, {time, in.get<int64_t>(), make_symbol(EventKind::zone_number)});
  if (item == Item::zone_color)
    add(*thread, {time, static_cast<int64_t>(in.get_uint(3)), make_symbol(EventKind::zone_color)});
  if (item == Item::zone_name && !text.empty() &&
      !context_.threads.rename(*open.begins.back().thread, open.begins.back().number, text))
    add(*thread, {time, 0, make_symbol(EventKind::zone_name)}, text);
}

void ZoneItems::take_message(const Layout& layout, Fields in) {
  constexpr std::string_view kSeverities[] = {"trace", "debug", "", "warning", "error", "fatal"};
  const Nanos time = context_.noted(in.get<int64_t>());
  const auto color = static_cast<int64_t>(layout.has(Layout::kColor) ? in.get_uint(3) : 0);
  // The high half of this byte is the severity. Its low half is not 0 for a message of the client's own.
  const uint8_t tag = context_.protocol.has_severities() ? in.get<uint8_t>() : 0x20;
  const uint64_t address = in.get_uint(in.rest().size());
  if ((tag & 0xfU) != 0) {
    drop_stack();
    return context_.omissions.leave_out("messages of Tracy's client itself");
  }
  Threads::Thread* thread = context_.current_thread();
  if (thread == nullptr) return;
  if (const std::string_view severity = kSeverities[std::min<size_t>(tag >> 4U, std::size(kSeverities) - 1)];
      !severity.empty()) {
    add(*thread, Context::extension(Extension::message_attribute, context_.names.site_of({.name = "severity"}), time),
        context_.fields({0, static_cast<uint8_t>(AttributeType::text), 0}, severity));
  }
  if (layout.has(Layout::kNamed)) {
    context_.names.ask_for_string(address);
    add(*thread, {time, color, Threads::kMessageByAddress}, as_text(bytes_of(address)));
  } else {
    add(*thread, {time, color, make_symbol(EventKind::message)}, context_.text);
  }
  if (layout.has(Layout::kStack)) add_stack(*thread, time);
}

void ZoneItems::enter_fiber(Fields in) {
  constexpr size_t kMostFibers = size_t{1} << 18U;
  const Nanos time = context_.thread_time(in);
  const auto name = in.get<uint64_t>();
  Threads::Thread* thread = context_.threads.find(in.get<uint32_t>());
  if (thread == nullptr) return;
  if (fibers_.size() == kMostFibers && !fibers_.contains(name)) {
    context_.omissions.warn("the zones of a fiber past the limit of 262,144 went to its thread");
    state_of(*thread).fiber = nullptr;
    return add(*thread, {time, 0, make_symbol(EventKind::task)}, context_.fields({static_cast<uint8_t>(Phase::step)}));
  }
  Fiber& fiber = fibers_[name];
  const auto add_phase = [&](Phase phase) {
    add(*thread, {time, static_cast<int64_t>(fiber.id), make_symbol(EventKind::task, fiber.site)},
        context_.fields({static_cast<uint8_t>(phase), fiber.entries, kNoCore}));
  };
  if (fiber.id == 0) {
    fiber.id = fibers_.size();
    fiber.site = context_.names.site_of_string(name);
    add_phase(Phase::ready);
  }
  if (std::exchange(state_of(*thread).fiber, &fiber) == &fiber) return;
  ++fiber.entries;
  add_phase(Phase::begin);
}

void ZoneItems::leave_fiber(Fields in) {
  const Nanos time = context_.thread_time(in);
  Threads::Thread* thread = context_.threads.find(in.get<uint32_t>());
  if (thread == nullptr || std::exchange(state_of(*thread).fiber, nullptr) == nullptr) return;
  add(*thread, {time, 0, make_symbol(EventKind::task)}, context_.fields({static_cast<uint8_t>(Phase::step)}));
}

void ZoneItems::take_crash(Fields in) {
  const Nanos time = context_.noted(in.get<int64_t>());
  crash_ = {context_.thread_id, in.get<uint64_t>()};
  context_.names.ask_for_string(crash_->text);
  Threads::Thread* thread = context_.current_thread();
  if (thread == nullptr) return;
  add(*thread, {time, kActiveColor, Threads::kMessageByAddress}, as_text(bytes_of(crash_->text)));
  add_stack(*thread, time);
}

}  // namespace kymo::record::tracy
