#include "common/base/check.hpp"

#include <cstdio>
#include <cstdlib>

namespace kymo {

void fail_check(const char* condition, const char* file, int line) {
  std::fprintf(stderr, "kymo: this is a bug in Kymo: %s is false at %s:%d\n", condition, file, line);
  std::abort();
}

}  // namespace kymo
