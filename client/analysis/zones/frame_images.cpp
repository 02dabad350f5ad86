#include "client/analysis/zones/frame_images.hpp"

#include "common/format/image.hpp"

namespace kymo::analysis {
namespace {

std::shared_ptr<const FrameImage> decoded(const std::optional<Point>& point) {
  const std::optional<CompressedImage> compressed = point ? CompressedImage::read(as_bytes(point->text)) : std::nullopt;
  if (!compressed) return nullptr;
  FrameImage image{compressed->width, compressed->height, std::vector<uint8_t>(compressed->decoded_size())};
  compressed->decode(image.rgba);
  return std::make_shared<const FrameImage>(std::move(image));
}

const Series* series_of_stream(const Snapshot& snapshot, SeriesKind kind, uint32_t stream) {
  const Series* most = nullptr;
  for (const auto& series : snapshot.series) {
    if (series->kind == kind && series->stream == stream &&
        (most == nullptr || series->total.count > most->total.count))
      most = series.get();
  }
  return most;
}

}  // namespace

std::shared_ptr<const FrameImage> image_of_frame(Reader& reader, const Snapshot& snapshot, const Series& frames,
                                                 const Frame& frame) {
  const Series* images = series_of_stream(snapshot, SeriesKind::images, frames.stream);
  if (images == nullptr) return nullptr;
  const std::optional<Point> first = point_after(reader, *images, frame.begin - 1);
  return first && first->time < frame.end.value_or(kEndOfTime) ? decoded(first) : nullptr;
}

std::shared_ptr<const FrameImage> image_at(Reader& reader, const Snapshot& snapshot, Nanos time) {
  for (const auto& images : snapshot.series) {
    if (images->kind != SeriesKind::images) continue;
    const Series* frames = series_of_stream(snapshot, SeriesKind::frames, images->stream);
    const std::optional<Frame> frame = frames != nullptr ? frame_at(reader, *frames, time) : std::nullopt;
    if (auto image =
            frame ? image_of_frame(reader, snapshot, *frames, *frame) : decoded(point_at(reader, *images, time)))
      return image;
  }
  return nullptr;
}

}  // namespace kymo::analysis
