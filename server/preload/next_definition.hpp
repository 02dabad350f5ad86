// For a preloaded library that defines functions of the C library, and passes their calls on.
#pragma once

#include <dlfcn.h>

#include <atomic>

/// For the functions of the C library that the preloaded library interposes.
#define KYMO_HOOK extern "C" [[gnu::visibility("default")]]

namespace kymo::server {

/// The C library's function behind a hook. It must be looked up before vfork, after which dlsym is not safe.
template <typename Function>
class Next {
 public:
  constexpr explicit Next(const char* name) : name_(name) {}

  Function* find() {
    if (address_ == nullptr) address_ = dlsym(RTLD_NEXT, name_);
    return reinterpret_cast<Function*>(address_.load());
  }

 private:
  const char* name_;
  std::atomic<void*> address_ = nullptr;
};

}  // namespace kymo::server
