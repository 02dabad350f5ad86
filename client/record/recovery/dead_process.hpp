#pragma once

#include "client/record/launch/program.hpp"
#include "client/record/network/caller_listener.hpp"
#include "client/record/recovery/arena_reader.hpp"
#include "common/format/records.hpp"

namespace kymo::record {

/// Finishes the stream of a launched process whose socket has closed early: finds out how the process ended, and then
/// recovers its remaining events with an ArenaReader.
class DeadProcess {
 public:
  DeadProcess(Caller caller, uint64_t chunks, uint64_t site_bytes)
      : caller_(std::move(caller)), chunks_(chunks), site_bytes_(site_bytes) {}

  /// Whether the process's ending has been determined. The socket closes a moment before the other threads have
  /// stopped, and before the kernel can say why. Never blocks.
  bool is_settled(Program& program);
  /// Appends more chunks, once `is_settled` is true. Returns false when `out` has the stream's end.
  bool next(Buffer& out);

 private:
  Caller caller_;
  uint64_t chunks_;
  uint64_t site_bytes_;
  EndRecord end_{now(), Ending::none};
  std::unique_ptr<ArenaReader> arena_reader_;
};

}  // namespace kymo::record
