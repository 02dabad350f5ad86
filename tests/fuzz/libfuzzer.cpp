// The entry points that libFuzzer calls.
#include <algorithm>
#include <cstdlib>

#include "tests/fuzz/mutator.hpp"
#include "tests/support/folder.hpp"

using namespace kymo;

namespace {

size_t give(const fuzz::Input& input, uint8_t* to, size_t most) {
  const size_t size = std::min(input.size(), most);
  std::copy_n(input.begin(), size, to);
  return size;
}

}  // namespace

extern "C" {

size_t LLVMFuzzerMutate(uint8_t* data, size_t size, size_t most);

int LLVMFuzzerInitialize(int* /*count*/, char*** /*arguments*/) {
  const char* folder = std::getenv("KYMO_FUZZ_SEEDS");
  if (folder == nullptr) return 0;
  int number = 0;
  for (const fuzz::Input& seed : fuzz::seeds())
    test::write_file(std::string(folder) + "/seed-" + std::to_string(number++), as_text(seed));
  return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  fuzz::take({data, size});
  return 0;
}

size_t LLVMFuzzerCustomMutator(uint8_t* data, size_t size, size_t most, unsigned seed) {
  return give(fuzz::mutate({data, size}, seed, LLVMFuzzerMutate), data, most);
}

size_t LLVMFuzzerCustomCrossOver(const uint8_t* one, size_t one_size, const uint8_t* other, size_t other_size,
                                 uint8_t* to, size_t most, unsigned seed) {
  return give(fuzz::cross({one, one_size}, {other, other_size}, seed), to, most);
}
}
