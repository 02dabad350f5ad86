#pragma once

#include <memory>

#include "client/capture/model/dictionary.hpp"
#include "client/namespaces.hpp"

namespace kymo::derive {

/// An event that means something only in order with other threads' events.
struct Step {
  Nanos time = 0;
  Symbol symbol = 0;
  LabelId label = kNoLabel;
  TrackIndex thread{0};
  uint32_t path = 0;  // among the Traces; 0 for none
  int64_t number = 0;
  std::array<uint64_t, 3> fields{};   // those that its text starts with
  std::unique_ptr<std::string> text;  // of a wait, its caller's file and line
  uint64_t upcoming_key = 0;  // of a step that is a little later, so that what it needs can be fetched meanwhile

  [[nodiscard]] EventKind kind() const { return plain_kind_of(symbol); }
  [[nodiscard]] uint64_t key() const { return static_cast<uint64_t>(number); }
  [[nodiscard]] Phase phase() const { return static_cast<Phase>(std::min<uint64_t>(fields[0], UINT8_MAX)); }
  [[nodiscard]] std::string_view words() const { return text != nullptr ? *text : std::string_view(); }
};

/// A core may read its clock a little before the instructions ahead of that have finished. So a step that does not fit
/// may wait this long for the other threads' steps.
constexpr Nanos kClockSlack = 5 * kMicrosecond;

/// Whether a step that does not fit may still wait, or must be repaired.
enum class RepairPolicy : bool { repair_now, may_wait };

/// A name and an id.
struct NamedId {
  NameId name = 0;
  uint64_t id = 0;

  bool operator==(const NamedId&) const = default;
  struct Hash {
    size_t operator()(const NamedId& key) const {
      return (key.id + (uint64_t{key.name} << 40U)) * 0x9E3779B97F4A7C15ULL;
    }
  };
};

}  // namespace kymo::derive
