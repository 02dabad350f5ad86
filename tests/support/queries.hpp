// Queries a capture through the command line, and parses the JSON output. A command that fails throws.
#pragma once

#include <map>

#include "client/capture/storage/open.hpp"
#include "tests/support/child.hpp"
#include "tests/support/namespaces.hpp"

namespace kymo::test {

struct Scheduled {
  int64_t switches = 0;
  int64_t preemptions = 0;
  int64_t migrations = 0;
  Nanos running = 0;
  Nanos preempted = 0;
  Nanos blocked = 0;
  std::map<int, Nanos> cores;
};

struct Info {
  Nanos duration = 0;
  bool complete = false;
  int64_t zones = 0;
  int64_t unfinished_zones = 0;
  int64_t instants = 0;
  int64_t counter_points = 0;
  int64_t events = 0;
  int64_t lost_events = 0;
  size_t processes = 0;
  std::string warnings;                    // one per line
  std::map<std::string, int64_t> threads;  // the number of zones, by the thread's name
  int64_t samples = 0;
  std::string scheduling;
  std::map<std::string, Scheduled> scheduled;  // by the thread's name
};
Info info(const std::string& path, const Words& options = {});

struct Row {
  int64_t count = 0;
  int64_t unfinished = 0;
  Nanos inclusive = 0;
  Nanos self = 0;
  // Both are -1 if they are unknown.
  Nanos min = 0;
  Nanos max = 0;
};
std::map<std::string, Row> stats(const std::string& path, const Words& options = {});

/// The values are inclusive, except for `self_samples`.
struct SampleRow {
  int64_t self_samples = 0;
  int64_t samples = 0;
  int64_t weight = 0;
};
std::map<std::string, SampleRow> samples(const std::string& path, const Words& options = {});

/// The part of a command's output that a JSON pointer names, with its keys in order and no spaces.
std::string json_at(const std::string& pointer, const Words& arguments);
/// The rows of a query, as CSV without its headings.
std::string sql_rows(const std::string& path, const std::string& query);

/// A row's numbers, by their JSON pointer within the row, without its first slash. A null is left out.
using Numbers = std::map<std::string, double>;

/// The least length in nanoseconds that Kymo may measure for a sleep, since the sleep's clock may run ahead of Kymo's.
inline double nap_of(double milliseconds) {
  return 0.99 * milliseconds * kMillisecond;
}

struct Recording {
  std::string path;
  Words options;  // for every query

  /// The command's first word, then the path, the rest and the options.
  [[nodiscard]] Words command(Words words) const;
  /// The command's rows by name. A command that fails throws.
  [[nodiscard]] std::map<std::string, Numbers> rows(const Words& words, const std::string& list = "/rows") const;
  /// One key of each row, in order, and each with a space after it.
  [[nodiscard]] std::string column(const Words& words, const std::string& key) const;
  [[nodiscard]] std::string json(const Words& words, const std::string& pointer) const {
    return json_at(pointer, command(words));
  }
};

struct Listing {
  std::string address;
  std::string token;
};
/// The programs that `kymo list` shows, by pid.
std::map<int, Listing> list();

std::shared_ptr<Capture> must_open(const std::string& path, size_t cache_bytes = kDefaultCacheBytes);

/// The capture's one series of that kind and name.
const Series& series_named(const Capture& capture, SeriesKind kind, const std::string& name = {});

inline bool contains(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

}  // namespace kymo::test
