#pragma once

#include "client/record/launch/launch_listener.hpp"
#include "client/record/launch/program.hpp"
#include "client/record/recovery/arena_reader.hpp"
#include "common/format/records.hpp"

namespace kymo::record {

/// A launched process whose stream has broken off. It finds out how the process ended, and then finishes the stream.
class DeadProcess {
 public:
  DeadProcess(LaunchedConnection caller, uint64_t chunks, uint64_t site_bytes)
      : caller_(std::move(caller)), chunks_(chunks), site_bytes_(site_bytes) {}

  /// Its socket closes a moment before its other threads have stopped, and before the kernel can say why. Never waits.
  bool is_settled(Program& program);
  /// Once it is settled. Returns false when `out` has the stream's end.
  bool next(Buffer& out);

 private:
  LaunchedConnection caller_;
  uint64_t chunks_;
  uint64_t site_bytes_;
  EndRecord end_{now(), Ending::none};
  std::unique_ptr<ArenaReader> arena_reader_;
};

}  // namespace kymo::record
