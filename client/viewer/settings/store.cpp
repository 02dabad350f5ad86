#include "client/viewer/settings/store.hpp"

#include <cstring>
#include <filesystem>

namespace kymo::viewer {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kEnding = ".json";

Result<std::string> config_path(const std::string& name) {
  const std::string folder = user_folder("XDG_CONFIG_HOME", ".config");
  if (folder.empty()) return Error{"cannot make a folder for the settings: check HOME and XDG_CONFIG_HOME"};
  return folder + "/" + name;
}

Result<std::string> template_path(const std::string& name) {
  constexpr size_t kLongestName = 200;
  if (name.empty() || name.size() > kLongestName || name[0] == '.' || name.find('/') != std::string::npos)
    return Error{"a template's name has 1 to 200 bytes, no / and no . at its start"};
  return config_path("templates/" + name + std::string(kEnding));
}

Error set_aside(const std::string& path, const Error& cause) {
  std::error_code error;
  std::string aside = path + ".damaged";
  for (int number = 2; fs::exists(aside, error); ++number) aside = path + ".damaged-" + std::to_string(number);
  fs::rename(path, aside, error);
  return {path + " is damaged (" + cause.message + "), and " +
          (error ? "cannot be set aside: " + error.message()
                 : "has been set aside as " + fs::path(aside).filename().native())};
}

template <typename T>
Result<T> load(const std::string& path, Result<T> (*read)(std::string_view), bool is_own_file) {
  Result<std::string> contents = read_small_file(path);
  if (!contents.ok()) return contents.error();
  Result<T> value = read(*contents);
  if (value.ok()) return value;
  return is_own_file ? set_aside(path, value.error()) : Error{path + " is not a template: " + value.error().message};
}

bool path_exists(const std::string& path) {
  std::error_code error;
  return fs::exists(path, error);
}

/// Empty if there is no folder for it.
fs::path last_place_path(const std::string& capture) {
  const fs::path folder = state_file("places");
  return folder.empty() ? folder : folder / (capture + std::string(kEnding));
}

void forget_old_places(const fs::path& folder) {
  constexpr size_t kMostPlaces = 100;
  std::vector<std::pair<fs::file_time_type, fs::path>> files;
  std::error_code error;
  for (fs::directory_iterator walk(folder, error); walk != fs::directory_iterator(); walk.increment(error))
    files.emplace_back(walk->last_write_time(error), walk->path());
  std::sort(files.begin(), files.end(), std::greater());
  for (size_t index = kMostPlaces; index < files.size(); ++index) fs::remove(files[index].second, error);
}

}  // namespace

Result<Preferences> load_preferences() {
  Result<std::string> path = config_path("viewer.json");
  return path.ok() && path_exists(*path) ? load(*path, read_preferences, true) : Preferences();
}

Status save_preferences(const Preferences& before, const Preferences& after) {
  Result<std::string> path = config_path("viewer.json");
  if (!path.ok()) return path.error();
  Result<std::string> contents = path_exists(*path) ? read_small_file(*path) : std::string();
  if (!contents.ok()) return contents.error();
  // The file may have been edited since it was loaded.
  const Result<Preferences> present = contents->empty() ? Preferences() : read_preferences(*contents);
  Status outcome = present.ok() ? Status() : set_aside(*path, present.error());
  if (!outcome.ok() && path_exists(*path)) return outcome;
  const Status written = write_whole_file(*path, as_bytes(change_preferences(*contents, before, after)));
  return written.ok() ? outcome : written;
}

std::vector<std::string> template_names() {
  std::vector<std::string> names;
  Result<std::string> folder = config_path("templates");
  std::error_code error;
  for (fs::directory_iterator walk(folder.ok() ? *folder : "", error); walk != fs::directory_iterator();
       walk.increment(error)) {
    const std::string name = walk->path().filename();
    if (name.ends_with(kEnding) && name[0] != '.') names.push_back(name.substr(0, name.size() - kEnding.size()));
  }
  std::sort(names.begin(), names.end(), [](const std::string& left, const std::string& right) {
    return strverscmp(left.c_str(), right.c_str()) < 0;
  });
  return names;
}

Result<TrackChoices> load_template(const std::string& name) {
  Result<std::string> path = template_path(name);
  if (!path.ok()) return path.error();
  if (!path_exists(*path)) return Error{"there is no template named '" + name + "'"};
  return load(*path, read_template, true);
}

Result<TrackChoices> load_template_file(const std::string& path) {
  return load(path, read_template, false);
}

Status save_template(const std::string& name, const TrackChoices& tracks) {
  Result<std::string> path = template_path(name);
  if (!path.ok()) return path.error();
  std::error_code ignored;  // the write below reports any failure
  fs::create_directory(fs::path(*path).parent_path(), ignored);
  return write_whole_file(*path, as_bytes(template_text(tracks)));
}

Status remove_template(const std::string& name) {
  Result<std::string> path = template_path(name);
  if (!path.ok()) return path.error();
  return std::remove(path->c_str()) == 0 ? Status() : system_error("cannot remove " + *path, errno);
}

std::optional<SavedViews> load_last_place(const std::string& capture) {
  Result<std::string> contents = read_small_file(last_place_path(capture));
  if (!contents.ok()) return std::nullopt;
  Result<SavedViews> place = read_views(*contents);
  return place.ok() ? std::optional(std::move(*place)) : std::nullopt;
}

void save_last_place(const std::string& capture, const std::optional<SavedViews>& place) {
  const fs::path path = last_place_path(capture);
  std::error_code ignored;
  if (!place || path.empty()) return (void)fs::remove(path, ignored);
  fs::create_directory(path.parent_path(), ignored);
  if (write_whole_file(path, as_bytes(views_text(*place))).ok()) forget_old_places(path.parent_path());
}

}  // namespace kymo::viewer
