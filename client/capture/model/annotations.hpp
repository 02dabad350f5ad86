// What the user has marked in a capture. It is saved as one chunk, appended to the file, and the last such chunk
// counts.
#pragma once

#include <array>
#include <optional>
#include <vector>

#include "client/capture/storage/file.hpp"
#include "common/base/time.hpp"

namespace kymo::capture {

struct Bookmark {
  Nanos time = 0;
  std::string title;
  uint32_t color = 0;

  bool operator==(const Bookmark&) const = default;
};

/// A value pin on a counter's chart. It names the counter, since indices in a snapshot change if the index is rebuilt.
struct Pin {
  Nanos time = 0;
  uint32_t process = 0;
  std::string counter;

  bool operator==(const Pin&) const = default;
};

/// Where an inspector stood at the start of a cut capture.
struct InspectorStart {
  std::string signature;  // of its definition; an inspector that has been edited since starts afresh
  uint32_t state = 0;
  Nanos since = 0;    // when it came to that state from another
  Nanos entered = 0;  // when it last entered the state, which starts the time-outs

  bool operator==(const InspectorStart&) const = default;
};

struct Annotations {
  std::array<std::optional<Nanos>, 2> markers;
  std::vector<Bookmark> bookmarks;  // in order of time
  std::vector<Pin> pins;
  std::string views;       // the viewer's, as JSON; empty for none
  std::string inspectors;  // the inspectors' definitions
  std::vector<InspectorStart> inspector_starts;
  std::vector<std::string> queries;  // in SQL; only the user runs them

  /// Encodes the annotations as a chunk, with its header.
  [[nodiscard]] std::vector<uint8_t> chunk() const;
  static std::optional<Annotations> read(Bytes body);

  bool operator==(const Annotations&) const = default;
};

/// Appends the annotations to a complete capture file. Fails, and changes nothing, unless the file still matches
/// `stamp`.
Status append_annotations(const std::string& path, const FileStamp& stamp, const Annotations& annotations);

}  // namespace kymo::capture
