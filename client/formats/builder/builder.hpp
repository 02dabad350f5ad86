// The Builder turns an importer's events into a capture of ordinary blocks. So every format gets the same checks and
// repairs, in bounded memory, and the rest of Kymo sees only captures.
#pragma once

#include <memory>
#include <span>

#include "client/capture/storage/open.hpp"
#include "client/namespaces.hpp"
#include "client/symbols/native/module.hpp"
#include "common/format/observation.hpp"

namespace kymo::formats {

/// Where in its input an importer is.
struct InputPosition {
  const char* unit = "line";  // or "event", "sample"
  uint64_t number = 0;        // from 1
};

/// Takes an importer's events in any order, sorts them on disk, pairs and nests them, repairs or leaves out what does
/// not fit, and says so in the capture. Its memory depends only on the number of names, threads and stacks.
///
/// No call fails. Past a limit, or when the disk is full, `status` becomes an error, and the importer should then stop.
class Builder {
 public:
  enum class Thread : uint32_t {};
  enum class Name : uint32_t { none };
  enum class Stack : uint32_t { empty };
  enum class Event : uint32_t {};

  static constexpr size_t kMostThreads = 200'000;
  static constexpr size_t kMostNames = 1'000'000;
  static constexpr size_t kMostNameBytes = size_t{256} << 20U;
  static constexpr size_t kMostStacks = 16'000'000;
  static constexpr size_t kMostEvents = 4096;
  static constexpr int64_t kMostWeight = int64_t{1} << 60;  // the sum of one event's weights
  static constexpr size_t kDeepestStack = 4096;             // a sample keeps its innermost frames

  /// A function of the profiled program. Functions that differ in any member get rows of their own, and those that
  /// share a name are shown with as much of the rest as tells them apart.
  struct Function {
    std::string_view name;
    std::string_view file;
    uint32_t line = 0;  // where the function starts, unless `is_line_of_sample`
    std::string_view module;
    std::string_view discriminator;  // whatever else tells two apart, such as a column or an address
    bool is_line_of_sample = false;  // then the line is no part of the function's identity
    bool keeps_bare_name = false;    // only the other functions of this name get additions to it
  };

  /// `title` names a process that has neither a name nor an id. Each of the four sorters may hold `sort_bytes`.
  explicit Builder(std::string title, size_t sort_bytes = size_t{32} << 20U);
  ~Builder();
  Builder(const Builder&) = delete;
  Builder& operator=(const Builder&) = delete;

  /// The importer's current position, which it keeps up to date for reports.
  InputPosition position;
  /// Where to look for modules, if the file has only addresses in them.
  SymbolSearchPaths search_paths;

  /// Counts one occurrence of something that was skipped or repaired. `what` is a constant clause in the singular, such
  /// as "a line without a weight was skipped". The capture gets it as a warning, with its count and first position.
  void report(std::string_view what);
  /// Like `report`, for an input that ends too early. The capture is then marked as incomplete.
  void report_cut(std::string_view what);
  /// Like `report`, but gives a note, for data that Kymo has no use for and nobody will miss.
  void remark(std::string_view what);

  /// Ids are compared as text. An id that is not a number also serves as the name; an empty id means there is none.
  Thread thread(std::string_view pid, std::string_view tid);
  void name_thread(Thread thread, std::string_view name);
  void name_process(Thread of, std::string_view name);
  /// The thread is really a GPU's queue, or a track of another device.
  void mark_as_device(Thread thread, bool is_gpu = true);
  /// Lower ranks come first; it is 0 unless given. Equal ones go by their ids.
  void rank_thread(Thread thread, int64_t rank);
  void rank_process(Thread of, int64_t rank);
  /// Sets the wall-clock time of the file's time 0, in nanoseconds since 1970.
  void set_origin(Nanos unix_time);
  /// How far rounding may have moved the file's times, which is 1 ns unless it is set. Zones that overlap by no more
  /// than that still nest.
  void set_time_tolerance(Nanos tolerance);

  // Zones and frames with the same text here are one row, wherever they are in the source.
  Name name(std::string_view name);
  Name name(std::string_view name, std::string_view file, uint32_t line, std::string_view module = {});
  Name name_in(std::string_view category, std::string_view name);
  Name counter_name(std::string_view name, std::string_view unit);
  Name function(const Function& function);
  /// `frame` on top of `callers`.
  Stack stack(Stack callers, Name frame);
  /// What samples are of, such as "cycles", and the unit of their weights: "ns", "bytes", or none.
  Event event(std::string_view name, std::string_view unit);

  // `details` are an attribute list: see attributes.hpp.

  /// An end of kEndOfTime makes it unfinished. Zones with the same times nest in the order of these calls.
  void zone(Thread thread, Name name, Nanos begin, Nanos end, std::string_view details = {});
  /// An end closes the thread's innermost begin. Where equal times leave that in doubt, names decide, and then the
  /// order of these calls.
  void begin(Thread thread, Name name, Nanos time, std::string_view details = {});
  void end(Thread thread, Name name, Nanos time, std::string_view details = {});
  /// As `end`, for a zone that was seen only so far. It stays unfinished if those around it are cut at that time too.
  void cut(Thread thread, Nanos time);
  /// The thread waited for a GPU, in the call `name`. An arrow leads to it from the work that ended the wait.
  void gpu_wait(Thread thread, Name name, Nanos begin, Nanos end);
  /// Makes the capture last at least until `time`.
  void reach(Nanos time);

  /// An end closes the latest span with its key and name; with Name::none, with its key alone. Here and for flows,
  /// a match in the same process goes before one in another.
  void begin_span(Thread of, uint64_t key, Name name, Nanos time, std::string_view details = {});
  void end_span(Thread of, uint64_t key, Name name, Nanos time, std::string_view details = {});
  void span(Thread of, Name name, Nanos begin, Nanos end, std::string_view details = {});

  /// An arrow leads from each step with that key to the next. With `binds_to_next`, it ends where the thread's next
  /// zone begins.
  void flow(Thread thread, uint64_t key, Name name, Phase phase, Nanos time, bool binds_to_next = false);
  /// For a format that does not say where a flow begins: a step that begins the flow unless it is open.
  void join_flow(Thread thread, uint64_t key, Name name, Nanos time);

  void instant(Thread thread, Nanos time, std::string_view text, std::string_view details = {});
  void bookmark(Nanos time, std::string_view title);
  // The following belong to the process of the thread `of`.
  void counter(Thread of, Name name, Nanos time, int64_t value);
  void counter(Thread of, Name name, Nanos time, double value);
  void frame(Thread of, Name name, Nanos time);
  void state(Thread of, Name variable, Nanos time, Name value);

  /// Adds a record that stands for `count` samples, which weigh `weight` together. The timeline shows it for `length`,
  /// or until the thread's next sample if that is sooner. A length of 0 means about the usual distance between that
  /// event's samples. The `details` go to its outermost frame.
  void sample(Thread thread, Event event, Stack stack, Nanos time, Nanos length, int64_t weight, uint32_t count = 1,
              std::string_view details = {});

  /// Adds what the system saw, such as a context switch or a stack of addresses. Kymo derives the same from these as
  /// from its own recordings. Those of one time keep their order, and one at kStartOfTime comes before all others.
  void observe(const Observation& observation);

  [[nodiscard]] const Status& status() const;
  /// Whether the builder has been given no event of any kind.
  [[nodiscard]] bool is_empty() const;

  /// Writes the capture into `file`, which must be empty.
  Result<std::shared_ptr<Capture>> finish(File file, const OnProgress& on_progress = {});

 private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

}  // namespace kymo::formats
