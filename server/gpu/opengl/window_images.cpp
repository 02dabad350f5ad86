#include "server/gpu/opengl/window_images.hpp"

#include <algorithm>
#include <optional>

#include "server/gpu/call_zones.hpp"
#include "server/gpu/opengl/image_functions.hpp"

namespace kymo::gpu::opengl {
namespace {

constexpr const char* kNoBuffers = "the OpenGL driver refused the buffers for them";

/// Null if the context lacks blits, pixel buffers or fences.
std::unique_ptr<ImageFunctions> load_image_functions(Loader loader, bool is_egl) {
  auto functions = std::make_unique<ImageFunctions>();
  const std::string_view version_text = text_of(loader, gl::kVersion);
  const int version = version_in(version_text);
  const std::string extensions = extensions_of(loader, version);
  const auto has = [&](const std::string& name) { return extensions.find(" " + name + " ") != std::string::npos; };
  functions->is_embedded = version_text.starts_with("OpenGL ES");
  if (version < 30 || (!functions->is_embedded && version < 32 && !has("GL_ARB_sync"))) return nullptr;
  functions->has_pack_invert = has("GL_MESA_pack_invert");

  bool has_all = true;
  const auto require = [&](auto*& function, const std::string& name) {
    load(function, loader, name);
    has_all &= function != nullptr;
  };
#define KYMO_LOAD(result, name, parameters) require(functions->name, "gl" #name);
  KYMO_IMAGE_FUNCTIONS(KYMO_LOAD)
#undef KYMO_LOAD
  if (functions->is_embedded ? has("GL_OES_viewport_array") : version >= 41 || has("GL_ARB_viewport_array")) {
    require(functions->Enablei, functions->is_embedded ? "glEnableiOES" : "glEnablei");
    require(functions->Disablei, functions->is_embedded ? "glDisableiOES" : "glDisablei");
  }
  if (is_egl) {
    require(functions->eglGetCurrentSurface, "eglGetCurrentSurface");
    require(functions->eglQuerySurface, "eglQuerySurface");
  } else {
    require(functions->glXGetCurrentReadDrawable, "glXGetCurrentReadDrawable");
    require(functions->glXQueryDrawable, "glXQueryDrawable");
  }
  return has_all ? std::move(functions) : nullptr;
}

/// None unless the context reads from the window that is swapped.
std::optional<PixelSize> size_of_window(const ImageFunctions& api, const Swap& swap) {
  PixelSize size;
  if (swap.window == 0) return std::nullopt;
  if (swap.is_egl) {
    if (api.eglGetCurrentSurface == nullptr || api.eglGetCurrentSurface(gl::kEglRead) != swap.window)
      return std::nullopt;
    api.eglQuerySurface(swap.display, swap.window, gl::kEglWidth, &size.width);
    api.eglQuerySurface(swap.display, swap.window, gl::kEglHeight, &size.height);
  } else {
    if (api.glXGetCurrentReadDrawable == nullptr || api.glXGetCurrentReadDrawable() != swap.window) return std::nullopt;
    api.glXQueryDrawable(swap.display, swap.window, gl::kGlxWidth, &size.width);
    api.glXQueryDrawable(swap.display, swap.window, gl::kGlxHeight, &size.height);
  }
  return size;
}

/// For its lifetime, the state that bears on a blit or a read-back has its default, and bindings may be changed.
class NeutralState {
 public:
  explicit NeutralState(const ImageFunctions& api) : api_(api) {
    for (size_t index = 0; index < switch_count(); ++index) {
      was_enabled_[index] = api.IsEnabled(kSwitches[index]) != 0;
      if (was_enabled_[index]) set_switch(kSwitches[index], false);
    }
    for (size_t index = 0; index < packing_count(); ++index) {
      packing_[index] = static_cast<int32_t>(api.integer(kPacking[index]));
      api.PixelStorei(kPacking[index], kPacking[index] == gl::kPackAlignment ? 4 : 0);
    }
  }
  ~NeutralState() {
    for (size_t index = 0; index < switch_count(); ++index) {
      if (was_enabled_[index]) set_switch(kSwitches[index], true);
    }
    for (size_t index = 0; index < packing_count(); ++index) api_.PixelStorei(kPacking[index], packing_[index]);
    api_.BindFramebuffer(gl::kReadFramebuffer, read_framebuffer_);
    api_.BindFramebuffer(gl::kDrawFramebuffer, draw_framebuffer_);
    api_.BindRenderbuffer(gl::kRenderbuffer, renderbuffer_);
    api_.BindBuffer(gl::kPixelPackBuffer, pack_buffer_);
  }
  NeutralState(const NeutralState&) = delete;
  NeutralState& operator=(const NeutralState&) = delete;

 private:
  // Not every context has the last entry of these two lists.
  static constexpr std::array kSwitches{gl::kScissorTest, gl::kRasterizerDiscard, gl::kFramebufferSrgb};
  static constexpr std::array kPacking{gl::kPackAlignment, gl::kPackRowLength, gl::kPackSkipRows, gl::kPackSkipPixels,
                                       gl::kPackInvertMesa};

