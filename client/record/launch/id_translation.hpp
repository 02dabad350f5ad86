#pragma once

#include <optional>
#include <vector>

#include "client/record/observe/processes/namespace_ids.hpp"
#include "common/base/buffer.hpp"
#include "common/format/block_reader.hpp"
#include "common/format/chunk.hpp"

namespace kymo::record {

/// Rewrites the stream of a launched process that is in a PID namespace of its own, so that it has the ids which the
/// launcher sees. Perf events give the outer ids, and the process knows only its inner ids, so without this a thread's
/// zones would not match its schedule and samples. Other streams pass unchanged.
class IdTranslation {
 public:
  /// `pid` is the process's id in the launcher's namespace, from its socket.
  explicit IdTranslation(uint32_t pid) : pid_(pid) {}

  /// Takes whole chunks, in the stream's order.
  void translate(std::vector<uint8_t>& chunks);

  /// Whether the stream has shown that it is from another namespace. `refresh` must then be called often.
  [[nodiscard]] bool is_needed() const { return ids_.has_value(); }
  void refresh() { ids_->refresh(); }

 private:
  /// Each writes a new body, or returns false if the old body can stay.
  bool translate(const Chunk& chunk, Buffer& body);
  bool translate_process(Bytes old, Buffer& body);
  bool translate_block(Bytes old, Buffer& body);
  bool translate_observations(Bytes old, Buffer& body);

  uint32_t pid_;
  bool has_seen_process_ = false;
  std::optional<NamespaceIds> ids_;
  Block block_;
};

}  // namespace kymo::record
