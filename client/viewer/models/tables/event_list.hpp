// The state of the Events panel.
#pragma once

#include "client/analysis/zones/events.hpp"
#include "client/viewer/models/queries/job.hpp"
#include "client/viewer/timeline/timeline.hpp"

namespace kymo::viewer {

/// The state of the Events panel: a page of a few hundred rows around those in view, fetched in the background. A page
/// is merged from all tracks, nearest node first, and the scroll position is an event, not a row number. So a page
/// costs the same anywhere in the capture, and no list of all events is sorted or stored.
class EventList {
 public:
  /// One event, formatted for display.
  struct Row {
    EventPosition position;
    std::optional<TimelineItem> item;
    std::string time;
    std::string thread;
    const char* kind = "";
    std::string name;
    std::string value;
    uint32_t color = 0;
  };

  EventList(std::shared_ptr<Capture> capture, std::function<void()> wake)
      : capture_(std::move(capture)), wake_(std::move(wake)) {}

  /// Follows the timeline's snapshot and caret, or its newest data. Returns true when something has changed.
  bool update(const Timeline& timeline);

  void set_height(size_t rows);
  void set_filter(const EventFilter& filter);
  void scroll(int rows);
  /// Scrolls to `share`, from 0 at the first event to 1 at the last.
  void drag_to(double share);
  /// Selects the event and puts the caret there, while the list stays as it is.
  void choose(const Row& row, Timeline& timeline, Reveal reveal);

  [[nodiscard]] std::span<const Row> rows() const;
  [[nodiscard]] const EventFilter& filter() const { return filter_; }
  [[nodiscard]] const std::optional<EventPosition>& chosen() const { return chosen_; }
  /// "12 messages", or of a list that is longer than a page how many there are at least.
  [[nodiscard]] std::string count_text() const;
  /// For the scroll bar. None when all rows are in view.
  [[nodiscard]] std::optional<double> position() const;
  [[nodiscard]] bool is_settled() const { return job_ == nullptr && !is_stale_ && !lacks_newer_events(); }
  /// The progress of the fetch. None unless it has been running for longer than `kBlink`.
  [[nodiscard]] std::optional<double> progress() const;

  // The search field: a wrong expression is flagged there, and changes nothing.
  std::string search_text;
  std::string search_error;
  bool uses_expression = false;
  bool search_wants_focus = false;
  void apply_search();

 private:
  struct Page {
    std::vector<Row> rows;
    EventPosition around;
    bool has_earlier = false;
    bool has_later = false;
  };

  void go_to(EventPosition position, size_t rows_above);
  void set_top(ptrdiff_t top);
  [[nodiscard]] ptrdiff_t index_of(const EventPosition& position) const;
  [[nodiscard]] bool lacks_newer_events() const { return snapshot_ != fetched_ && (follows_tail_ || !page_.has_later); }
  [[nodiscard]] bool is_near_edge() const;
  void take(Page page);
  void fetch();

  std::shared_ptr<Capture> capture_;
  std::function<void()> wake_;
  std::shared_ptr<const Snapshot> snapshot_ = std::make_shared<Snapshot>();
  EventFilter filter_;
  std::optional<Nanos> caret_;
  std::optional<EventPosition> chosen_;
  bool was_following_ = false;
  bool follows_tail_ = false;

  Page page_;
  size_t top_ = 0;
  size_t height_ = 1;
  std::optional<EventPosition> wanted_ = EventPosition{};  // where to scroll, once it is fetched
  size_t rows_above_ = 0;                                  // rows to show above `wanted_`
  bool is_stale_ = true;

  std::shared_ptr<const Snapshot> fetched_;
  Nanos fetched_at_ = 0;
  Nanos next_refresh_ = 0;
  std::unique_ptr<Job<Page>> job_;
};

}  // namespace kymo::viewer
