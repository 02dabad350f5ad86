#include "client/viewer/models/dialogs/file_chooser.hpp"

#include <algorithm>
#include <cstring>
#include <filesystem>

#include "client/analysis/reports/print_options.hpp"
#include "client/analysis/units.hpp"
#include "client/capture/model/text.hpp"
#include "client/formats/export.hpp"

namespace kymo::viewer {
namespace {

namespace fs = std::filesystem;

}  // namespace

FileChooser::FileChooser(Purpose chosen_purpose, const std::string& suggestion, const std::string& remark)
    : purpose(chosen_purpose),
      typed(fs::path(suggestion).filename()),
      suggested_name_(typed),
      ending_(chosen_purpose >= Purpose::print ? fs::path(suggestion).extension() : ".kymo") {
  std::error_code error;
  folder_ = fs::current_path(error);
  enter(fs::path(suggestion).parent_path());
  if (complaint_.empty()) complaint_ = remark;
}

const char* FileChooser::title() const {
  constexpr const char* kTitles[] = {"Open a capture or a trace", "Compare with a capture", "Open the source file",
                                     "Save the capture",          "Print to a file",        "Export to a file",
                                     "Export the table"};
  return kTitles[static_cast<size_t>(purpose)];
}

void FileChooser::offer_to_desktop(const std::string& parent, const std::function<void()>& wake) {
  if (!std::exchange(was_offered_, true))
    desktop_ = ask_desktop({parent, title(), folder_, reads() ? "" : typed}, wake);
}

std::optional<DesktopResponse::Kind> FileChooser::take_response() {
  if (desktop_ == nullptr || desktop_->result() == nullptr) return std::nullopt;
  const DesktopResponse response = *desktop_->result();
  desktop_.reset();
  if (response.kind != DesktopResponse::Kind::chosen) return response.kind;
  typed = response.path;
  // The desktop has asked about replacing that very file, but not one with an ending added.
  if (!reads() && has_ending(typed)) replacing_ = typed;
  return response.kind;
}

bool FileChooser::has_ending(const std::string& path) const {
  return purpose == Purpose::print       ? PrintOptions::format_of(path).has_value()
         : purpose == Purpose::exporting ? format_of_path(path) != nullptr
                                         : reads() || fs::path(path).has_extension();
}

void FileChooser::enter(const std::string& folder) {
  std::error_code error;
  const fs::path path = fs::canonical(fs::path(folder_) / folder, error);
  fs::directory_iterator walk = error ? fs::directory_iterator() : fs::directory_iterator(path, error);
  complaint_ = error ? "Cannot open that folder: " + error.message() : "";
  wants_focus = true;
  if (error) return;

  folder_ = path;
  shown_folder_ = printable(folder_);
  replacing_.clear();
  entries_.clear();
  for (; walk != fs::directory_iterator(); walk.increment(error)) {
    const std::string name = walk->path().filename();
    const bool is_folder = walk->is_directory(error);
    if (name.starts_with('.') || (!is_folder && !reads() && !name.ends_with(ending_))) continue;
    const auto size = static_cast<double>(walk->file_size(error));
    entries_.push_back({name, is_folder, printable(name), error ? "" : format_bytes(size)});
  }
  std::sort(entries_.begin(), entries_.end(), [](const Entry& left, const Entry& right) {
    return left.is_folder != right.is_folder ? left.is_folder : strverscmp(left.name.c_str(), right.name.c_str()) < 0;
  });
}

std::optional<std::string> FileChooser::accept() {
  wants_focus = true;
  if (typed.empty()) return std::nullopt;
  fs::path path = fs::path(folder_) / with_home(typed);
  std::error_code error;
  if (fs::is_directory(path, error)) {
    typed = suggested_name_;
    enter(path);
    return std::nullopt;
  }
  if (!has_ending(path)) path += ending_;
  const bool exists = fs::exists(path, error);
  if (reads() ? exists : !exists || would_replace()) return path;
  if (!reads()) replacing_ = typed;
  complaint_ = printable(path.filename().native()) + (exists ? " already exists." : " does not exist.");
  return std::nullopt;
}

}  // namespace kymo::viewer
