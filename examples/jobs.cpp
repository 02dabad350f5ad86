// A job system of C++20 coroutines. Each job is a kymo::Task, so its zones stay open while it is suspended, and follow
// it from one worker to the next. Usage: kymo-jobs [SCENES]
//
// The rule is: enter a task just before it is resumed, and leave it before another thread can resume it.
#include <atomic>
#include <coroutine>
#include <cstdio>
#include <cstdlib>
#include <kymo/locks.hpp>
#include <latch>
#include <map>
#include <string>
#include <thread>
#include <vector>

namespace {

using Clock = std::chrono::steady_clock;
using std::chrono::microseconds;

/// It starts when it is posted, and frees itself at its end.
struct Job {
  struct promise_type;
  using Handle = std::coroutine_handle<promise_type>;

  Handle handle;
};

/// Worker threads that resume each job once its time has come.
class Scheduler {
 public:
  explicit Scheduler(int workers) {
    for (int number = 1; number <= workers; ++number) threads_.emplace_back([this, number] { work(number); });
  }

  /// Returns once no job is left.
  ~Scheduler() {
    {
      const std::lock_guard lock(mutex_);
      stopping_ = true;
    }
    has_jobs_.notify_all();
    for (std::thread& thread : threads_) thread.join();
  }

  /// Without a time, the job is ready at once.
  void post(Job::Handle job, Clock::time_point time = {});

 private:
  void work(int number);

  kymo::Mutex mutex_{"run queue"};
  kymo::ConditionVariable has_jobs_{"has jobs"};
  std::multimap<Clock::time_point, Job::Handle> jobs_;
  bool stopping_ = false;
  std::vector<std::thread> threads_;
};

/// Suspends a job, and then hands it to `then`.
template <typename Then>
struct Suspend : std::suspend_always {
  explicit Suspend(Then next) : then(next) {}

  void await_suspend(Job::Handle job) const {
    kymo::Task::leave();
    // Another thread may resume the job, and so end this object, before the call returns.
    const Then own = then;
    own(job);
  }

  Then then;
};

struct Job::promise_type {
  /// A job's first two parameters are its scheduler and its name.
  promise_type(Scheduler& own, const char* name, const auto&... /*rest*/) : scheduler(own), task(name) {}

  Job get_return_object() { return {Handle::from_promise(*this)}; }
  static std::suspend_always initial_suspend() { return {}; }
  void return_void() {}
  static void unhandled_exception() { std::abort(); }

  struct End : std::suspend_always {
    static void await_suspend(Handle job) noexcept {
      const Handle parent = job.promise().parent;
      // While this task still runs, so that the arrow to its parent starts in it.
      if (parent && --parent.promise().children == 0) parent.promise().scheduler.post(parent);
      kymo::Task::leave();
      job.destroy();
    }
  };
  static End final_suspend() noexcept { return {}; }

  Scheduler& scheduler;
  kymo::Task task;
  Handle parent;
  std::atomic<size_t> children = 0;
};

void Scheduler::post(Job::Handle job, Clock::time_point time) {
  if (time == Clock::time_point()) job.promise().task.ready();
  const std::lock_guard lock(mutex_);
  jobs_.emplace(time, job);
  has_jobs_.notify_one();
}

void Scheduler::work(int number) {
  kymo_thread_name(("worker " + std::to_string(number)).c_str());
  std::unique_lock lock(mutex_);
  while (!stopping_ || !jobs_.empty()) {
    if (jobs_.empty()) {
      has_jobs_.wait(lock);
    } else if (const auto [time, job] = *jobs_.begin(); time > Clock::now()) {
      has_jobs_.wait_until(lock, time);
    } else {
      jobs_.erase(jobs_.begin());
      lock.unlock();
      job.promise().task.enter();
      job.resume();
      lock.lock();
    }
  }
}

auto sleep_for(microseconds length) {
  return Suspend([length](Job::Handle job) { job.promise().scheduler.post(job, Clock::now() + length); });
}

/// Lets the other ready jobs run first.
struct Yield : std::suspend_always {
  static void await_suspend(Job::Handle job) {
    job.promise().task.ready();  // while it runs, since it waits for nobody
    kymo::Task::leave();
    job.promise().scheduler.post(job);
  }
};

/// Starts the jobs, of which there must be some, and goes on when the last has ended.
auto all_of(const std::vector<Job>& jobs) {
  return Suspend([&jobs](Job::Handle job) {
    job.promise().children = jobs.size();
    Scheduler& scheduler = job.promise().scheduler;
    for (const Job& child : std::vector(jobs)) {
      child.handle.promise().parent = job;
      scheduler.post(child.handle);
    }
  });
}

void compute(microseconds length) {
  for (const Clock::time_point end = Clock::now() + length; Clock::now() < end;)
    std::atomic_signal_fence(std::memory_order_seq_cst);
}

Job load_asset(Scheduler& /*scheduler*/, const char* /*name*/, int size) {
  {
    KYMO_ZONE("read from disk");
    co_await sleep_for(microseconds(400 * size));
  }
  KYMO_ZONE("decode");
  for (int piece = 0; piece < size; ++piece) {
    {
      KYMO_ZONE("piece");
      compute(microseconds(300));
    }
    co_await Yield();
  }
}

Job load_scene(Scheduler& scheduler, const char* /*name*/, int number, std::latch* done) {
  {
    KYMO_ZONE("load assets");
    std::vector<Job> assets;
    for (int size = 1; size <= 4; ++size)
      assets.push_back(load_asset(scheduler, size % 2 == 0 ? "texture" : "mesh", size + number % 3));
    co_await all_of(assets);
  }
  KYMO_ZONE("link");
  compute(microseconds(800));
  done->count_down();
}

}  // namespace

int main(int count, char** arguments) {
  const int scenes = count > 1 ? std::max(std::atoi(arguments[1]), 0) : 50;
  kymo_thread_name("main");
  std::latch done(scenes);
  Scheduler scheduler(3);
  for (int number = 0; number < scenes; ++number) {
    scheduler.post(load_scene(scheduler, "scene", number, &done).handle);
    std::this_thread::sleep_for(std::chrono::milliseconds(5));
  }
  done.wait();
  std::printf("loaded %d scenes\n", scenes);
}
