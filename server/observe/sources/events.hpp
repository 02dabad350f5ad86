// Opens perf events, and maps their rings.
#pragma once

#include "server/observe/sources/cores.hpp"
#include "server/observe/sources/records.hpp"
#include "server/observe/sources/refusal.hpp"

namespace kymo::sources {

/// Whose events are opened, and how.
struct Subject {
  static constexpr int kEverything = -1;

  std::span<const int> threads;  // threads that these start later are included
  bool follows_processes = true;
  bool starts_at_exec = false;
  // Inside a program, descriptors stay out of its way.
  int lowest_descriptor = 0;
  size_t most_descriptors = SIZE_MAX;
};

/// An event that an ordinary user may open. It counts the program's own code only.
perf_event_attr event_for(Counter counter);

/// Whether the kernel lets this thread open the event for itself.
bool is_accepted(perf_event_attr event);

/// One kind of event on every online core.
class EventSet {
 public:
  EventSet() = default;
  ~EventSet() { close(); }
  EventSet(const EventSet&) = delete;
  EventSet& operator=(const EventSet&) = delete;

  // These return 0 or an errno. After a failure the set is closed.
  /// Gives each online core one ring for this event's records, which all threads share. Locked memory is scarce, so the
  /// size is halved from `most_bytes` until the user may lock it. The rings are added to the epoll descriptor `waker`.
  int open_rings(const perf_event_attr& event, uint32_t code, size_t most_bytes, int waker, const Subject& subject);
  int attach(const perf_event_attr& event, const Subject& subject);

  /// Like `attach`, but a failure leaves the set open.
  int attach_more(perf_event_attr event, const Subject& subject);
  /// Opens the event once for each of the subject's present threads, for all cores and for none of their children.
  void attach_uninherited(perf_event_attr event, const Subject& subject);

  /// A tracepoint's filter, for the events that are attached from now on. The text must outlive the set.
  void set_filter(const char* filter) { filter_ = filter; }

  /// Switches the attached events on or off, with those that threads have inherited.
  void set_enabled(bool is_enabled) const;

  /// Replaces the attached events on one core with `event`, for all that runs there. Returns false if that is refused.
  bool widen(perf_event_attr event, uint32_t core);
  /// Undoes `widen`.
  void narrow(uint32_t core);

  void close();
  /// Closes the descriptors in a forked child, which has the descriptors but not the rings.
  void abandon();

  [[nodiscard]] bool is_open() const { return !descriptors_.empty(); }
  [[nodiscard]] size_t descriptors() const { return descriptors_.size(); }
  [[nodiscard]] std::span<const RecordRing> rings() const { return {rings_.begin(), rings_.size()}; }
  /// For a set without rings: adds each core's count so far to `counts[core]`.
  void add_counts(std::span<uint64_t> counts) const;

  /// Returns how many of the losses in a PERF_RECORD_LOST of that core `find_losses` has not reported already.
  uint64_t take_lost_record(uint32_t core, uint64_t lost);
  /// Call this after each drain. It visits a `lost` at `time` for each ring with losses that no record has told of.
  /// Before Linux 6.0 it finds none.
  void find_losses(Nanos time, Callback<const Record&> visit);

 private:
  struct Descriptor {
    int number;
    uint32_t core;
    bool is_wide = false;
  };
  struct RingLosses {
    LossCount count;
    uint64_t tail = 0;  // as the last drain left it
  };

  int open(perf_event_attr& event, int thread, uint32_t core, const Subject& subject);
  void enable_on_core(uint32_t core, bool is_wide) const;
  [[nodiscard]] uint64_t read_losses(uint32_t core) const;
  int try_rings(perf_event_attr holder, RecordRing ring, size_t bytes, const Subject& subject);

  const char* filter_ = nullptr;
  bool has_loss_counts_ = false;
  List<RecordRing> rings_;
  List<RingLosses> losses_;       // one for each ring
  List<Descriptor> descriptors_;  // the first hold the rings, in their order
};

}  // namespace kymo::sources
