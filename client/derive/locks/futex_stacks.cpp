#include "client/derive/locks/futex_stacks.hpp"

#include <algorithm>

#include "client/capture/model/runtime_frames.hpp"

namespace kymo::derive {
namespace {

bool has_any_part(std::string_view text, std::initializer_list<std::string_view> parts) {
  return std::ranges::any_of(parts, [&](std::string_view part) { return text.find(part) != std::string_view::npos; });
}

/// Whether a function is part of a standard library, or of a common library of locks.
bool implements_waiting(const CodeFrame& frame) {
  constexpr std::string_view kScopes[] = {"std",      "core", "alloc", "parking_lot", "parking_lot_core",
                                          "lock_api", "absl"};
  constexpr std::string_view kPrefixes[] = {"g_mutex_", "g_cond_", "__cxa_guard_", "[libkymo", "libkymo"};
  // Rust puts a method's type in angle brackets.
  const std::string_view name = std::string_view(frame.name).substr(frame.name.starts_with('<') ? 1 : 0);
  const auto is_in_scope = [&](std::string_view scope) {
    return name.starts_with(scope) && name.substr(scope.size()).starts_with("::");
  };
  return is_runtime_frame(frame.name, frame.own_file) || frame.own_file.starts_with("/rustc/") ||
         std::ranges::any_of(kScopes, is_in_scope) ||
         std::ranges::any_of(kPrefixes, [&](std::string_view prefix) { return name.starts_with(prefix); });
}

}  // namespace

FutexWait interpret_futex_stack(std::span<const CodeFrame> frames) {
  const auto caller = std::ranges::find_if_not(frames, implements_waiting);
  const auto is_through = [&](std::initializer_list<std::string_view> parts) {
    return std::any_of(frames.begin(), caller, [&](const CodeFrame& frame) { return has_any_part(frame.name, parts); });
  };
  // A lock may park its waiters, and a condition variable takes its lock again, so a lock's slow path decides.
  const bool is_in_lock = is_through({"_contended", "lock_slow", "lock_shared_slow", "lock_exclusive_slow"});
  return {!is_in_lock && is_through({"Condvar", "CondVar", "g_cond_wait", "park", "__atomic_futex_unsigned"}),
          caller != frames.end() ? caller->name : ""};
}

bool is_shared_futex_table(std::string_view symbol) {
  return has_any_part(symbol, {"__waiter_pool_base", "__libcpp_contention_table"});
}

const FutexWait& FutexStacks::learn(uint32_t path, std::string_view frames) {
  constexpr size_t kMostCalls = 32;
  const auto [entry, is_new] = waits_.try_emplace(path);
  if (!is_new) return entry->second;
  std::vector<uint32_t> sites;
  for (ByteReader in(as_bytes(frames)); !in.done();) sites.push_back(in.get_uint32(kMaxSites - 1));
  const Dictionary& dictionary = context_.writer.dictionary();
  std::vector<CodeFrame> stack;
  for (const uint32_t id : std::span(sites).last(std::min(sites.size(), kMostCalls))) {
    const Site& site = dictionary.site_of_label(context_.writer.label_of(id));
    if (site.module == 0) continue;
    for (CodeFrame& frame : symbols_.stack_at(dictionary.text(site.module), site.address, context_.writer))
      stack.push_back(std::move(frame));
  }
  std::ranges::reverse(stack);
  return entry->second = interpret_futex_stack(stack);
}

std::string_view FutexStacks::caller_in(uint32_t path) const {
  const auto found = waits_.find(path);
  return found != waits_.end() ? std::string_view(found->second.caller) : std::string_view();
}

}  // namespace kymo::derive
