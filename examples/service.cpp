// kymo-service [REQUESTS] [PERCENT] answers invented requests, whose zones have attributes. PERCENT makes it so much
// slower. The searches of one tenant sometimes miss the cache.
#include <cstdlib>
#include <kymo/kymo.hpp>

namespace {

void compute(long steps) {
  volatile long sum = 0;
  for (long step = 0; step < steps; ++step) sum = sum * 3 % 1009 + step;
}

void answer(long id, long percent) {
  constexpr const char* kEndpoints[] = {"/user", "/search", "/order"};
  constexpr const char* kTenants[] = {"red", "green", "blue", "amber"};
  const long rows = 10 + id * 7 % 31 + (id % 3 == 1 ? 40 : 0);

  KYMO_ZONE("request");
  KYMO_ARG("endpoint", kEndpoints[id % 3]);
  KYMO_ARG("tenant", kTenants[id % 4]);
  KYMO_ARG("rows", rows);
  {
    KYMO_ZONE("parse");
    compute(20 * percent);
  }
  {
    KYMO_ZONE("query");
    compute(2 * rows * percent);
    if (id % 60 == 7) {
      KYMO_ZONE("cache miss");
      compute(1500 * percent);
    }
  }
  KYMO_ZONE("render");
  compute(40 * percent);
}

}  // namespace

int main(int count, char** arguments) {
  const long requests = count > 1 ? std::atol(arguments[1]) : 3000;
  const long percent = 100 + (count > 2 ? std::atol(arguments[2]) : 0);
  for (long id = 0; id < requests; ++id) answer(id, percent);
}
