// The timestamp queries of one OpenGL context. No call here raises an error or changes state that the program can read.
// Each needs the context to be current.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "server/gpu/opengl/driver_info.hpp"

namespace kymo::gpu::opengl {

/// GL_GPU_DISJOINT_EXT, which reading clears.
constexpr uint32_t kGpuDisjoint = 0x8FBB;

class TimerQueries {
 public:
  explicit TimerQueries(Loader loader);

  /// How many bits a timestamp has: 0 if the context has none.
  [[nodiscard]] uint32_t bits() const { return bits_; }

  /// Whether some context is current.
  static bool has_context(Loader loader);
  /// Whether the current context has this query, and has used it.
  [[nodiscard]] bool is_query(uint32_t query) const { return is_query_ != nullptr && is_query_(query) != 0; }

  /// Asks for the time at which the commands so far have finished. Returns 0 if no query is left.
  uint32_t stamp();
  /// Fills `ticks` if the last of the queries is ready, and never waits. A lost context leaves them as they are.
  bool read(std::span<const uint32_t> queries, std::span<uint64_t> ticks);
  void give_back(std::span<const uint32_t> queries) { free_.insert(free_.end(), queries.begin(), queries.end()); }
  /// Frees those that were given back.
  void delete_queries();

  /// The GPU's clock, where it can be read.
  [[nodiscard]] std::optional<uint64_t> now() const;
  /// Whether the clock has jumped since anyone last asked. Only OpenGL ES tells.
  [[nodiscard]] bool take_disjoint() const;

 private:
  void add_queries();

  void (*get_integer_)(uint32_t, int32_t*) = nullptr;
  void (*get_integer64_)(uint32_t, uint64_t*) = nullptr;
  void (*generate_)(int32_t, uint32_t*) = nullptr;
  void (*delete_)(int32_t, const uint32_t*) = nullptr;
  uint8_t (*is_query_)(uint32_t) = nullptr;
  void (*query_counter_)(uint32_t, uint32_t) = nullptr;
  void (*get_result_)(uint32_t, uint32_t, uint64_t*) = nullptr;
  void (*bind_buffer_)(uint32_t, uint32_t) = nullptr;  // only where results can go to a buffer
  void (*flush_)() = nullptr;                          // only where each timestamp needs it
  bool is_embedded_ = false;
  uint32_t bits_ = 0;
  size_t count_ = 0;
  std::vector<uint32_t> free_;
};

}  // namespace kymo::gpu::opengl
