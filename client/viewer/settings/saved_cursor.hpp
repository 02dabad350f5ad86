// A view's caret and selection, in the form in which they are stored. The selection is looked up again when it is
// restored, and is dropped if the capture does not have it.
#pragma once

#include "client/viewer/timeline/timeline.hpp"

namespace kymo::viewer {

struct SavedSelection {
  /// A zone, an interval of a schedule or a core, or a frame, message or value.
  enum class Kind : uint8_t { none, zone, interval, point };

  Kind kind = Kind::none;
  TrackId shown_in;
  uint32_t source = 0;  // the index of the track or series that has it
  uint32_t depth = 0;
  Range span;  // of a point, its time and how near other messages must be to belong to it
  bool was_in_view = false;

  bool operator==(const SavedSelection&) const = default;
};

struct SavedCursor {
  std::optional<Nanos> caret;
  SavedSelection selection;

  [[nodiscard]] bool is_empty() const { return !caret && selection.kind == SavedSelection::Kind::none; }
  bool operator==(const SavedCursor&) const = default;
};

SavedCursor cursor_of(const Timeline& timeline);
/// The timeline must have been updated once. The selection comes in a later update, when its data is loaded.
void restore_cursor(const SavedCursor& saved, Timeline& timeline);

}  // namespace kymo::viewer
