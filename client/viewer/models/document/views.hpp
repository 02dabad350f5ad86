// The timeline views of a document, one for each tab.
#pragma once

#include "client/viewer/settings/json.hpp"

namespace kymo::viewer {

/// A capture's timeline views, which share its marks. Which one is current changes only in `update`, never in a frame.
class Views {
 public:
  static constexpr size_t kMost = 16;

  /// Starts with the views that were saved with the capture, or else with one view whose rows have `row_height`.
  Views(Capture& capture, Loader& loader, bool live, int row_height);

  /// Returns true when another view has become current.
  bool update();
  void end_live();

  [[nodiscard]] Timeline& current() const { return *all_[current_]; }
  [[nodiscard]] size_t current_index() const { return current_; }
  [[nodiscard]] size_t size() const { return all_.size(); }
  [[nodiscard]] Timeline& operator[](size_t index) const { return *all_[index]; }

  /// Adds a copy of the current view, which becomes current at the next `update`.
  void add();
  void show(size_t index) { wanted_ = index; }
  /// Closes the view at index `index` at the next `update`, unless it is the only view.
  void close(size_t index) { closing_ = index; }

  /// The marks and the views, as they are saved.
  [[nodiscard]] Annotations annotations() const;
  void note_saved(const Annotations& saved);
  /// Whether the marks and the views' names are as they were saved. Panning or folding a track does not count as a
  /// change.
  [[nodiscard]] bool is_saved() const;

  /// The current view's name, range, caret and selection. None if it has neither a caret nor a selection.
  [[nodiscard]] std::optional<SavedViews> place() const;
  /// Goes back to what `place` returned, unless that view was not saved.
  void return_to(const SavedViews& place);

  /// Why the saved views could not be used; usually empty.
  [[nodiscard]] const std::string& error() const { return error_; }

 private:
  void add(const ViewState& state, const SavedCursor& cursor = {});
  [[nodiscard]] SavedCursor cursor_at(size_t index) const;
  [[nodiscard]] std::vector<std::string> names() const;

  Capture& capture_;
  Loader& loader_;
  bool live_;
  std::shared_ptr<Marks> marks_;
  std::vector<std::unique_ptr<Timeline>> all_;
  std::vector<std::optional<SavedCursor>> waiting_cursors_;  // for each view, until it has been shown
  size_t current_ = 0;
  size_t wanted_ = 0;
  std::optional<size_t> closing_;
  std::vector<std::string> saved_names_;
  std::string error_;
};

}  // namespace kymo::viewer
