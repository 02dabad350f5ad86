#include "client/formats/streams/input.hpp"

#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>
#include <zstd.h>

#include <cerrno>

#include "client/capture/model/text.hpp"

namespace kymo::formats {

/// One layer of the input: the file itself, or a decompressor or decoder that reads from the layer under it.
class Input::Source {
 public:
  Source(Status& status, std::unique_ptr<Source> under = {}) : status_(status), under_(std::move(under)) {}
  virtual ~Source() = default;
  Source(const Source&) = delete;
  Source& operator=(const Source&) = delete;

  /// Returns how much of `room` it has filled; 0 only at the end.
  size_t read(std::span<char> room) {
    if (returned_.empty()) return status_.ok() ? produce(room) : 0;
    const size_t size = returned_.copy(room.data(), room.size());
    returned_.erase(0, size);
    return size;
  }
  void give_back(std::string_view bytes) { returned_.insert(0, bytes); }

  [[nodiscard]] bool is_cut() const { return is_cut_ || (under_ != nullptr && under_->is_cut()); }
  [[nodiscard]] virtual uint64_t file_bytes() const { return under_->file_bytes(); }

 protected:
  virtual size_t produce(std::span<char> room) = 0;

  /// Appends to `pending_` from the layer below. Returns false at that layer's end.
  bool fetch() {
    constexpr size_t kPieceBytes = size_t{128} << 10U;
    std::string next(pending_);
    next.resize(pending_.size() + kPieceBytes);
    const size_t size = under_->read(std::span(next).subspan(pending_.size()));
    next.resize(pending_.size() + size);
    pending_ = piece_ = std::move(next);
    return size != 0;
  }

  size_t fail(Error error) {
    status_ = std::move(error);
    return 0;
  }
  size_t fail(std::string message) { return fail(Error{std::move(message)}); }

  std::string_view pending_;
  bool is_cut_ = false;

 private:
  Status& status_;
  std::unique_ptr<Source> under_;
  std::string piece_;
  std::string returned_;
};

namespace {

using Source = Input::Source;

class FileSource final : public Source {
 public:
  FileSource(Status& status, const File& file, OnProgress on_progress)
      : Source(status), descriptor_(file.descriptor()), size_(file.size()), on_progress_(std::move(on_progress)) {}

  [[nodiscard]] uint64_t file_bytes() const override { return done_; }

 private:
  size_t produce(std::span<char> room) override {
    if (on_progress_ && !on_progress_(size_ > done_ ? static_cast<double>(done_) / static_cast<double>(size_) : 0))
      return fail(cancelled());
    ssize_t size = 0;
    while ((size = ::read(descriptor_, room.data(), room.size())) < 0 && errno == EINTR) {
    }
    if (size < 0) return fail(system_error(fmt::format("reading stopped at byte {}", done_), errno));
    done_ += static_cast<uint64_t>(size);
    return static_cast<size_t>(size);
  }

  int descriptor_;
  uint64_t size_;
  OnProgress on_progress_;
  uint64_t done_ = 0;
};

/// The base of the decompressors. It continues through concatenated gzip members or zstd frames, as `cat` leaves them.
class Decompressor : public Source {
 protected:
  using Source::Source;

  struct Step {
    size_t made = 0;
    bool is_whole = false;
    const char* fault = nullptr;
  };
  virtual Step unpack(std::span<char> room) = 0;

 private:
  size_t produce(std::span<char> room) final {
    for (;;) {
      // Tapes and some servers pad with zeros.
      if (is_whole_) pending_.remove_prefix(std::min(pending_.find_first_not_of('\0'), pending_.size()));
      if (!is_whole_ || !pending_.empty()) {
        const Step step = unpack(room);
        if (step.fault != nullptr)
          return fail(fmt::format("its compressed data is damaged after {} bytes of contents: {}", made_, step.fault));
        is_whole_ = step.is_whole;
        made_ += step.made;
        if (made_ > Input::kFreeBytes + Input::kMostGrowth * file_bytes()) {
          return fail(
              fmt::format("it expands to over {} times its size, which is the limit; if that is right, decompress it "
                          "first",
                          Input::kMostGrowth));
        }
        if (step.made != 0) return step.made;
      }
      if (pending_.empty() && !fetch()) break;
    }
    is_cut_ = !is_whole_;
    return 0;
  }

  uint64_t made_ = 0;
  bool is_whole_ = false;
};

class GzipSource final : public Decompressor {
 public:
  GzipSource(Status& status, std::unique_ptr<Source> under) : Decompressor(status, std::move(under)) {
    constexpr int kOnlyGzip = 16;
    if (inflateInit2(&stream_, MAX_WBITS + kOnlyGzip) != Z_OK) fail("there is no memory to decompress it");
  }
  ~GzipSource() override { inflateEnd(&stream_); }

 private:
  Step unpack(std::span<char> room) override {
    stream_.next_in = reinterpret_cast<Bytef*>(const_cast<char*>(pending_.data()));
    stream_.avail_in = static_cast<uInt>(pending_.size());
    stream_.next_out = reinterpret_cast<Bytef*>(room.data());
    stream_.avail_out = static_cast<uInt>(room.size());
    const int result = inflate(&stream_, Z_NO_FLUSH);
    pending_.remove_prefix(pending_.size() - stream_.avail_in);
    const size_t made = room.size() - stream_.avail_out;
    if (result == Z_STREAM_END) inflateReset(&stream_);
    const bool is_valid = result == Z_OK || result == Z_STREAM_END || result == Z_BUF_ERROR;
    return {made, result == Z_STREAM_END, is_valid ? nullptr : stream_.msg != nullptr ? stream_.msg : zError(result)};
  }

