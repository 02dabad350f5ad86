#include "client/record/ssh/stdio_forwarder.hpp"

#include <unistd.h>

#include <algorithm>
#include <climits>

namespace kymo::record {
namespace {

bool is_ready_for(const File& file, short events) {
  pollfd entry{file.descriptor(), events, 0};
  return poll(&entry, 1, 0) > 0;
}

/// Reading the terminal from the background would stop this process.
bool is_terminal_of_others(const File& file) {
  const pid_t foreground = tcgetpgrp(file.descriptor());
  return foreground > 0 && foreground != getpgrp();
}

}  // namespace

bool StdioForwarder::take(RelayMessage message, ByteReader& in) {
  const uint32_t channel = in.get_uint32();
  if (message == RelayMessage::data) {
    const auto entry = sinks_.find(channel);
    if (entry == sinks_.end() || entry->second.unwritten.size() + in.rest().size() > kWindowBytes) return false;
    Sink& sink = entry->second;
    sink.has_ended |= in.done();
    if (sink.file.is_open()) sink.unwritten += as_text(in.rest());
    return in.ok();
  }
  const auto entry = sources_.find(channel);
  if (entry == sources_.end()) return false;
  Source& source = entry->second;
  if (message == RelayMessage::refused) source = {.credit = source.credit, .has_ended = true};
  if (message == RelayMessage::taken)
    source.credit += in.get_uint32(static_cast<uint32_t>(kWindowBytes - source.credit));
  return in.ok();
}

void StdioForwarder::read_from(uint32_t channel, Source& source) {
  std::array<uint8_t, size_t{64} << 10U> bytes;
  if (source.has_ended || source.credit == 0 || is_terminal_of_others(source.file)) return;
  if (source.file.is_open() && !is_ready_for(source.file, POLLIN)) {
    source.until_mark = 0;
    return;
  }
  const ssize_t count = read(source.file.descriptor(), bytes.data(), std::min(bytes.size(), source.credit));
  if (count < 0 && (errno == EAGAIN || errno == EINTR)) return;
  const auto size = static_cast<size_t>(std::max<ssize_t>(count, 0));
  link_.send(RelayMessage::data, [&](Buffer& body) {
    body.put_uint(channel);
    body.put_bytes({bytes.data(), size});
  });
  source.credit -= size;
  source.until_mark -= std::min(source.until_mark, size);
  if (size == 0) source = {.credit = source.credit, .has_ended = true};
}

void StdioForwarder::write_to(uint32_t channel, Sink& sink) {
  size_t written = 0;
  // A file that is ready takes PIPE_BUF bytes without blocking.
  while (written < sink.unwritten.size() && is_ready_for(sink.file, POLLOUT)) {
    const ssize_t count = write(sink.file.descriptor(), sink.unwritten.data() + written,
                                std::min<size_t>(sink.unwritten.size() - written, PIPE_BUF));
    if (count < 0 && (errno == EAGAIN || errno == EINTR)) break;
    if (count <= 0) {
      sink = {};
      return link_.send(RelayMessage::refused, [&](Buffer& body) { body.put_uint(channel); });
    }
    written += static_cast<size_t>(count);
  }
  sink.unwritten.erase(0, written);
  sink.until_mark -= std::min(sink.until_mark, written);
  if (sink.has_ended && sink.unwritten.empty()) sink.file = {};
  if (written == 0) return;
  link_.send(RelayMessage::taken, [&](Buffer& body) {
    body.put_uint(channel);
    body.put_uint(written);
  });
}

void StdioForwarder::pump() {
  for (auto& [channel, source] : sources_) read_from(channel, source);
  for (auto& [channel, sink] : sinks_) write_to(channel, sink);
}

void StdioForwarder::watch(PollSet& set) const {
  for (const auto& [channel, source] : sources_) {
    if (source.credit != 0 && !is_terminal_of_others(source.file)) set.add(source.file, POLLIN);
  }
  for (const auto& [channel, sink] : sinks_) {
    if (!sink.unwritten.empty()) set.add(sink.file, POLLOUT);
  }
}

void StdioForwarder::mark() {
  constexpr size_t kLargestPipe = size_t{1} << 20U;
  for (auto& [channel, source] : sources_)
    source.until_mark = channel == STDIN_FILENO || source.has_ended ? 0 : kLargestPipe;
  for (auto& [channel, sink] : sinks_) sink.until_mark = channel == STDIN_FILENO ? 0 : sink.unwritten.size();
}

bool StdioForwarder::has_passed_mark() const {
  const auto has_passed = [](const auto& entry) { return entry.second.until_mark == 0; };
  return std::ranges::all_of(sources_, has_passed) && std::ranges::all_of(sinks_, has_passed);
}

}  // namespace kymo::record
