#include "client/capture/model/annotations.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>

#include "common/base/buffer.hpp"
#include "common/format/chunk.hpp"

namespace kymo::capture {

std::vector<uint8_t> Annotations::chunk() const {
  Buffer bytes;
  put_chunk(bytes, ChunkKind::annotations, [&](Buffer& out) {
    for (const std::optional<Nanos>& marker : markers) {
      out.put_uint(marker ? 1 : 0);
      out.put_int(marker.value_or(0));
    }
    out.put_uint(bookmarks.size());
    for (const Bookmark& bookmark : bookmarks) {
      out.put_int(bookmark.time);
      out.put_text(bookmark.title);
      out.put_uint(bookmark.color);
    }
    out.put_uint(pins.size());
    for (const Pin& pin : pins) {
      out.put_int(pin.time);
      out.put_uint(pin.process);
      out.put_text(pin.counter);
    }
    out.put_text(views);
    out.put_text(inspectors);
    out.put_uint(inspector_starts.size());
    for (const InspectorStart& start : inspector_starts) {
      out.put_text(start.signature);
      out.put_uint(start.state);
      out.put_int(start.since);
      out.put_int(start.entered);
    }
    if (!queries.empty()) out.put_uint(queries.size());
    for (const std::string& query : queries) out.put_text(query);
  });
  return {bytes.written().begin(), bytes.written().end()};
}

std::optional<Annotations> Annotations::read(Bytes body) {
  constexpr uint32_t kMostAnnotations = 1U << 20U;
  ByteReader in(body);
  Annotations result;
  for (std::optional<Nanos>& marker : result.markers) {
    const bool is_set = in.get_uint() != 0;
    const Nanos time = in.get_time();
    if (is_set) marker = time;
  }
  for (size_t count = in.get_uint32(kMostAnnotations); count != 0 && in.ok(); --count) {
    result.bookmarks.push_back({in.get_time(), std::string(in.get_text()), in.get_uint32(0xffffff)});
  }
  for (size_t count = in.get_uint32(kMostAnnotations); count != 0 && in.ok(); --count) {
    result.pins.push_back({in.get_time(), in.get_uint32(), std::string(in.get_text())});
  }
  result.views = in.get_text();
  if (!in.done()) result.inspectors = in.get_text();
  for (size_t count = in.done() ? 0 : in.get_uint32(kMostAnnotations); count != 0 && in.ok(); --count)
    result.inspector_starts.push_back({std::string(in.get_text()), in.get_uint32(), in.get_time(), in.get_time()});
  for (size_t count = in.done() ? 0 : in.get_uint32(kMostAnnotations); count != 0 && in.ok(); --count)
    result.queries.emplace_back(in.get_text());
  const auto is_earlier = [](const Bookmark& left, const Bookmark& right) { return left.time < right.time; };
  if (!in.ok() || !std::is_sorted(result.bookmarks.begin(), result.bookmarks.end(), is_earlier)) return std::nullopt;
  return result;
}

Status append_annotations(const std::string& path, const FileStamp& stamp, const Annotations& annotations) {
  const int descriptor = open(path.c_str(), O_WRONLY | O_CLOEXEC | O_NONBLOCK);
  const int error = errno;
  if (descriptor < 0) return system_error("cannot write " + path, error);
  const File file(descriptor, path);
  if (file.stamp() != stamp) return Error{"cannot write " + path + ": something else has changed it"};
  Status status = file.write_at(stamp.size, annotations.chunk());
  if (status.ok()) status = file.sync();
  if (!status.ok() && ftruncate(descriptor, static_cast<off_t>(stamp.size)) != 0)
    return system_error("cannot restore " + path, errno);
  return status;
}

}  // namespace kymo::capture
