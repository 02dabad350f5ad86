#include "client/record/observe/observation_sender.hpp"

#include <sys/socket.h>
#include <unistd.h>

#include <cerrno>

#include "common/format/chunk.hpp"
#include "common/format/records.hpp"
#include "common/format/rendezvous.hpp"

namespace kymo::record {

ObservationSender::ObservationSender(int socket, Nanos start, bool is_undecided)
    : socket_(socket), is_undecided_(is_undecided), until_(start) {
  char host[256] = {};
  gethostname(host, sizeof host - 1);
  std::array<char, 64> boot{};
  Buffer opening;
  opening.put_bytes(bytes_of(Preamble{}));
  put_chunk(opening, ChunkKind::process, [&](Buffer& body) {
    ProcessRecord{0, start, read_clock(CLOCK_REALTIME) - (now() - start), "kymo", host, read_boot_id(boot)}.write(body);
  });
  send(opening.written());
}

void ObservationSender::send(Bytes bytes) const {
  while (!bytes.empty()) {
    const ssize_t size = ::send(socket_, bytes.data(), bytes.size(), MSG_NOSIGNAL);
    if (size < 0 && errno != EINTR) return;
    bytes = bytes.subspan(static_cast<size_t>(std::max<ssize_t>(size, 0)));
  }
}

void ObservationSender::add(const Observation& observation, bool is_tentative) {
  if (!is_tentative && is_undecided_) writers_[0].add(observation);
  writers_[chosen_].add(observation);
  if (writers_[chosen_].size() < ObservationWriter::kEnoughBytes) return;
  decide(true);
  send_observations();
}

void ObservationSender::decide(bool keeps_tentative) {
  if (std::exchange(is_undecided_, false)) chosen_ = keeps_tentative ? 1 : 0;
}

void ObservationSender::send_observations() {
  ObservationWriter& writer = writers_[chosen_];
  chunk_.resize(writer.chunk_bound());
  ByteWriter out(chunk_);
  writer.finish(++sequence_, until_, out);
  send(out.written());
}

void ObservationSender::flush(Nanos until) {
  if (is_undecided_) return;
  until_ = until;
  if (writers_[chosen_].size() != 0) send_observations();
  Buffer progress;
  if (const std::optional<ClockChange> suspend = suspends_.check()) suspend->put_bookmark(progress);
  put_chunk(progress, ChunkKind::progress, [&](Buffer& body) { body.put_int(until); });
  send(progress.written());
}

void ObservationSender::end(Nanos time, Ending ending) {
  flush(time);
  Buffer last;
  put_chunk(last, ChunkKind::end, [&](Buffer& body) { EndRecord{time, ending}.write(body); });
  send(last.written());
}

}  // namespace kymo::record
