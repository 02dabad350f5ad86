// Turns the raw events in the threads' lanes (record/arena.hpp) into compressed blocks in the history.
#pragma once

#include "server/encode/history.hpp"
#include "server/encode/summary/digest.hpp"
#include "server/encode/thread_encoder.hpp"
#include "server/record/chunked_array.hpp"
#include "server/record/hitches.hpp"
#include "server/record/lanes.hpp"
#include "server/record/sites.hpp"

namespace kymo::server {

/// Moves events from lanes to the history, a block at a time. The server's thread does most of it, and a thread of the
/// program helps with its own lane when the page pool is empty, and when it ends.
class Encoder {
 public:
  /// Tentative zones that are shorter than `min_duration` are left out.
  Encoder(Lanes& lanes, Clock& clock, Sites& sites, History& history, Hitches& hitches, Nanos min_duration);

  /// False if the constructor ran out of memory.
  [[nodiscard]] bool ok() const { return ok_; }

  /// Allocates a lane's encoding state. Call it before that lane is first claimed. Returns false when there is no
  /// memory for it.
  [[nodiscard]] bool reserve_lane(uint32_t index) { return lane_states_.reserve(index); }

  /// Set once the program has renamed a zone.
  std::atomic<bool> renames_zones = false;

  enum class Progress { done, more, blocked };

  // For a lane's own thread.

  /// With `inside_zones`, the thread may end zones that it began before it had this lane.
  void open(Lane& lane, bool inside_zones);
  void rename(Lane& lane, std::string_view name);
  /// Encodes some of the lane. It is `done` when that has emptied it, and its page has been started again.
  Progress help(Lane& lane);
  /// Starts the page again if all of it has been read. It neither encodes nor waits.
  void rewind_if_read(Lane& lane);
  /// Encodes the rest of the lane, and marks its thread as ended. It waits for lossless readers to make room.
  void close(Lane& lane);

  /// Reads the clocks, as everything that encodes does first. The caller must not hold a lane's lock: after a
  /// discontinuity, this takes each in turn.
  void update_clock(bool has_just_resumed = false);

  // For the server's thread. These never wait for a reader.

  /// Encodes a block from each lane that has full pages.
  Progress encode_full_pages();
  /// Works towards having every event from before `time` in the history. Unless this `is_flush`, a begin may stay
  /// behind for a moment, to wait for its zone's name.
  Progress encode_until(Nanos time, bool is_flush);
  /// Makes each thread's next block a checkpoint, and has one written even if the thread is quiet.
  void request_checkpoints() { ++checkpoint_requests_; }

  /// For the threads of the EncoderPool: encodes a block of full pages from the first lane after `lane_index` that has
  /// some and is free, and moves `lane_index` there. Returns false if there is none.
  bool encode_in_pool(uint32_t& lane_index);

 private:
  /// The number of threads that can encode at once: one for each core, within these bounds.
  static constexpr unsigned kLeastWorkspaces = 8;
  static constexpr unsigned kMostWorkspaces = 32;

  /// What the encoder knows of a lane. All zeros is the state of a free one.
  struct LaneState {
    Mutex mutex;
    ThreadEncoder events;
    uint64_t sequence = 0;
    Nanos opened_at = 0;
    Nanos time = 0;  // where the next block starts
    Nanos complete_until = 0;
    uint64_t events_since_checkpoint = 0;
    uint32_t checkpoint_requests = 0;
    bool renamed = false;
  };

  /// The buffers for encoding one block. They are allocated at first use.
  struct Scratch {
    Mutex mutex;
    BlockWriter* writer = nullptr;
    Storage<uint8_t> bytes;
    Digest digest;

    /// Needs the lock. Returns false when there is no memory.
    bool prepare();
  };

  enum class Reach { full_pages, all_but_unnamed, everything, thread_end };

  /// Three pages of zones just fit a block; starting on a fourth would leave a sliver of it for the next one.
  using FinishedPages = std::array<Offset, 3>;
  static_assert(FinishedPages().size() * (kPoolPageBytes / kEventBytes) <= kMaxBlockEvents);

  struct Plan {
    bool checkpoint = false;
    bool even_if_empty = false;
    size_t checkpoint_bound = 0;
    size_t chunk_bound = 0;
  };

  [[nodiscard]] Plan plan(const LaneState& state, Scratch& workspace) const;
  Progress encode_block(Lane& lane, Reach reach, Scratch& workspace);
  bool fill_block(Lane& lane, Reach reach, Scratch& workspace, FinishedPages& finished);
  void put_digest(const Lane& lane, Scratch& workspace, MutableBytes scratch, ByteWriter& out);
  void note_reading(Lane& lane);
  void visit_waiting_events(const Lane& lane, VisitTicks visit);
  Progress encode_as_helper(Lane& lane, Reach reach);
  /// Returns a workspace that is now locked, or null if all are busy.
  Scratch* try_lock_workspace();
  /// Needs the lane's lock.
  Progress encode_in_any_workspace(Lane& lane, Reach reach);
  Progress try_encode(Lane& lane, Reach reach);
  LaneState& state_of(const Lane& lane) { return lane_states_[lanes_.index_of(lane)]; }

  Lanes& lanes_;
  Clock& clock_;
  Sites& sites_;
  History& history_;
  Hitches& hitches_;
  Nanos min_duration_;
  bool ok_ = true;
  ChunkedArray<LaneState, kMaxLanes, 64> lane_states_;
  std::atomic<uint32_t> thread_count_ = 0;
  std::atomic<uint32_t> checkpoint_requests_ = 0;
  size_t workspace_count_;
  std::array<Scratch, kMostWorkspaces> workspaces_;  // the first always has its memory
};

}  // namespace kymo::server
