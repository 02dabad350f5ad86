// For ThreadSanitizer: the executor's users give their results in order, and can be destroyed at any time. Prints how
// many of the pool's results were right, or nothing if the worker or the loader has failed.
#include <cstdio>
#include <memory>

#include "client/capture/executor/loader.hpp"
#include "client/capture/executor/ordered_work_pool.hpp"
#include "client/capture/executor/worker.hpp"

namespace {

bool is_worker_in_order() {
  int next = 0;
  kymo::capture::Worker worker(8);
  for (int job = 0; job < 4000; ++job) worker.post([&next, job] { next += next == job ? 1 : 0; });
  worker.wait();
  return next == 4000;
}

/// A key whose job has run, or was dropped, can be requested again.
void load_until_done() {
  std::atomic<int> loads = 0;
  kymo::capture::Loader loader([] {});
  for (uint64_t key = 0; key < 10'000; ++key) loader.request(key, [] { std::this_thread::yield(); });
  while (loads < 100) loader.request(0, [&] { ++loads; });
}

}  // namespace

int main() {
  if (!is_worker_in_order()) return 1;
  load_until_done();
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