  z_stream stream_{};
};

/// The library refuses a window of over 128 MiB.
class ZstdSource final : public Decompressor {
 public:
  ZstdSource(Status& status, std::unique_ptr<Source> under) : Decompressor(status, std::move(under)) {
    if (stream_ == nullptr) fail("there is no memory to decompress it");
  }

 private:
  Step unpack(std::span<char> room) override {
    ZSTD_inBuffer in{pending_.data(), pending_.size(), 0};
    ZSTD_outBuffer out{room.data(), room.size(), 0};
    const size_t result = ZSTD_decompressStream(stream_.get(), &out, &in);
    pending_.remove_prefix(in.pos);
    return {out.pos, result == 0, ZSTD_isError(result) != 0 ? ZSTD_getErrorName(result) : nullptr};
  }

  std::unique_ptr<ZSTD_DStream, size_t (*)(ZSTD_DStream*)> stream_{ZSTD_createDStream(), ZSTD_freeDStream};
};

class Utf16Source final : public Source {
 public:
  Utf16Source(Status& status, std::unique_ptr<Source> under, bool is_big_endian)
      : Source(status, std::move(under)), is_big_endian_(is_big_endian) {}

 private:
  size_t produce(std::span<char> room) override {
    for (bool has_more = true; has_more;) {
      has_more = fetch();
      size_t size = pending_.size() / 2 * 2;
      const bool ends_in_half = size != 0 && (pending_[size - (is_big_endian_ ? 2 : 1)] & 0xfc) == 0xd8;
      if (ends_in_half) size -= 2;
      if (size == 0) continue;
      const std::string_view bom = is_big_endian_ ? kUtf16BigEndianBom : kUtf16LittleEndianBom;
      Result<std::string> text = decode_text(std::string(bom).append(pending_.substr(0, size)));
      if (!text.ok()) return fail(text.error());
      give_back(*text);
      pending_.remove_prefix(size);
      return read(room);
    }
    return 0;
  }

  bool is_big_endian_;
};

constexpr size_t kZeros = 16;

}  // namespace

Input::Input(const File& file, OnProgress on_progress)
    : name_(file.name().substr(file.name().rfind('/') + 1)),
      source_(std::make_unique<FileSource>(status_, file, std::move(on_progress))) {
  detect_layers();
}

Input::~Input() = default;

void Input::detect_layers() {
  constexpr int kMostLayers = 3;
  constexpr size_t kSignatureBytes = 8;
  for (int layers = 0; layers < kMostLayers; ++layers) {
    const std::string_view head = peek(kSignatureBytes);
    const bool is_gzip = head.starts_with("\x1f\x8b");
    // The second signature is that of a skippable frame, with which pzstd starts.
    const bool is_zstd = head.starts_with("\x28\xb5\x2f\xfd") || head.starts_with("\x50\x2a\x4d\x18");
    const bool is_big_endian = head.starts_with(kUtf16BigEndianBom);
    if (!is_gzip && !is_zstd && !is_big_endian && !head.starts_with(kUtf16LittleEndianBom)) break;
    source_->give_back(head);
    end_ = 0;
    has_ended_ = false;
    is_converted_ = true;
    if (is_gzip) {
      source_ = std::make_unique<GzipSource>(status_, std::move(source_));
    } else if (is_zstd) {
      source_ = std::make_unique<ZstdSource>(status_, std::move(source_));
    } else {
      source_ = std::make_unique<Utf16Source>(status_, std::move(source_), is_big_endian);
      break;
    }
  }
  if (peek(kSignatureBytes).starts_with(kUtf8Bom)) skip(kUtf8Bom.size());
}

std::string_view Input::peek(size_t size) {
  constexpr size_t kReadBytes = size_t{256} << 10U;
  if (end_ - start_ < size && !has_ended_) {
    if (size > kMostAtOnce && end_ - start_ >= kMostAtOnce) {
      status_ = Error{
          fmt::format("what starts at byte {} is longer than the limit of 64 MiB for one line or event", offset())};
      has_ended_ = true;
    }
    size = std::min(size, kMostAtOnce);
    std::memmove(buffer_.data(), buffer_.data() + start_, end_ - start_);
    end_ -= start_;
    dropped_ += std::exchange(start_, 0);
    while (end_ < size && !has_ended_) {
      if (buffer_.size() < end_ + kReadBytes + kZeros) buffer_.resize(end_ + kReadBytes + kZeros);
      const size_t more = source_->read({buffer_.data() + end_, kReadBytes});
      end_ += more;
      has_ended_ = more == 0;
    }
    std::memset(buffer_.data() + end_, 0, kZeros);
  }
  return {buffer_.data() + start_, end_ - start_};
}

std::optional<std::string_view> Input::next_line() {
  for (size_t searched = 0;;) {
    // Look one byte past the line's end, to see an LF after a CR.
    const std::string_view rest = peek(searched + 2);
    if (rest.empty() || !status_.ok()) return std::nullopt;
    size_t size = searched;
    while ((size += std::strcspn(rest.data() + size, "\r\n")) < rest.size() && rest[size] == '\0') ++size;
    if (size + 1 >= rest.size() && !has_ended_ && (size == rest.size() || rest[size] == '\r')) {
      searched = size;
      continue;
    }
    ++line_;
    has_line_break_ = size != rest.size();
    skip(std::min(size + (rest.substr(size).starts_with("\r\n") ? 2 : 1), rest.size()));
    return rest.substr(0, size);
  }
}

bool Input::is_cut() const {
  return source_->is_cut();
}

}  // namespace kymo::formats
