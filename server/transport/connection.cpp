#include "server/transport/connection.hpp"

#include <algorithm>
#include <cerrno>

#include "server/api/parameters.hpp"
#include "server/api/settings.hpp"
#include "server/api/warnings.hpp"
#include "server/platform/descriptors.hpp"
#include "server/platform/features.hpp"
#include "server/platform/files.hpp"
#include "server/platform/process.hpp"
#include "server/platform/sockets.hpp"

namespace kymo::server {
namespace {

constexpr size_t kBufferBytes = size_t{256} << 10U;
constexpr size_t kSiteBatchBytes = size_t{64} << 10U;
constexpr int kBuffersPerTurn = 8;
constexpr Nanos kGreetingTimeout = 5 * kSecond;
// How long a flush or an exit waits for a reader that is not lossless: without any progress, and in total.
constexpr Nanos kStallTimeout = kSecond;
constexpr Nanos kWholeTimeout = 3 * kSecond;
constexpr Nanos kLingering = 200 * kMillisecond;
/// For how long after the call an exit waits for a recorder that may not be there.
constexpr Nanos kTimeToConnect = 250 * kMillisecond;
constexpr Nanos kTimeAfterHitch = kSecond;

bool would_block() {
  return errno == EAGAIN || errno == EINTR;
}

}  // namespace

void Connection::open(int descriptor, Peer peer, const ObserveOptions& observe_options) {
  *this = {};
  observe_options_ = observe_options;
  descriptor_ = descriptor;
  peer_ = peer;
  lossless_ = peer == Peer::launcher || peer == Peer::file;
  is_unauthenticated_ = peer == Peer::client;
  state_ = is_unauthenticated_ ? State::greeting : State::admitted;
  last_activity_ = now();
  if (!buffer_.reserve(kBufferBytes)) return close();
  out_ = ByteWriter(buffer_.all());
  if (peer != Peer::launcher) out_.put_bytes(bytes_of(Preamble{}));
}

void Connection::open_call(int descriptor, const HelloRecord& hello) {
  open(descriptor, Peer::client);
  own_identity_ = hello.client;
  if (is_open()) put_chunk(out_, ChunkKind::hello, [&](ByteWriter& body) { hello.write(body); });
}

void Connection::bookmark(const Hitch& hitch) {
  if (!is_open()) return;
  finish_at_ = hitch.end + kTimeAfterHitch;
  put_chunk(out_, ChunkKind::bookmark, [&](ByteWriter& body) {
    body.put_int(hitch.begin);
    body.put_text(hitch.title.data());
  });
}

void Connection::close() {
  close_descriptor(descriptor_);
  buffer_.release();
  catch_up_.release();
  state_ = State::closed;
}

void Connection::receive(const Credentials& credentials) {
  const ptrdiff_t size = receive_bytes(descriptor_, MutableBytes(in_).subspan(in_size_));
  if (size < 0 && would_block()) return;
  if (size <= 0) return close();
  if (state_ == State::last_bytes || state_ == State::lingering) return;
  in_size_ += static_cast<size_t>(size);
  if (state_ == State::greeting) greet(credentials);

  while (state_ == State::measuring || state_ == State::admitted || state_ == State::streaming) {
    Chunk chunk;
    const ChunkCheck check = parse_chunk({in_.data(), in_size_}, chunk);
    if (check == ChunkCheck::incomplete) return;
    if (check == ChunkCheck::damaged) return close();
    take_request(chunk);
    in_size_ -= chunk.size();
    std::memmove(in_.data(), in_.data() + chunk.size(), in_size_);
  }
}

void Connection::take_request(const Chunk& chunk) {
  ByteReader in(chunk.body);
  if (chunk.header.kind == ChunkKind::finish) finish_at_ = 0;
  if (chunk.header.kind == ChunkKind::parameter) {
    const ParameterRecord change = ParameterRecord::read(in);
    if (in.ok()) change_parameter(change.name, change.value);
  }
  if (chunk.header.kind == ChunkKind::clock_query) {
    const ClockQuery query = ClockQuery::read(in);
    if (state_ == State::measuring && !query.holds_history) state_ = State::admitted;
    if (in.ok()) answer_ = {query.sent, state_ == State::measuring, now()};
  }
}

void Connection::greet(const Credentials& credentials) {
  if (in_size_ < sizeof(Preamble)) return;
  // A newer client is welcome: it can read this server's stream.
  if (check_preamble(load<Preamble>(in_.data())) == PreambleCheck::foreign) return close();
  Chunk chunk;
  const ChunkCheck check = parse_chunk(Bytes(in_.data(), in_size_).subspan(sizeof(Preamble)), chunk);
  if (check == ChunkCheck::incomplete) return;
  ByteReader in(check == ChunkCheck::ok ? chunk.body : Bytes());
  if (static constinit bool has_warned = false;
      is_call() && chunk.header.kind == ChunkKind::refusal && !std::exchange(has_warned, true)) {
    const std::string_view reason = in.get_text();
    const bool is_plain = std::ranges::all_of(reason, [](char letter) { return letter >= ' ' && letter <= '~'; });
    warn("the recorder has refused this program: %.*s", is_plain ? static_cast<int>(reason.size()) : 0, reason.data());
  }
  if (check == ChunkCheck::damaged || chunk.header.kind != ChunkKind::hello) return close();

  const HelloRecord hello = HelloRecord::read(in);
  // A call to a local port on which nobody listens can be given that same port, and so reach itself.
  if (is_call() && hello.client == own_identity_) return close();
  if (!tokens_match(hello.token, credentials.token)) return refuse(hello.token.empty() ? kNeedsToken : "wrong token");
  if (hello.position.start != 0 && hello.position.start != credentials.start)
    return refuse("it has been started again");
  is_unauthenticated_ = false;
  client_ = hello.client;
  reached_ = hello.position;
  lossless_ = hello.lossless;
  observe_options_ = hello.observe_options;
  if (lossless_) leave_by_ = kEndOfTime;
  state_ = hello.holds_history ? State::measuring : State::admitted;
  measure_until_ = now() + kLongestHold;
  in_size_ -= sizeof(Preamble) + chunk.size();
  std::memmove(in_.data(), in_.data() + sizeof(Preamble) + chunk.size(), in_size_);
}

void Connection::refuse(std::string_view reason) {
  put_chunk(out_, ChunkKind::refusal, [&](ByteWriter& body) { body.put_text(reason); });
  state_ = State::last_bytes;
  in_size_ = 0;
}

void Connection::introduce(const Recording& recording) {
  if (std::exchange(is_introduced_, true)) return;
  const auto host = host_name();
  std::array<char, 64> room{};
  const std::string_view boot = peer_ != Peer::client             ? ""
                                : may_use(Feature::reading_files) ? read_boot_id(room)
                                                                  : kUnknownBoot;
  put_chunk(out_, ChunkKind::process, [&](ByteWriter& body) {
    ProcessRecord{static_cast<uint32_t>(process_id()),
                  recording.clock.start(),
                  recording.unix_start,
                  program_name(),
                  host.data(),
                  boot,
                  recording.settings.rank}
        .write(body);
  });
}

ByteWriter& Connection::start(Recording& recording) {
  introduce(recording);
  cursor_ = recording.history.join(lossless_, reached_, catch_up_, out_);
  put_chunk(out_, ChunkKind::place, [&](ByteWriter& body) {
    body.put_uint(cursor_.chunks);
    body.put_uint(cursor_.events);
  });
  sent_position_ = cursor_.position;
  const bool starts_now = recording.settings.mode == Mode::on_demand && !recording.lanes.recording();
  clock_changes_since_ = reached_.start != 0 ? 0 : starts_now ? now() : recording.history.horizon();
  // A reader applies the summary at the next progress, and should have every thread's checkpoint by then.
  if (catch_up_.size != 0) progress_ = now();
  state_ = State::streaming;
  return out_;
}

void Connection::finish(Ending ending, uint64_t round, int code) {
  // A short-lived program may end before its recorder has answered.
  if (is_unauthenticated_ && !is_call()) return close();
  if (ending != Ending::client_stopped && !lossless_) leave_by_ = now() + kWholeTimeout;
  if (ending_ != Ending::none) return;
  ending_ = ending;
  end_code_ = code;
  final_round_ = round;
}

void Connection::send(Recording& recording, const Watermark& watermark) {
  if (ending_ != Ending::none && final_watermark_.round == 0 && watermark.round >= final_round_) {
    final_watermark_ = watermark;
  }
  if (state_ == State::greeting && is_call()) {
    has_more_ = !write_out();
    return;
  }
  has_more_ = state_ == State::measuring || state_ == State::streaming || state_ == State::last_bytes;
  for (int turn = 0; has_more_ && turn < kBuffersPerTurn; ++turn) {
    if (!write_out()) return;
    if (catch_up_.size == 0) sent_position_ = cursor_.position;
    last_activity_ = now();
    if (state_ == State::last_bytes) {
      if (peer_ != Peer::client) return close();
      // Closing a TCP socket with a request unread would reset it, and the client would lose the end of the stream.
      shut_down_sending(descriptor_);
      state_ = State::lingering;
      has_more_ = false;
    } else if (state_ == State::measuring) {
      has_more_ = put_answer();
    } else {
      has_more_ = refill(recording, final_watermark_.round != 0 ? final_watermark_ : watermark);
      is_behind_ &= has_more_;
    }
  }
}

/// Returns true when the buffer has been emptied.
bool Connection::write_out() {
  while (written_ < out_.size()) {
    const Bytes rest = out_.written().subspan(written_);
    const ptrdiff_t size = is_socket() ? send_bytes(descriptor_, rest) : write_to_file(descriptor_, rest);
    if (size < 0) {
      if (would_block()) return false;
      if (!is_socket()) warn("cannot write %s: %m", peer_ == Peer::file ? "KYMO_OUTPUT" : "a snapshot");
      close();
      return false;
    }
    written_ += static_cast<size_t>(size);
    last_activity_ = now();
  }
  out_ = ByteWriter(buffer_.all());
  written_ = 0;
  return true;
}

bool Connection::put_answer() {
  if (!answer_) return false;
  answer_->answered = now();
  put_chunk(out_, ChunkKind::clock_answer, [&](ByteWriter& body) { answer_->write(body); });
  answer_.reset();
  return true;
}

bool Connection::put_sites(Recording& recording) {
  const Bytes records = recording.sites.records(site_position_, kSiteBatchBytes);
  if (records.empty()) return false;
  put_chunk(out_, ChunkKind::sites, [&](ByteWriter& body) { body.put_bytes(records); });
  site_position_ += records.size();
  return true;
}

bool Connection::put_catch_up() {
  if (catch_up_.size == 0) return false;
  const size_t size = std::min(catch_up_.size - catch_up_.sent, out_.room().size());
  out_.put_bytes(catch_up_.bytes.all().subspan(catch_up_.sent, size));
  if ((catch_up_.sent += size) == catch_up_.size) catch_up_.release();
  return true;
}

bool Connection::put_clock_change(Recording& recording) {
  while (const std::optional<ClockChange> change = recording.clock.change(next_clock_change_)) {
    if (change->latest < clock_changes_since_) continue;
    change->put_bookmark(out_);
    return true;
  }
  return false;
}

/// Returns false when there is nothing to send.
bool Connection::refill(Recording& recording, const Watermark& watermark) {
  const bool final = final_watermark_.round != 0;
  // The end is fixed before the sites are looked at, so that no block goes out ahead of a site that it uses.
  const uint64_t end = final ? watermark.position : recording.history.head();
  // Nothing may come between the pieces of a catch-up, which end anywhere within a chunk.
  if (catch_up_.sent == 0 && (put_answer() || put_sites(recording) || put_clock_change(recording))) return true;
  if (put_catch_up()) return true;

  if (cursor_.position < end) {
    const auto [overtaken, next_size] = recording.history.read(cursor_, end, catch_up_, out_);
    if (overtaken) {
      recording.encoder.request_checkpoints();
      return true;
    }
    if (out_.size() == 0 && next_size != 0) {
      if (!buffer_.reserve(next_size)) {
        close();
        return false;
      }
      out_ = ByteWriter(buffer_.all());
    }
    if (next_size != 0 || out_.room().size() < sizeof(ChunkHeader) + 3 * kMaxVarintBytes) return true;
  }
  if (cursor_.position >= watermark.position && final) {
    put_chunk(out_, ChunkKind::end, [&](ByteWriter& body) {
      EndRecord{watermark.time, ending_, end_code_}.write(body);
    });
    state_ = State::last_bytes;
  } else if (cursor_.position >= watermark.position && watermark.time > progress_) {
    put_chunk(out_, ChunkKind::progress, [&](ByteWriter& body) { body.put_int(watermark.time); });
    progress_ = watermark.time;
  }
  return out_.size() != 0;
}

void Connection::check_deadline(Nanos time) {
  if (peer_ != Peer::client) return;
  const Nanos idle = time - last_activity_;
  if (state_ == State::measuring && time > measure_until_) state_ = State::admitted;
  const bool is_stalled = has_more_ && idle > (state_ == State::greeting ? kTimeToConnect : kStallTimeout);
  if ((is_unauthenticated_ && idle > kGreetingTimeout) || (state_ == State::lingering && idle > kLingering) ||
      time > leave_by_ || (is_stalled && (leave_by_ != kEndOfTime || has_peer_vanished(descriptor_))))
    close();
}

uint64_t Connection::needs_from() const {
  return state_ == State::streaming && lossless_ ? sent_position_ : History::kKeepNothing;
}

bool Connection::has_flushed(uint64_t position, Nanos waited) {
  if (state_ != State::streaming || sent_position_ >= position) return true;
  is_behind_ |= !lossless_ && (waited > kWholeTimeout || now() - last_activity_ > kStallTimeout);
  return is_behind_;
}

PollEntry Connection::poll_entry() const {
  const int events = (is_socket() ? PollEntry::kReadable : 0) | (has_more_ ? PollEntry::kWritable : 0);
  return {events != 0 ? descriptor_ : -1, static_cast<int16_t>(events)};
}

}  // namespace kymo::server
