#include "client/record/recovery/spool.hpp"

#include <dirent.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <ctime>
#include <tuple>

#include "client/capture/model/text.hpp"
#include "common/format/format.hpp"

namespace kymo::record {
namespace {

constexpr std::string_view kPrefix = "unsaved-";
constexpr std::string_view kSuffix = "-XXXXXX";

std::string text_of(time_t time) {
  tm parts{};
  char text[32] = {};
  std::strftime(text, sizeof text, "%Y-%m-%d %H:%M:%S", localtime_r(&time, &parts));
  return text;
}

}  // namespace

Result<Spool> Spool::create(std::string_view program) {
  const std::string folder = cache_folder();
  std::string path = folder + "/";
  path.append(kPrefix).append(program.substr(program.rfind('/') + 1, 100)).append(kSuffix);
  File file(folder.empty() ? -1 : mkostemp(path.data(), O_CLOEXEC), "the working file in " + folder);
  if (file.is_open()) {
    flock(file.descriptor(), LOCK_EX);
    return Spool(std::move(file), std::move(path));
  }
  Result<File> nameless = File::create_spool();
  if (!nameless.ok()) return nameless.error();
  return Spool(std::move(*nameless), {});
}

Result<Spool> Spool::recover(const std::string& path) {
  Result<File> file = File::open_for_reading(path);
  if (!file.ok()) return file.error();
  if (flock(file->descriptor(), LOCK_EX | LOCK_NB) != 0) return Error{"another viewer has recovered that capture"};
  return Spool(std::move(*file), path);
}

Spool::~Spool() {
  if (!path_.empty()) unlink(path_.c_str());
}

std::vector<AbandonedSpool> abandoned_spools() {
  std::vector<AbandonedSpool> spools;
  const std::string folder = cache_folder() + "/";
  DIR* listing = folder != "/" ? opendir(folder.c_str()) : nullptr;
  if (listing == nullptr) return spools;
  while (const dirent* entry = readdir(listing)) {
    std::string_view name = entry->d_name;
    if (!name.starts_with(kPrefix) || name.size() < kPrefix.size() + kSuffix.size()) continue;
    const std::string path = folder + entry->d_name;
    Result<File> file = File::open_for_reading(path);
    struct stat status {};
    // An empty file has only just been created, and is about to be locked.
    if (!file.ok() || fstat(file->descriptor(), &status) != 0 || status.st_size == 0 ||
        flock(file->descriptor(), LOCK_SH | LOCK_NB) != 0)
      continue;
    if (file->size() <= sizeof(Preamble)) {
      unlink(path.c_str());
      continue;
    }
    name = name.substr(kPrefix.size(), name.size() - kPrefix.size() - kSuffix.size());
    spools.push_back({path, printable(name), text_of(status.st_mtime), file->size()});
  }
  closedir(listing);
  std::sort(spools.begin(), spools.end(), [](const AbandonedSpool& left, const AbandonedSpool& right) {
    return std::tie(left.time, left.path) > std::tie(right.time, right.path);
  });
  return spools;
}

}  // namespace kymo::record
