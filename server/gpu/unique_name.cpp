#include "server/gpu/unique_name.hpp"

#include <mutex>
#include <set>

#include "server/gpu/lasting.hpp"

namespace kymo::gpu {
namespace {

struct TakenNames {
  std::mutex mutex;
  std::set<std::string> names;
};

}  // namespace

UniqueName::UniqueName(const std::string& base) : name_(base) {
  auto& taken = lasting<TakenNames>();
  const std::lock_guard lock(taken.mutex);
  for (int number = 2; !taken.names.insert(name_).second; ++number) name_ = base + " " + std::to_string(number);
}

UniqueName::~UniqueName() {
  auto& taken = lasting<TakenNames>();
  const std::lock_guard lock(taken.mutex);
  taken.names.erase(name_);
}

}  // namespace kymo::gpu
