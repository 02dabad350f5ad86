#include "server/gpu/opengl/timer_queries.hpp"

#include <algorithm>
#include <string>

namespace kymo::gpu::opengl {
namespace {

// From the OpenGL registry.
constexpr uint32_t kRenderer = 0x1F01;
constexpr uint32_t kVersion = 0x1F02;
constexpr uint32_t kCounterBits = 0x8864;
constexpr uint32_t kResult = 0x8866;
constexpr uint32_t kIsResultAvailable = 0x8867;
constexpr uint32_t kTimestamp = 0x8E28;
constexpr uint32_t kQueryBuffer = 0x9192;
constexpr uint32_t kQueryBufferBinding = 0x9193;

}  // namespace

TimerQueries::TimerQueries(Loader loader) {
  const std::string_view version_text = text_of(loader, kVersion);
  const int version = version_in(version_text);
  const std::string extensions = extensions_of(loader, version);
  const auto has = [&](const std::string& name) { return extensions.find(" " + name + " ") != std::string::npos; };
  is_embedded_ = version_text.starts_with("OpenGL ES");
  if (is_embedded_ ? !has("GL_EXT_disjoint_timer_query") : version < 33 && !has("GL_ARB_timer_query")) return;

  const std::string suffix = is_embedded_ ? "EXT" : "";
  void (*get_query)(uint32_t, uint32_t, int32_t*) = nullptr;
  load(get_query, loader, "glGetQueryiv" + suffix);
  load(get_integer_, loader, "glGetIntegerv");
  load(generate_, loader, "glGenQueries" + suffix);
  load(delete_, loader, "glDeleteQueries" + suffix);
  load(is_query_, loader, "glIsQuery" + suffix);
  load(query_counter_, loader, "glQueryCounter" + suffix);
  load(get_result_, loader, "glGetQueryObjectui64v" + suffix);
  if (!get_query || !get_integer_ || !generate_ || !delete_ || !query_counter_ || !get_result_) return;
  if (version >= (is_embedded_ ? 30 : 32)) load(get_integer64_, loader, "glGetInteger64v");
  if (!is_embedded_ && (version >= 44 || has("GL_ARB_query_buffer_object") || has("GL_AMD_query_buffer_object")))
    load(bind_buffer_, loader, "glBindBuffer");
  // llvmpipe draws tile by tile, each with all the commands since the last flush, so their timestamps would be alike.
  if (text_of(loader, kRenderer).starts_with("llvmpipe")) load(flush_, loader, "glFlush");
  int32_t bits = 0;
  get_query(kTimestamp, kCounterBits, &bits);
  bits_ = std::clamp(bits, 0, 64);
}

bool TimerQueries::has_context(Loader loader) {
  return !text_of(loader, kVersion).empty();
}

void TimerQueries::add_queries() {
  constexpr size_t kMostQueries = 1 << 17;
  // An old program may use small numbers as queries without generating them. Those are left free.
  constexpr size_t kLeftFree = 1024;
  const size_t added = std::min(std::max<size_t>(count_, 256), kMostQueries - count_);
  if (added == 0) return;
  free_.resize(kLeftFree + added);
  generate_(static_cast<int32_t>(free_.size()), free_.data());
  delete_(kLeftFree, free_.data());
  free_.erase(free_.begin(), free_.begin() + kLeftFree);
  std::erase(free_, 0);
  count_ += added;
}

uint32_t TimerQueries::stamp() {
  if (bits_ == 0) return 0;
  if (free_.empty()) add_queries();
  if (free_.empty()) return 0;
  const uint32_t query = free_.back();
  free_.pop_back();
  query_counter_(query, kTimestamp);
  if (flush_ != nullptr) flush_();
  return query;
}

bool TimerQueries::read(std::span<const uint32_t> queries, std::span<uint64_t> ticks) {
  if (queries.empty()) return true;
  // While a query buffer is bound, results are written into it.
  int32_t buffer = 0;
  if (bind_buffer_ != nullptr) get_integer_(kQueryBufferBinding, &buffer);
  if (buffer != 0) bind_buffer_(kQueryBuffer, 0);
  // A lost context may write nothing.
  uint64_t is_ready = 1;
  get_result_(queries.back(), kIsResultAvailable, &is_ready);
  for (size_t index = 0; is_ready != 0 && index < queries.size(); ++index)
    get_result_(queries[index], kResult, &ticks[index]);
  if (buffer != 0) bind_buffer_(kQueryBuffer, buffer);
  return is_ready != 0;
}

void TimerQueries::delete_queries() {
  if (!free_.empty()) delete_(static_cast<int32_t>(free_.size()), free_.data());
  count_ -= free_.size();
  free_.clear();
}

std::optional<uint64_t> TimerQueries::now() const {
  uint64_t ticks = 0;
  if (bits_ != 0 && get_integer64_ != nullptr) get_integer64_(kTimestamp, &ticks);
  return ticks != 0 ? std::optional(ticks) : std::nullopt;
}

bool TimerQueries::take_disjoint() const {
  int32_t is_disjoint = 0;
  if (bits_ != 0 && is_embedded_) get_integer_(kGpuDisjoint, &is_disjoint);
  return is_disjoint != 0;
}

}  // namespace kymo::gpu::opengl
