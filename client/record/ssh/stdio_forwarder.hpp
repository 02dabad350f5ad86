// Carries a launched program's standard input, output and error over a RelayLink. Both sides use it.
//
// Each channel may have only a window of bytes under way. So a reader that takes its time holds up its own writer, as
// with a pipe, but neither the recording nor a signal.
#pragma once

#include <map>

#include "client/record/ssh/relay_link.hpp"

namespace kymo::record {

/// How long the exit of a program that was asked to end waits for a reader of its last output.
constexpr Nanos kLongestLastOutput = kSecond;

class StdioForwarder {
 public:
  explicit StdioForwarder(RelayLink& link) : link_(link) {}

  // The files may be shared with other processes, so their mode is left as it is. SIGPIPE must be blocked.
  void add_source(uint32_t channel, File file) { sources_[channel].file = std::move(file); }
  void add_sink(uint32_t channel, File file) { sinks_[channel].file = std::move(file); }

  /// Takes `data`, `taken` or `refused`. Returns false if the peer has broken the rules.
  bool take(RelayMessage message, ByteReader& in);
  /// Reads and writes what can be without waiting.
  void pump();
  void watch(PollSet& set) const;

  /// Notes how much of the program's output and error the sources hold now, or the sinks have been sent.
  void mark();
  /// Whether all of that has been passed on.
  [[nodiscard]] bool has_passed_mark() const;

 private:
  static constexpr size_t kWindowBytes = size_t{256} << 10U;

  struct Source {
    File file;
    size_t credit = kWindowBytes;
    size_t until_mark = 0;  // at most; an empty file also means that the mark has been passed
    bool has_ended = false;
  };
  struct Sink {
    File file;
    std::string unwritten;
    size_t until_mark = 0;
    bool has_ended = false;
  };

  void read_from(uint32_t channel, Source& source);
  void write_to(uint32_t channel, Sink& sink);

  RelayLink& link_;
  std::map<uint32_t, Source> sources_;
  std::map<uint32_t, Sink> sinks_;
};

}  // namespace kymo::record
