#include "client/symbols/native/module_copies.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

#include "client/symbols/native/module.hpp"
#include "client/symbols/native/regular_file.hpp"

namespace kymo::symbols {
namespace {

constexpr uint64_t kMostCopiedBytes = uint64_t{1} << 30U;

/// Returns a memfd with the file's bytes, which are added to `total`. Returns -1 on failure, and past the limit.
int copy_to_memory(const std::string& path, uint64_t& total) {
  const int source = open(RegularFile(path, kMostCopiedBytes - total).safe_path().c_str(), O_RDONLY | O_CLOEXEC);
  if (source < 0) return -1;
  struct stat status {};
  const int copy = fstat(source, &status) == 0 ? memfd_create("kymo-module", MFD_CLOEXEC) : -1;
  off_t done = 0;
  while (done < status.st_size && sendfile(copy, source, &done, status.st_size - done) > 0) {
  }
  close(source);
  if (copy >= 0 && done == status.st_size) {
    total = std::min(total + done, kMostCopiedBytes);
    return copy;
  }
  if (copy >= 0) close(copy);
  return -1;
}

}  // namespace

ModuleCopies::~ModuleCopies() {
  for (const auto& [id, descriptor] : descriptors_) close(descriptor);
}

void ModuleCopies::keep(uint32_t pid, std::string_view module) {
  const std::string id(id_of_module(module));
  const std::string path(path_of_module(module));
  const std::lock_guard lock(mutex_);
  if (id == "?" || settled_.contains(module)) return;
  bool is_reachable = descriptors_.contains(id) || id_of_file(path) == id;
  const std::string process = "/proc/" + std::to_string(pid);
  for (const std::string& inside : {(process + "/root").append(path), process + "/exe"}) {
    const int copy = !is_reachable && id_of_file(inside) == id ? copy_to_memory(inside, bytes_) : -1;
    if (copy >= 0) is_reachable = descriptors_.emplace(id, copy).second;
  }
  if (is_reachable) settled_.emplace(module);
}

std::string ModuleCopies::path_of(const std::string& id) const {
  const std::lock_guard lock(mutex_);
  const auto found = descriptors_.find(id);
  return found != descriptors_.end() ? "/proc/self/fd/" + std::to_string(found->second) : "";
}

}  // namespace kymo::symbols