  [[nodiscard]] size_t switch_count() const { return kSwitches.size() - (api_.is_embedded ? 1 : 0); }
  [[nodiscard]] size_t packing_count() const { return kPacking.size() - (api_.has_pack_invert ? 0 : 1); }

  /// A blit obeys the first viewport's scissor test, but glEnable would set those of all viewports.
  void set_switch(uint32_t name, bool is_on) const {
    if (name == gl::kScissorTest && api_.Enablei != nullptr) return (is_on ? api_.Enablei : api_.Disablei)(name, 0);
    (is_on ? api_.Enable : api_.Disable)(name);
  }

  const ImageFunctions& api_;
  const uint32_t read_framebuffer_ = api_.integer(gl::kReadFramebufferBinding);
  const uint32_t draw_framebuffer_ = api_.integer(gl::kDrawFramebufferBinding);
  const uint32_t renderbuffer_ = api_.integer(gl::kRenderbufferBinding);
  const uint32_t pack_buffer_ = api_.integer(gl::kPixelPackBufferBinding);
  std::array<bool, kSwitches.size()> was_enabled_{};
  std::array<int32_t, kPacking.size()> packing_{};
};

/// The colour buffer of the window that a swap shows.
struct ShownBuffer {
  uint32_t name = 0;
  bool is_srgb = false;
  bool is_multisampled = false;
  uint32_t format = 0;  // 0 if no renderbuffer is known to have the same
};

/// The window must be bound for reading and drawing. None unless it has fixed-point colours.
std::optional<ShownBuffer> describe_shown_buffer(const ImageFunctions& api) {
  if (api.CheckFramebufferStatus(gl::kReadFramebuffer) != gl::kFramebufferComplete) return std::nullopt;
  ShownBuffer buffer;
  buffer.name = api.is_embedded ? gl::kBack : api.integer(gl::kDoubleBuffer) != 0 ? gl::kBackLeft : gl::kFrontLeft;
  const auto parameter = [&](uint32_t name) {
    int32_t value = 0;
    api.GetFramebufferAttachmentParameteriv(gl::kReadFramebuffer, buffer.name, name, &value);
    return static_cast<uint32_t>(value);
  };
  if (parameter(gl::kObjectType) == gl::kNone || parameter(gl::kComponentType) != gl::kUnsignedNormalized)
    return std::nullopt;
  buffer.is_srgb = parameter(gl::kColorEncoding) == gl::kSrgb;
  buffer.is_multisampled = api.integer(gl::kSampleBuffers) != 0;
  if (!buffer.is_multisampled) return buffer;

  using Bits = std::array<uint32_t, 3>;
  const Bits bits{parameter(gl::kRedSize), parameter(gl::kGreenSize), parameter(gl::kAlphaSize)};
  if (bits == Bits{8, 8, 8}) buffer.format = buffer.is_srgb ? gl::kSrgb8Alpha8 : gl::kRgba8;
  if (bits == Bits{8, 8, 0}) buffer.format = !buffer.is_srgb ? gl::kRgb8 : api.is_embedded ? 0 : gl::kSrgb8;
  if (bits == Bits{10, 10, 2}) buffer.format = gl::kRgb10A2;
  if (bits == Bits{10, 10, 0} && !api.is_embedded) buffer.format = gl::kRgb10;
  if (bits == Bits{5, 6, 0} && api.is_embedded) buffer.format = gl::kRgb565;
  return buffer;
}

void blit_whole(const ImageFunctions& api, PixelSize from, PixelSize to) {
  api.BlitFramebuffer(0, 0, static_cast<int32_t>(from.width), static_cast<int32_t>(from.height), 0, 0,
                      static_cast<int32_t>(to.width), static_cast<int32_t>(to.height), gl::kColorBufferBit,
                      from == to ? gl::kNearest : gl::kLinear);
}

}  // namespace

WindowImages::WindowImages(Loader loader, bool is_egl) : gl_(load_image_functions(loader, is_egl)) {}

WindowImages::~WindowImages() {
  release_frame_images(window_);
}

bool WindowImages::bind_target(Target& target, uint32_t format, PixelSize size) {
  if (target.framebuffer == 0) {
    gl_->GenFramebuffers(1, &target.framebuffer);
    gl_->GenRenderbuffers(1, &target.renderbuffer);
  }
  gl_->BindFramebuffer(gl::kDrawFramebuffer, target.framebuffer);
  if (target.format == format && target.size == size) return target.is_complete;
  if (std::max(size.width, size.height) > gl_->integer(gl::kMaxRenderbufferSize)) return false;
  gl_->BindRenderbuffer(gl::kRenderbuffer, target.renderbuffer);
  gl_->RenderbufferStorage(gl::kRenderbuffer, format, static_cast<int32_t>(size.width),
                           static_cast<int32_t>(size.height));
  gl_->FramebufferRenderbuffer(gl::kDrawFramebuffer, gl::kColorAttachment0, gl::kRenderbuffer, target.renderbuffer);
  target.format = format;
  target.size = size;
  return target.is_complete = gl_->CheckFramebufferStatus(gl::kDrawFramebuffer) == gl::kFramebufferComplete;
}

const char* WindowImages::scale_down(PixelSize window) {
  gl_->BindFramebuffer(gl::kReadFramebuffer, 0);
  gl_->BindFramebuffer(gl::kDrawFramebuffer, 0);
  const std::optional<ShownBuffer> shown = describe_shown_buffer(*gl_);
  if (!shown) return "the window has no buffer of fixed-point colours";
  // Samples can only be resolved at the same size, and into the same format.
  if (shown->is_multisampled && shown->format == 0) return "the window is multisampled, in an unusual format";
  // OpenGL ES always decodes an sRGB source, so the destination must encode again.
  if (!bind_target(small_, shown->is_srgb ? gl::kSrgb8Alpha8 : gl::kRgba8, scaled_image_size(window)) ||
      (shown->is_multisampled && !bind_target(resolved_, shown->format, window)))
    return kNoBuffers;

  const uint32_t programs = gl_->integer(gl::kReadBuffer);
  const bool reads_another = programs != shown->name && programs != gl::kBack;
  if (reads_another) gl_->ReadBuffer(shown->name);
  blit_whole(*gl_, window, shown->is_multisampled ? window : small_.size);
  if (reads_another) gl_->ReadBuffer(programs);
  if (shown->is_multisampled) {
    gl_->BindFramebuffer(gl::kReadFramebuffer, resolved_.framebuffer);
    gl_->BindFramebuffer(gl::kDrawFramebuffer, small_.framebuffer);
    blit_whole(*gl_, window, small_.size);
  }
  return nullptr;
}

void WindowImages::read_back(Slot& slot) {
  if (slot.buffer == 0) gl_->GenBuffers(1, &slot.buffer);
  gl_->BindBuffer(gl::kPixelPackBuffer, slot.buffer);
  if (slot.size != small_.size)
    gl_->BufferData(gl::kPixelPackBuffer, static_cast<ptrdiff_t>(small_.size.rgba_bytes()), nullptr, gl::kStreamRead);
  slot.size = small_.size;
  gl_->BindFramebuffer(gl::kReadFramebuffer, small_.framebuffer);
  gl_->ReadPixels(0, 0, static_cast<int32_t>(slot.size.width), static_cast<int32_t>(slot.size.height), gl::kRgba,
                  gl::kUnsignedByte, nullptr);
  slot.fence = gl_->FenceSync(gl::kSyncCommandsComplete, 0);
}

void WindowImages::take(const Swap& swap) {
  if (gl_ == nullptr) return report_missing_image("the context is older than OpenGL 3.2 or OpenGL ES 3.0");
  if (taken_ - collected_ == slots_.size()) collect();
  if (taken_ - collected_ == slots_.size()) return report_missing_image(kGpuIsBehind);

  const CallZone zone(image_copy_site(), CallKind::waits_to_present);
  Slot& slot = slots_[taken_ % slots_.size()];
  slot.time = kymo_now();
  const std::optional<PixelSize> window = size_of_window(*gl_, swap);
  if (!window) return report_missing_image(kWindowIsNotCurrent);
  if (window->rgba_bytes() == 0) return report_missing_image("the window has no size");
  if (!claim_frame_images(swap.window)) return;
  window_ = swap.window;
  const NeutralState neutral(*gl_);
  if (const char* obstacle = scale_down(*window)) return report_missing_image(obstacle);
  read_back(slot);
  if (slot.fence == nullptr) return report_missing_image(kNoBuffers);
  ++taken_;
  note_image_taken();
}

void WindowImages::collect() {
  for (; collected_ != taken_; ++collected_) {
    const Slot& slot = slots_[collected_ % slots_.size()];
    const uint32_t status = gl_->ClientWaitSync(slot.fence, gl::kSyncFlushBit, 0);
    if (status == gl::kTimeoutExpired) return;
    note_image_collected();
    const CallZone zone(image_store_site());
    gl_->DeleteSync(slot.fence);
    const uint32_t programs = gl_->integer(gl::kPixelPackBufferBinding);
    gl_->BindBuffer(gl::kPixelPackBuffer, slot.buffer);
    const auto bytes = static_cast<ptrdiff_t>(slot.size.rgba_bytes());
    if (const void* pixels = status != gl::kWaitFailed
                                 ? gl_->MapBufferRange(gl::kPixelPackBuffer, 0, bytes, gl::kMapReadBit)
                                 : nullptr) {
      kymo_frame_image(pixels, slot.size.width, slot.size.height, 1, slot.time);
      gl_->UnmapBuffer(gl::kPixelPackBuffer);
    } else {
      report_missing_image(kNoBuffers);
    }
    gl_->BindBuffer(gl::kPixelPackBuffer, programs);
  }
}

}  // namespace kymo::gpu::opengl
