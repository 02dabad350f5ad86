// All that the plot shows, ready for any painter. Coordinates are pixels from the plot's top left corner.
#pragma once

#include <map>

#include "client/capture/storage/reader.hpp"
#include "client/viewer/timeline/layout.hpp"
#include "client/viewer/timeline/time_view.hpp"

namespace kymo::analysis {
class FunctionScan;
class ZoneSearch;
}  // namespace kymo::analysis

namespace kymo::viewer {

/// One pixel column of a strip. shaders/strip.frag reads these, and so does client/viewer/print/strip_rectangles.cpp.
///
///            first                                          second
///   zones    colour or palette index | busy share << 24     name | flags
///   chart    lowest share of the height, as a float         highest; both are negative where there is no value
///   bars     the share of the height, as a float; negative for none
///   frames   the longest frame's share, as a float          flags
///   ticks    colour, or 0 for the theme's                   flags
///   heat     the busy share, as a float; negative for none  flags; filled while the thread exists
///   states   a FunctionState                                flags
///   notes    how far down a line or flag reaches          flags
struct Texel {
  static constexpr uint32_t kNameBits = 0x00ffffff;
  static constexpr uint32_t kFilled = 1U << 24U;
  static constexpr uint32_t kBegins = 1U << 25U;
  static constexpr uint32_t kEnds = 1U << 26U;
  static constexpr uint32_t kOwnColor = 1U << 27U;
  static constexpr uint32_t kAlert = 1U << 28U;  // an unfinished zone's last columns, a slow frame, or a problem
  static constexpr uint32_t kOverhead = 1U << 29U;
  static constexpr uint32_t kGap = 1U << 30U;  // lost events, unknown time, or a frame that has not ended
  static constexpr uint32_t kMatch = 1U << 31U;

  uint32_t first = 0;
  uint32_t second = 0;
};

enum class StripKind : int32_t { zones, chart, bars, frames, ticks, heat, states, notes };

enum class FunctionState : uint32_t { running, suspended, several };

/// A band as wide as the plot, drawn from one row of texels. The nth strip has the nth row.
struct Strip {
  int32_t top = 0;
  int32_t height = 0;
  StripKind kind = StripKind::zones;
  /// Of a chart or bars; of heat or notes, 0 for their usual ones. A chart whose colour has an opacity in its top byte
  /// is not filled below its line.
  uint32_t color = 0;
};

enum class TextColor : uint8_t { on_light, on_dark, normal, muted, scale };

/// One line of text, which is shortened if it does not fit between `left` and `right`.
struct Text {
  int left = 0;
  int right = 0;
  int top = 0;
  TextColor ink = TextColor::normal;
  std::string text;
  std::optional<NameId> name;  // of the zone that it labels
  bool is_match = false;
};

/// A vertical line through zones. The painter leaves gaps in it for labels.
struct SwitchLine {
  int x = 0;
  int top = 0;
  int bottom = 0;
  uint32_t color = 0;
};

/// The names of a shared chart's lines.
struct ChartLegend {
  struct Item {
    uint32_t color = 0;
    std::string text;
    std::optional<TrackId> counter;  // whose value at the caret goes beside the text
  };

  int top = 0;
  std::vector<Item> items;
};

struct Tick {
  int x = 0;
  std::string label;  // empty for a minor tick
};

struct TrackHeader {
  TrackId id;
  int top = 0;
  int height = 0;
  std::string title;
  std::string subtitle;
  bool can_collapse = false;
  bool collapsed = false;
  TrackKey key;
  std::string short_title;  // for where the whole one does not fit
  std::string migrations;   // the count in X-Ray, shown if the subtitle does not fit
  std::string tag;          // the kind of group, shown if the subtitle does not fit
  bool is_member = false;   // its short title says all that its group does not
  uint32_t indent = 0;
  int padding = 0;
  bool is_heading = false;    // it only heads other tracks
  bool is_continued = false;  // the next track is of the same thread
  bool names_process = false;
  bool prefers_short_title = false;
};

struct DisplayList {
  int width = 0;
  // The whole list is clipped to this vertical range.
  int top = 0;
  int bottom = 0;
  bool shows_matches = false;  // other zones then fade
  bool shows_cores = false;    // X-Ray
  std::vector<Strip> strips;
  std::vector<Texel> texels;
  std::vector<Text> texts;
  std::vector<Tick> ticks;
  std::vector<TrackHeader> headers;
  std::vector<SwitchLine> lines;
  std::vector<ChartLegend> chart_legends;
  std::vector<int> budget_lines;
  std::vector<int> legends;  // the tops of the lines that explain function rows

  /// Returns the new strip's texels, which are good until the next one is added.
  std::span<Texel> add_strip(const Strip& strip);
};

using FunctionScans = std::map<NameId, std::shared_ptr<const FunctionScan>>;

/// The inputs for drawing or picking in a view: the data, the layout, the visible range and the display options.
struct ViewContext {
  Reader& reader;
  const Snapshot& snapshot;
  const Layout& layout;
  const TimeView& view;
  int scroll = 0;
  int height = 0;
  Nanos budget = 0;  // of a frame
  Nanos bin = 0;     // as it is drawn; 0 is automatic
  const ZoneSearch* search = nullptr;
  const FunctionScans* functions = nullptr;  // has every function that the layout has
  bool xray = false;
  bool shows_switches = false;

  [[nodiscard]] int scroll_of(const PlacedTrack& placed) const { return placed.is_kept ? 0 : scroll; }
  [[nodiscard]] std::span<const PlacedTrack> kept_tracks() const { return layout.between(0, layout.kept_height); }
  /// The scrolling tracks that are in view, below the tracks kept on top.
  [[nodiscard]] std::span<const PlacedTrack> scrolled_tracks() const {
    return layout.between(scroll + layout.kept_height, scroll + height);
  }
  /// The track at that y of the plot, or null.
  [[nodiscard]] const PlacedTrack* track_at(int y) const;
};

/// Builds the display list of the scrolling tracks. Its cost follows the size of the plot, not of the capture. Parts
/// that are not in the reader's cache come out coarse or empty.
DisplayList make_display_list(const ViewContext& view_context);
/// Builds the display list of the tracks that are kept on top, which `make_display_list` leaves out.
DisplayList make_kept_list(ViewContext view_context);

/// Truncates `text` to what could ever fit on a line.
std::string shortened(std::string_view text);
/// Truncates a name or a message as `shortened` does, and makes it safe to print.
std::string one_line(std::string_view text);

}  // namespace kymo::viewer
