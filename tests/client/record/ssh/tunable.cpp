// kymo-tunable [FILE] runs until a viewer sets its parameter "status", and exits with that. It says that its zone is in
// that file.
#include <unistd.h>

#include <kymo/kymo.hpp>

int main(int count, char** arguments) {
  static kymo_site site = {0, 1, 0, 0, "tick", "main", count > 1 ? arguments[1] : "", ""};
  for (;; usleep(2000)) {
    kymo_begin_(&site, KYMO_BEGIN_KIND_);
    KYMO_END();
    if (const int64_t status = kymo_parameter("status", KYMO_PARAMETER_NUMBER, 0); status != 0)
      return static_cast<int>(status);
  }
}
