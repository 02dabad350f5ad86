#include "server/hooks/marks.hpp"

#include <cerrno>

#include "common/plain.hpp"

namespace kymo::hooks {

bool Marks::add_region(const void* block) {
  constexpr size_t kBytes = kWordsInRegion * sizeof(Word);
  const int error = errno;
  auto* words = static_cast<Word*>(map_memory(kBytes));
  if (words != nullptr) {
    madvise(words, kBytes, MADV_WIPEONFORK);
    Word* none = nullptr;
    if (!regions_[region_of(block)].compare_exchange_strong(none, words)) munmap(words, kBytes);
  }
  errno = error;
  return words != nullptr;
}

}  // namespace kymo::hooks
