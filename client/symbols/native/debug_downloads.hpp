// Fetches debug files from the debuginfod servers that DEBUGINFOD_URLS names, on a thread of its own. libdebuginfod
// keeps them in a cache, which gdb and perf share.
#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <memory>
#include <mutex>
#include <set>
#include <string>
#include <thread>
#include <vector>

namespace kymo::symbols {

/// Any thread may use it.
class DebugDownloads {
 public:
  struct State {
    std::string module;  // the name of the one whose file is on its way; empty once all have been dealt with
    size_t waiting = 0;  // after that one
    int64_t bytes = 0;   // of that file so far
    int64_t size = 0;    // of that file, or 0 if it is not known
    size_t fetched = 0;  // files that are now in the cache
    std::vector<std::string> failures;

    /// "fetching the debug file of libssl.so.3: 40 %, and 2 more". Not yet safe to print.
    [[nodiscard]] std::string progress() const;
  };

  /// Null unless DEBUGINFOD_URLS is set. `on_change` is called on another thread, as each download starts and ends.
  static std::shared_ptr<DebugDownloads> create(std::function<void()> on_change);
  /// Where the cache has the debug file for a build id. Empty if it has none, or if DEBUGINFOD_URLS is not set.
  static std::string cached_file(const std::string& id);

  explicit DebugDownloads(std::function<void()> on_change) : on_change_(std::move(on_change)) {}
  /// Gives up on what has not arrived.
  ~DebugDownloads();
  DebugDownloads(const DebugDownloads&) = delete;
  DebugDownloads& operator=(const DebugDownloads&) = delete;

  /// Asks for a module's debug file, unless that has been done. `module` is its build id and path.
  void request(const std::string& module);
  [[nodiscard]] State state() const;

 private:
  struct Library;

  void run();
  /// Returns why the file is not to be had, or nothing.
  std::string fetch(const Library& library, const std::string& id);

  std::function<void()> on_change_;
  mutable std::mutex mutex_;
  std::condition_variable has_work_;
  std::set<std::string> requested_;  // build ids
  std::deque<std::string> queue_;    // modules; the first is on its way
  State state_;
  bool is_closing_ = false;
  std::thread thread_;
};

}  // namespace kymo::symbols
