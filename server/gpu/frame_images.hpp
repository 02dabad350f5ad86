// What the Vulkan layer and the OpenGL hooks share for --frame-images: the switch, the size of a picture, the choice of
// the window, and the messages about pictures that cannot be taken.
#pragma once

#include <kymo/kymo.h>

#include <cstddef>
#include <cstdint>

namespace kymo::gpu {

/// How many pictures may be on their way from the GPU. While all are, a frame gets no picture.
constexpr size_t kImagesInFlight = 6;

struct PixelSize {
  uint32_t width = 0;
  uint32_t height = 0;

  [[nodiscard]] size_t rgba_bytes() const { return size_t{4} * width * height; }
  bool operator==(const PixelSize&) const = default;
};

/// Whether the launcher has asked for pictures.
bool wants_frame_images();

/// The size to which the GPU scales a window's picture down. It keeps the aspect ratio, and never enlarges.
PixelSize scaled_image_size(PixelSize window);

/// A process has one series of pictures, so only one window gets them: the first to present, until it is released or
/// has presented nothing for a second. Returns whether that is `window`.
bool claim_frame_images(uintptr_t window);
void release_frame_images(uintptr_t window);

/// Records a message with the reason why a frame has no picture, once for each reason in a process.
void report_missing_image(const char* reason);
constexpr const char* kSeveralWindows = "the program draws to several windows, and only one of them gets pictures";
constexpr const char* kGpuIsBehind = "the GPU was too many frames behind, and Kymo does not wait for it";

/// These count the pictures that are on their way from the GPU, so that those which never arrive are reported at exit.
/// They cannot be fetched then: the driver's exit handlers have run, and another thread may still be drawing.
void note_image_taken();
void note_image_collected();

// The sites of the zones that show what the pictures cost the presenting thread. The copy counts as a wait to
// present, since a software driver finishes the frame there, which it would otherwise do in the present.
kymo_site& image_copy_site();
kymo_site& image_store_site();

}  // namespace kymo::gpu
