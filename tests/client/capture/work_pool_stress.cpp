// For ThreadSanitizer: a crew's results come in order, and it can be given up at any time. Prints how many were right.
#include <cstdio>
#include <memory>

#include "client/capture/storage/ordered_work_pool.hpp"

int main() {
  int right = 0;
  for (unsigned workers = 0; workers < 5; ++workers) {
    int next = 0;
    kymo::capture::OrderedWorkPool pool(workers);
    for (int task = 0; task < 4000; ++task) {
      const bool has_work = task % 5 != 0;
      const auto result = std::make_shared<int>(has_work ? -1 : task);
      const kymo::capture::OrderedWorkPool::Job work = [result, task] { *result = task; };
      pool.add(has_work ? work : kymo::capture::OrderedWorkPool::Job(),
               [&, result] { right += *result == next++ ? 1 : 0; });
      if (task % 100 == 99) pool.finish();
    }
    for (int task = 0; task < 10; ++task) pool.add([] { std::this_thread::yield(); }, [] {});
  }
  std::printf("%d\n", right);
}
