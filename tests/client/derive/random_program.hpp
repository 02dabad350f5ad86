// A simulated program that uses every kind of event. It gives a stream, and plain lists of what really happened.
#pragma once

#include <random>

#include "client/analysis/range.hpp"
#include "tests/support/stream_builder.hpp"

namespace kymo::test {

/// A zone, a span, or the time that a state variable, a task or a lock spent in one state.
struct TrueInterval {
  std::vector<std::string> path;  // its name comes last
  Nanos begin = 0;
  Nanos end = kEndOfTime;
  int parent = -1;
  std::string task;
  uint32_t thread = 0;
};

struct TrueBlock {
  int zone = -1;
  int64_t bytes = 0;
  Nanos allocated = 0;
  Nanos freed = kEndOfTime;
};

struct TrueWait {
  int zone = -1;
  Nanos begin = 0;
  Nanos end = 0;
};

class RandomProgram {
 public:
  static constexpr uint32_t kThreads = 4;

  RandomProgram(uint64_t seed, size_t steps);

  StreamBuilder builder{kThreads};
  Nanos end = 0;  // intervals that were still open end here

  std::vector<TrueInterval> zones;   // a task is the outermost zone of its own stack
  std::vector<TrueInterval> states;  // of the variable "mode"
  std::vector<TrueInterval> spans;
  std::vector<TrueInterval>
      task_states;  // "running", "ready" or "waiting"; the parent is the task's innermost zone then
  std::vector<TrueInterval> lock_states;  // the lock's name, then "hold" or "wait"
  std::vector<TrueWait> waits;            // only those that have ended
  std::vector<TrueBlock> blocks;          // of the pool "heap"; the address is the index + 1
  std::vector<Nanos> pings;               // the times of the "ping" messages
  std::vector<Range> flows;               // named "flow"

 private:
  struct Task {
    std::string name;
    uint64_t id = 0;
    uint32_t entries = 0;
    std::vector<int> stack;
    size_t state = 0;
  };
  struct Worker {
    std::vector<int> stack;
    std::optional<Task> task;
    std::optional<size_t> lock;  // the lock that it holds or waits for
    size_t lock_state = 0;
  };

  uint64_t below(uint64_t bound) { return random_() % bound; }
  std::vector<int>& stack() { return worker_->task ? worker_->task->stack : worker_->stack; }
  int innermost() { return stack().empty() ? -1 : stack().back(); }
  /// For the kinds that belong to a zone.
  [[nodiscard]] EventKind own(EventKind kind) const;
  void put(EventKind kind, const std::string& name, uint64_t number, std::initializer_list<uint64_t> fields = {});
  size_t start(std::vector<TrueInterval>& intervals, std::vector<std::string> path, const std::string& task = {});

  void step();
  void use_zone();
  void use_state();
  void use_task();
  void set_task_state(Task& task, const char* state);
  void use_lock();
  void use_memory();
  void use_span();
  void use_flow();

  std::mt19937_64 random_;
  Nanos time_ = 1000;
  std::array<Worker, kThreads> workers_;
  uint32_t thread_ = 0;
  Worker* worker_ = nullptr;
  std::vector<Task> suspended_;
  uint64_t tasks_ = 0;
  std::array<bool, 3> is_held_{};
  std::vector<size_t> live_blocks_;
  std::vector<size_t> open_spans_;
  std::map<uint64_t, Nanos> open_flows_;
};

}  // namespace kymo::test
