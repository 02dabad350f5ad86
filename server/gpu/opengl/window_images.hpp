// Takes a small picture of a window before each swap, for --frame-images.
//
// The back buffer is blitted into a small renderbuffer, which is read into a pixel buffer. Later swaps poll a fence,
// and record the picture with the time of its own frame. Each call needs the context to be current, and puts back all
// state that it changes. None calls glGetError, which would take the program's error, so each must be valid by design.
#pragma once

#include <array>
#include <memory>

#include "server/gpu/frame_images.hpp"
#include "server/gpu/opengl/driver_info.hpp"

namespace kymo::gpu::opengl {

/// The arguments of glXSwapBuffers or eglSwapBuffers.
struct Swap {
  bool is_egl = false;
  void* display = nullptr;
  uintptr_t window = 0;
};

constexpr const char* kWindowIsNotCurrent = "the window that was swapped is not the one that the context reads from";

struct ImageFunctions;

/// The objects that it creates go with their context.
class WindowImages {
 public:
  WindowImages(Loader loader, bool is_egl);
  ~WindowImages();
  WindowImages(const WindowImages&) = delete;
  WindowImages& operator=(const WindowImages&) = delete;

  void take(const Swap& swap);
  /// Records the pictures that have arrived. It never waits.
  void collect();

 private:
  /// A framebuffer with one renderbuffer.
  struct Target {
    uint32_t framebuffer = 0;
    uint32_t renderbuffer = 0;
    uint32_t format = 0;
    PixelSize size;
    bool is_complete = false;
  };
  /// What one picture needs on its way.
  struct Slot {
    uint32_t buffer = 0;
    PixelSize size;
    void* fence = nullptr;
    int64_t time = 0;  // within the picture's frame
  };

  /// Leaves the window's picture in `small_`. Returns the reason if it cannot, and else null.
  const char* scale_down(PixelSize window);
  /// Binds the target for drawing. Returns false if the driver cannot draw to it.
  bool bind_target(Target& target, uint32_t format, PixelSize size);
  void read_back(Slot& slot);

  std::unique_ptr<const ImageFunctions> gl_;  // null if the context is too old
  uintptr_t window_ = 0;                      // the last that had pictures
  Target resolved_;                           // only for a multisampled window
  Target small_;
  std::array<Slot, kImagesInFlight> slots_;
  size_t taken_ = 0;
  size_t collected_ = 0;
};

}  // namespace kymo::gpu::opengl
