// The state of the file dialog, which is the desktop's or the viewer's own.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "client/viewer/models/desktop/desktop_dialog.hpp"

namespace kymo::viewer {

/// The state of the dialog that picks a file to open or to write.
class FileChooser {
 public:
  enum class Purpose { open, baseline, source, save, print, exporting, table };

  struct Entry {
    std::string name;
    bool is_folder = false;
    std::string shown_name;
    std::string size;
  };

  /// Starts in the folder of `suggestion`, with its name typed in.
  FileChooser(Purpose chosen_purpose, const std::string& suggestion, const std::string& remark = {});

  /// Hands the choice to the desktop's own dialog, if there is one. Only the first call does anything.
  void offer_to_desktop(const std::string& parent, const std::function<void()>& wake);
  [[nodiscard]] bool is_with_desktop() const { return desktop_ != nullptr; }
  /// Closes the desktop's dialog, so that Kymo's own is shown.
  void take_back() { desktop_.reset(); }
  /// Returns the desktop dialog's result, once. A chosen path is copied to `typed`.
  std::optional<DesktopResponse::Kind> take_response();

  /// Goes into a folder, given from the present one.
  void enter(const std::string& folder);

  /// Acts on what is typed: it enters a folder, says what is wrong, asks before replacing, or returns the path.
  std::optional<std::string> accept();

  [[nodiscard]] const char* title() const;
  [[nodiscard]] const std::string& shown_folder() const { return shown_folder_; }
  [[nodiscard]] const std::vector<Entry>& entries() const { return entries_; }
  [[nodiscard]] const std::string& validation_error() const { return complaint_; }
  [[nodiscard]] const std::string& ending() const { return ending_; }
  [[nodiscard]] bool reads() const { return purpose < Purpose::save; }
  /// The next `accept` replaces a file.
  [[nodiscard]] bool would_replace() const { return replacing_ == typed && !typed.empty(); }

  const Purpose purpose;
  std::string typed;
  bool wants_focus = true;

 private:
  [[nodiscard]] bool has_ending(const std::string& path) const;

  bool was_offered_ = false;
  std::unique_ptr<Job<DesktopResponse>> desktop_;
  std::string suggested_name_;
  std::string ending_;  // of the file to write
  std::string folder_;
  std::string shown_folder_;
  std::vector<Entry> entries_;  // folders and files
  std::string complaint_;
  std::string replacing_;
};

}  // namespace kymo::viewer
