// Step, the form in which the Correlator passes on the events that span threads, and the types that go with it.
#pragma once

#include <memory>

#include "client/capture/model/dictionary.hpp"
#include "client/namespaces.hpp"

namespace kymo::derive {

/// An event that has meaning only in order with other threads' events, such as a lock's acquisition or a free.
struct Step {
  Nanos time = 0;
  Symbol symbol = 0;
  LabelId label = kNoLabel;
  TrackIndex thread{0};               // kNoTrack for a pause, and for a summary's steps other than locks
  uint32_t path = 0;                  // a path of Traces; 0 for none
  int64_t number = 0;                 // as EventKind describes it: an address, an id, or which Extension this is
  std::array<uint64_t, 3> fields{};   // the numbers at the start of the event's text
  std::unique_ptr<std::string> text;  // the event's text; for a wait, its caller's file and line
  uint64_t upcoming_key = 0;          // the key of a slightly later step of the thread, for prefetching

  [[nodiscard]] EventKind kind() const { return plain_kind_of(symbol); }
  [[nodiscard]] bool is(Extension extension) const {
    return kind() == EventKind::extension && number == static_cast<int64_t>(extension);
  }
  // These two do not apply to an extension, whose values are all in `fields`.
  [[nodiscard]] uint64_t key() const { return static_cast<uint64_t>(number); }
  [[nodiscard]] Phase phase() const { return static_cast<Phase>(std::min<uint64_t>(fields[0], UINT8_MAX)); }
  [[nodiscard]] std::string_view words() const { return text != nullptr ? *text : std::string_view(); }
};

/// A core may read its clock a little before the preceding instructions have finished. So a step that does not fit the
/// steps before it, such as a free of an unknown address, may wait this long for other threads' steps.
constexpr Nanos kClockSlack = 5 * kMicrosecond;

/// Whether a step that does not fit may still wait, or must be repaired.
enum class RepairPolicy : bool { repair_now, may_wait };

/// The key of a span or a flow. Ids need to be unique only within one name.
struct NamedId {
  NameId name = 0;
  uint64_t id = 0;

  bool operator==(const NamedId&) const = default;
  bool operator<(const NamedId& other) const { return std::pair(name, id) < std::pair(other.name, other.id); }
  struct Hash {
    size_t operator()(const NamedId& key) const {
      return (key.id + (uint64_t{key.name} << 40U)) * 0x9E3779B97F4A7C15ULL;
    }
  };
};

}  // namespace kymo::derive
