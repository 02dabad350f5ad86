// Opens captures with a TrackDeriver, and with folders of symbols. track_deriver.hpp declares these functions.
#include <filesystem>

#include "client/derive/track_deriver.hpp"

namespace kymo::derive {

Status check_symbol_folders(const std::vector<std::string>& folders) {
  for (const std::string& folder : folders) {
    std::error_code error;
    const std::filesystem::directory_iterator listing(folder, error);
    if (error) return system_error("cannot look for symbols in " + folder, error.value());
  }
  return {};
}

Result<std::shared_ptr<Capture>> load_symbols(const File& file, const std::vector<std::string>& folders,
                                              const OnProgress& on_progress) {
  TrackDeriver deriver({folders});
  Result<std::shared_ptr<Capture>> capture = derive_again(file, deriver, on_progress);
  if (!capture.ok() || deriver.has_found_symbols()) return capture;
  const std::string& mismatch = deriver.first_mismatch();
  return Error{"nothing in " + folders.back() + " names any more of the code" +
               (mismatch.empty() ? "" : "; " + mismatch)};
}

Result<std::shared_ptr<Capture>> add_late_names(const File& file, const SymbolSearchPaths& search_paths,
                                                const OnProgress& on_progress) {
  TrackDeriver deriver({search_paths.folders, search_paths.root, search_paths.copies});
  return derive_again(file, deriver, on_progress);
}

Result<std::shared_ptr<Capture>> open_with_symbols(const File& file, const std::vector<std::string>& folders,
                                                   const OnProgress& on_progress) {
  TrackDeriver deriver({folders});
  return folders.empty() ? open_capture(file, on_progress, kDefaultCacheBytes, &deriver)
                         : derive_again(file, deriver, on_progress);
}

Result<std::shared_ptr<Capture>> open_with_symbols(const std::string& path, const std::vector<std::string>& folders,
                                                   const OnProgress& on_progress) {
  if (const Status status = check_symbol_folders(folders); !status.ok()) return status.error();
  Result<File> file = File::open_for_reading(path);
  return file.ok() ? open_with_symbols(*file, folders, on_progress) : file.error();
}

}  // namespace kymo::derive
