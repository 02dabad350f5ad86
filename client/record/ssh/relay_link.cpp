#include "client/record/ssh/relay_link.hpp"

#include <fcntl.h>
#include <sys/eventfd.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>

namespace kymo::record {

void PollSet::wait(Nanos longest) {
  poll(entries_.data(), entries_.size(), static_cast<int>(longest / kMillisecond));
  entries_.clear();
}

LoopWakeup::LoopWakeup() : file_(eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK), "an event") {}

void LoopWakeup::wake() const {
  eventfd_write(file_.descriptor(), 1);
}

void LoopWakeup::clear() const {
  eventfd_t count = 0;
  eventfd_read(file_.descriptor(), &count);
}

RelayLink::RelayLink(Side side, File input, File output) : input_(std::move(input)), output_(std::move(output)) {
  for (const int each : {input_.descriptor(), output_.descriptor()})
    fcntl(each, F_SETFL, fcntl(each, F_GETFL) | O_NONBLOCK);
  if (side == Side::far) send_chunk(bytes_of(greeting_.emplace()));
}

void RelayLink::flush() {
  constexpr size_t kMostUnsent = 2 * kMaxStreamChunkBytes;
  if (greeting_ && unsent_.empty() && now() - beaten_at_ >= kSecond) {
    beaten_at_ = now();
    send(RelayMessage::heartbeat);
  }
  if (unsent_.empty()) return;
  ssize_t count = ::send(output_.descriptor(), unsent_.data(), unsent_.size(), MSG_NOSIGNAL);
  if (count < 0 && errno == ENOTSOCK) count = write(output_.descriptor(), unsent_.data(), unsent_.size());
  // The peer's end shows in the input too, after all that the peer has sent.
  if (count < 0 && errno != EAGAIN && errno != EINTR) unsent_.clear();
  if (count > 0) unsent_.erase(unsent_.begin(), unsent_.begin() + count);
  if (unsent_.size() > kMostUnsent && fault_ == Fault::none) fault_ = Fault::not_reading;
}

void RelayLink::close_output() {
  output_ = {};
  unsent_.clear();
}

void RelayLink::receive() {
  constexpr size_t kReadBytes = size_t{256} << 10U;
  if (fault_ != Fault::none) return;
  if (first_ != 0) std::memmove(received_.data(), received_.data() + first_, last_ - first_);
  last_ -= std::exchange(first_, 0);
  if (received_.size() < last_ + kReadBytes) received_.resize(last_ + kReadBytes);
  const ssize_t count = read(input_.descriptor(), received_.data() + last_, kReadBytes);
  if (count == 0 || (count < 0 && errno != EAGAIN && errno != EINTR)) fault_ = Fault::closed;
  const Nanos time = now();
  const Nanos elapsed = std::min(time - std::exchange(listened_at_, time), kSecond);
  silence_ = count > 0 ? 0 : silence_ + elapsed;
  if (count <= 0) return;
  last_ += static_cast<size_t>(count);
  if (!greeting_) find_greeting();
}

void RelayLink::find_greeting() {
  constexpr size_t kMostNoise = size_t{1} << 20U;
  constexpr auto kMagic = RelayGreeting().magic;
  const size_t start = as_text({received_.data(), last_}).find(as_text(kMagic));
  first_ = start != std::string_view::npos ? start : last_ - std::min(last_, kMagic.size());
  skipped_ += first_;
  if (skipped_ > kMostNoise) {
    fault_ = Fault::no_greeting;
  } else if (start != std::string_view::npos && last_ - first_ >= sizeof(RelayGreeting)) {
    std::memcpy(static_cast<void*>(&greeting_.emplace()), received_.data() + first_, sizeof(RelayGreeting));
    first_ += sizeof(RelayGreeting);
  }
}

std::optional<Chunk> RelayLink::next() {
  if (!greeting_ || fault_ == Fault::damaged) return std::nullopt;
  Chunk chunk;
  const ChunkCheck check = parse_chunk({received_.data() + first_, last_ - first_}, chunk);
  if (check == ChunkCheck::damaged || is_index(chunk.header.kind)) fault_ = Fault::damaged;
  if (check != ChunkCheck::ok || fault_ == Fault::damaged) return std::nullopt;
  first_ += chunk.size();
  return chunk;
}

void RelayLink::watch(PollSet& set, bool wants_input) const {
  if (wants_input && fault_ == Fault::none) set.add(input_, POLLIN);
  if (!unsent_.empty()) set.add(output_, POLLOUT);
}

}  // namespace kymo::record
