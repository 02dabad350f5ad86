// Turns the bytes that a program with Tracy's client sends into a Kymo stream, so that nothing else knows of Tracy.
// It has no socket and reads no clock, and its memory is bounded whatever the bytes are.
#pragma once

#include <functional>
#include <memory>

#include "client/record/tracy/system_items.hpp"

namespace kymo::record::tracy {

class Translator {
 public:
  struct Options {
    SystemChoice system;
    /// For a program on this machine: gives the machine's clock. Otherwise the program starts at one second.
    std::function<Clock(const Welcome&)> find_clock;
    std::string host;  // replaces the name that the program gives
    uint32_t pid = 0;  // the same
    size_t queue_bytes = QueueStorage::kUsualBytes;
  };

  /// `protocol` is one of kReleases. `send` gets the stream, from its first chunk on.
  Translator(uint32_t protocol, Options options, Threads::Send send);
  ~Translator();

  /// Takes bytes that follow the handshake's. After an error, only `end` may be called.
  Status take(Bytes bytes);
  /// Sends the events that are complete and have their names. With `is_quiet`, nothing has come for a while, so that
  /// no event is on its way.
  void release(bool is_quiet);
  /// Stops waiting for the names that have been asked for so far.
  void give_up_on_names();
  /// Sends all events that are left, and what there is to report. `error` may be empty.
  void end(Ending ending, const std::string& error);

  void set_parameter(std::string_view name, int64_t value);
  /// The bytes to send to the program.
  std::vector<uint8_t> take_queries();

  [[nodiscard]] bool has_begun() const { return parts_ != nullptr; }
  /// Whether the program has said that it is ending. It waits for that to be confirmed.
  [[nodiscard]] bool has_terminated() const;
  [[nodiscard]] bool has_all_names() const;
  /// Grows whenever a name has come.
  [[nodiscard]] uint64_t names_received() const;
  /// The time of the latest event that has come, and the time up to which all have.
  [[nodiscard]] Nanos latest() const;
  [[nodiscard]] Nanos complete() const;

 private:
  struct Parts;

  void begin(Welcome welcome);
  Status take_frame(Bytes packed);

  Protocol protocol_;
  Options options_;
  Threads::Send send_;
  std::vector<uint8_t> input_;
  std::vector<uint8_t> frame_;
  std::vector<uint8_t> history_;  // the end of all frames so far
  std::unique_ptr<Parts> parts_;
};

}  // namespace kymo::record::tracy
