#include "client/ui/picture.hpp"

#include "client/capture/open.hpp"
#include "client/cli/console.hpp"

namespace kymo {

Result<std::unique_ptr<Picture>> Picture::create(int width, int height, const Theme& theme) {
  Result<std::unique_ptr<Offscreen>> target = Offscreen::create(width, height);
  if (!target.ok()) return target.error();
  Result<std::unique_ptr<Canvas>> canvas = Canvas::create(1);
  if (!canvas.ok()) return canvas.error();
  std::unique_ptr<Picture> picture(new Picture);
  picture->target_ = std::move(*target);
  picture->canvas_ = std::move(*canvas);
  picture->canvas_->set_theme(theme);
  const Area all{0, 0, static_cast<float>(width), static_cast<float>(height)};
  picture->areas_ = TimelineAreas(picture->canvas_->look(), all, {}, true);
  ImGui::GetIO().DisplaySize = all.size();
  return picture;
}

void Picture::prepare(Timeline& timeline) const {
  fit(timeline, areas_, canvas_->look());
  timeline.update();
}

void Picture::draw(Timeline& timeline) {
  timeline.update();
  Canvas::begin_frame();
  paint_timeline(*canvas_, timeline.scene(), areas_);
  canvas_->end_frame();
  Offscreen::finish();
}

Status render_picture(const RenderOptions& options) {
  Result<std::shared_ptr<Capture>> capture = open_capture(options.file);
  if (!capture.ok()) return capture.error();
  auto picture = Picture::create(options.width, options.height, options.light ? kLightTheme : kDarkTheme);
  if (!picture.ok()) return picture.error();

  Timeline timeline(**capture, nullptr, false);
  (*picture)->prepare(timeline);
  const Scene& scene = timeline.scene();
  if (options.from || options.to) {
    const Nanos zero = scene.snapshot->begin;
    if (zero + options.from.value_or(0) >= scene.snapshot->end) return Error{"--from is after the capture's end"};
    timeline.show({zero + options.from.value_or(0), options.to ? zero + *options.to : scene.snapshot->end}, 0);
  }
  (*picture)->draw(timeline);
  if (const int missing = scene.content_height - static_cast<int>((*picture)->areas().plot.height()); missing > 0) {
    complain("warning: the last tracks are cut off; all need a height of " + std::to_string(options.height + missing));
  }
  return write_png((*picture)->image(), options.output);
}

}  // namespace kymo
