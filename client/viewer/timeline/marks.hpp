// A capture's markers, bookmarks, pins, inspectors and queries, while they are edited.
#pragma once

#include <deque>

#include "client/capture/model/annotations.hpp"
#include "client/namespaces.hpp"

namespace kymo::viewer {

/// The annotations as they are being edited, with undo. The views are no part of them.
class Marks {
 public:
  explicit Marks(const Annotations& saved = {}) {
    note_saved(saved);
    now_ = saved_;
    recorded_ = saved.bookmarks;
  }

  [[nodiscard]] const Annotations& now() const { return now_; }
  [[nodiscard]] bool is_saved() const { return now_ == saved_; }
  void note_saved(const Annotations& saved) {
    saved_ = {saved.markers, saved.bookmarks, saved.pins, {}, saved.inspectors, {}, saved.queries};
  }

  /// Merges in the bookmarks that a live capture records, such as for a system suspend. This adds no undo step.
  void follow(const std::vector<Bookmark>& recorded);

  /// With `continues`, the change is part of the one before it, as in a drag. Returns false if it is no change.
  bool set_markers(std::optional<Nanos> first, std::optional<Nanos> second, bool continues = false);
  /// Adds a bookmark, replacing the bookmark at index `replaced` if that is given.
  void put_bookmark(Bookmark bookmark, std::optional<size_t> replaced = std::nullopt);
  void remove_bookmark(size_t index);
  void remove_bookmark_near(Nanos time);
  void remove_bookmarks();
  void add_pin(Pin pin);
  void remove_pin(size_t index);
  void set_inspectors(std::string text);
  /// Saves the query with the capture, or forgets it if it is saved.
  void flip_query(const std::string& query);

  [[nodiscard]] bool can_undo() const { return !undone_by_.empty(); }
  [[nodiscard]] bool can_redo() const { return !redone_by_.empty(); }
  void undo() { step(undone_by_, redone_by_); }
  void redo() { step(redone_by_, undone_by_); }

 private:
  void commit(Annotations next, bool continues = false);
  void step(std::deque<Annotations>& from, std::deque<Annotations>& to);

  Annotations now_;
  Annotations saved_;
  std::deque<Annotations> undone_by_;
  std::deque<Annotations> redone_by_;
  std::vector<Bookmark> recorded_;  // as the capture last had them
};

}  // namespace kymo::viewer
