#include "client/symbols/native/debug_downloads.hpp"

#include <dlfcn.h>
#include <elfutils/debuginfod.h>
#include <unistd.h>

#include <csignal>
#include <cstring>
#include <filesystem>

#include "client/symbols/native/module.hpp"

namespace kymo::symbols {
namespace {

std::string setting(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

bool is_build_id(std::string_view id) {
  return id.size() > 2 && id.find_first_not_of("0123456789abcdef") == std::string_view::npos;
}

/// As debuginfod-client-config(7) has it.
std::string path_in_cache(const std::string& id) {
  std::string folder = setting(DEBUGINFOD_CACHE_PATH_ENV_VAR);
  if (const std::string old = setting("HOME") + "/.debuginfod_client_cache";
      folder.empty() && access(old.c_str(), F_OK) == 0)
    folder = old;
  if (const std::string caches = setting("XDG_CACHE_HOME"); folder.empty())
    folder = (caches.empty() ? setting("HOME") + "/.cache" : caches) + "/debuginfod_client";
  return folder + "/" + id + "/debuginfo";
}

}  // namespace

/// The library brings curl and TLS with it, which would slow down every start of Kymo if it were linked.
struct DebugDownloads::Library {
  void* handle = dlopen("libdebuginfod.so.1", RTLD_NOW);

  template <typename Function>
  Function* find(const char* name) const {
    return reinterpret_cast<Function*>(dlsym(handle, name));
  }

  decltype(debuginfod_begin)* begin = find<decltype(debuginfod_begin)>("debuginfod_begin");
  decltype(debuginfod_end)* end = find<decltype(debuginfod_end)>("debuginfod_end");
  decltype(debuginfod_find_debuginfo)* find_debuginfo =
      find<decltype(debuginfod_find_debuginfo)>("debuginfod_find_debuginfo");
  decltype(debuginfod_set_progressfn)* set_progressfn =
      find<decltype(debuginfod_set_progressfn)>("debuginfod_set_progressfn");
};

std::shared_ptr<DebugDownloads> DebugDownloads::create(std::function<void()> on_change) {
  return !setting(DEBUGINFOD_URLS_ENV_VAR).empty() ? std::make_shared<DebugDownloads>(std::move(on_change)) : nullptr;
}

std::string DebugDownloads::State::progress() const {
  return "fetching the debug file of " + module + (size > 0 ? ": " + std::to_string(100 * bytes / size) + " %" : "") +
         (waiting != 0 ? ", and " + std::to_string(waiting) + " more" : "");
}

std::string DebugDownloads::cached_file(const std::string& id) {
  if (setting(DEBUGINFOD_URLS_ENV_VAR).empty() || !is_build_id(id)) return {};
  const std::string path = path_in_cache(id);
  return id_of_file(path) == id ? path : "";
}

DebugDownloads::~DebugDownloads() {
  {
    const std::lock_guard lock(mutex_);
    is_closing_ = true;
  }
  has_work_.notify_one();
  if (thread_.joinable()) thread_.join();
}

void DebugDownloads::request(const std::string& module) {
  const std::lock_guard lock(mutex_);
  if (!is_build_id(id_of_module(module)) || !requested_.emplace(id_of_module(module)).second) return;
  queue_.push_back(module);
  if (!thread_.joinable()) thread_ = std::thread([this] { run(); });
  has_work_.notify_one();
}

DebugDownloads::State DebugDownloads::state() const {
  const std::lock_guard lock(mutex_);
  State state = state_;
  if (queue_.empty()) return state;
  state.module = name_of_module(queue_.front());
  state.waiting = queue_.size() - 1;
  return state;
}

std::string DebugDownloads::fetch(const Library& library, const std::string& id) {
  debuginfod_client* client = library.handle != nullptr ? library.begin() : nullptr;
  if (client == nullptr) return "libdebuginfod.so.1 is not installed";
  static thread_local DebugDownloads* own = nullptr;
  own = this;
  library.set_progressfn(client, [](debuginfod_client* /*client*/, long bytes, long size) {
    const std::lock_guard lock(own->mutex_);
    // Without a size, the first number only counts the calls.
    own->state_.bytes = size > 0 ? bytes : 0;
    own->state_.size = std::max(size, 0L);
    return own->is_closing_ ? 1 : 0;
  });
  char* found = nullptr;
  const int file = library.find_debuginfo(client, reinterpret_cast<const unsigned char*>(id.c_str()), 0, &found);
  library.end(client);
  // The library takes a download that was given up for a file that no server has, and would not ask again for a while.
  if (const std::lock_guard lock(mutex_); file < 0 && is_closing_) unlink(path_in_cache(id).c_str());
  if (file < 0) return file == -ENOENT ? "no server has it" : std::strerror(-file);
  close(file);
  const std::unique_ptr<char, void (*)(void*)> path(found, std::free);
  if (id_of_file(path.get()) == id) return {};
  // Or the cache would give the same file for ever.
  unlink(path.get());
  return "the server sent a file with another build id, or a damaged one";
}

void DebugDownloads::run() {
  sigset_t all;
  sigfillset(&all);
  pthread_sigmask(SIG_BLOCK, &all, nullptr);
  const Library library;
  for (;; on_change_()) {
    std::unique_lock lock(mutex_);
    has_work_.wait(lock, [&] { return is_closing_ || !queue_.empty(); });
    if (is_closing_) return;
    const std::string module = queue_.front();
    lock.unlock();
    on_change_();
    const std::string failure = fetch(library, std::string(id_of_module(module)));
    lock.lock();
    queue_.pop_front();
    state_.bytes = state_.size = 0;
    state_.fetched += failure.empty() ? 1 : 0;
    if (!failure.empty())
      state_.failures.push_back("debuginfod gave no debug file for " + std::string(name_of_module(module)) + ": " +
                                failure);
  }
}

}  // namespace kymo::symbols
