// The facts of Tracy's wire protocol, and what differs between its versions.
//
// The recorder sends kGreeting and a 32-bit version. The program answers with a Handshake byte and a Welcome. From then
// on it sends frames, each a 32-bit size and an LZ4 block that may refer to the frame before it. A frame has whole
// items: a byte for the kind, fields of a fixed size, and for some kinds a length and that many bytes. Fields are
// little-endian and unaligned. Items name strings and source locations by their addresses, and the recorder asks for
// those with a Query.
#pragma once

#include <array>
#include <optional>
#include <string>
#include <utility>

#include "client/namespaces.hpp"
#include "common/base/bytes.hpp"
#include "common/base/time.hpp"

namespace kymo::record::tracy {

constexpr std::string_view kGreeting = "TracyPrf";
constexpr uint16_t kUsualPort = 8086;
constexpr size_t kMostFrameBytes = size_t{256} << 10U;

struct Release {
  uint32_t protocol;
  std::string_view name;
};
/// Those that Kymo reads, newest first.
constexpr Release kReleases[] = {{82, "0.14"}, {76, "0.13"}, {74, "0.12"}, {69, "0.11.1"}};

/// "it has Tracy 0.10 (protocol 64), and Kymo reads …". A `protocol` of 0 is one that could not be found out.
std::string describe_unknown_protocol(uint32_t protocol);

enum class Handshake : uint8_t { welcome = 1, other_protocol = 2, used_up = 3 };

enum class Query : uint8_t {
  terminate = 0,
  string = 1,
  thread_name = 2,
  source_location = 3,
  parameter = 6,
  external_name = 8,
  stack_frame = 10,
};

/// What an item means. Several kinds of item may share a meaning, and differ in their Layout.
enum class Item : uint8_t {
  invalid,
  ignored,
  zone_begin,
  zone_end,
  zone_text,
  zone_name,
  zone_color,
  zone_value,
  message,
  app_info,
  frame,
  frame_start,
  frame_end,
  frame_image,
  plot_integer,
  plot_float,
  plot_double,
  plot_config,
  parameter,
  fiber_enter,
  fiber_leave,
  section_enter,
  section_leave,
  section_setup,
  lock_announce,
  lock_terminate,
  lock_name,
  lock_wait,
  lock_obtain,
  lock_release,
  allocate,
  free,
  discard,
  pool_name,
  gpu_context,
  gpu_context_name,
  gpu_calibration,
  gpu_sync,
  gpu_begin,
  gpu_end,
  gpu_time,
  sample,
  wait_sample,
  context_switch,
  wakeup,
  cpu_load,
  cpu_topology,
  crash_report,
  thread_context,
  terminate,

  // These carry data for the next item.
  text,
  second_text,
  location_payload,
  stack_payload,
  script_stack_payload,
  image_payload,
  stack_of_thread,
  stack_of_serial,

  // Answers to queries.
  string,
  thread_name,
  external_thread_name,
  external_name,
  thread_owner,
  source_location,
  frame_count,
  stack_frame,

  // Kymo has no place for these, and counts them.
  lock_mark,
  vsync,
  power,
  hardware_sample,
  gpu_annotation,
};

/// How one kind of item is read.
struct Layout {
  // Flags.
  static constexpr uint8_t kStack = 1;    // a call stack has come for it
  static constexpr uint8_t kPayload = 2;  // its source location has come as a payload, and not by its address
  static constexpr uint8_t kSerial = 4;   // it comes from the queue that all threads share
  static constexpr uint8_t kShared = 8;   // of a lock: it is taken for reading
  static constexpr uint8_t kNamed = 16;   // of memory: a `pool_name` has come. Of a message: its text is an address
  static constexpr uint8_t kColor = 32;

  Item item = Item::invalid;
  uint8_t flags = 0;
  uint8_t size = 0;          // of its fields
  uint8_t length_bytes = 0;  // of the length of the data that follows them
  uint8_t time_bytes = 8;    // of a zone's or a sample's time, which is the distance from the previous one
  uint64_t offset = 0;       // added to that length, or to that time unless it is negative

  [[nodiscard]] bool has(uint8_t flag) const { return (flags & flag) != 0; }
};

struct Protocol {
  explicit Protocol(uint32_t version);

  uint32_t number;
  std::array<Layout, 256> layouts{};  // by an item's first byte

  [[nodiscard]] bool has_severities() const { return number >= 82; }
  [[nodiscard]] bool has_thread_before_sample_time() const { return number >= 82; }
  [[nodiscard]] bool has_core_of_waker() const { return number >= 74; }
  [[nodiscard]] bool has_calibrated_delay() const { return number < 76; }
};

/// Reads an item's fields in turn. Those past the end read as 0.
class Fields {
 public:
  explicit Fields(Bytes bytes) : rest_(bytes) {}

  template <typename T>
  T get() {
    return rest_.size() >= sizeof(T) ? load<T>(std::exchange(rest_, rest_.subspan(sizeof(T))).data()) : T{};
  }
  /// An unsigned number of up to 8 bytes.
  uint64_t get_uint(size_t size) {
    uint64_t value = 0;
    const Bytes bytes = get_bytes(size);
    for (size_t index = bytes.size(); index-- != 0;) value = value << 8U | bytes[index];
    return value;
  }
  Bytes get_bytes(size_t size) {
    size = std::min(size, rest_.size());
    return std::exchange(rest_, rest_.subspan(size)).first(size);
  }
  /// Takes `size` bytes, and returns those before the first zero.
  std::string_view get_c_string(size_t size) {
    const std::string_view text = as_text(get_bytes(size));
    return text.substr(0, text.find('\0'));
  }
  [[nodiscard]] Bytes rest() const { return rest_; }

 private:
  Bytes rest_;
};

struct Welcome {
  double tick = 1;  // in nanoseconds
  int64_t start_ticks = 0;
  int64_t ready_ticks = 0;  // when the client had set itself up
  uint64_t unix_seconds = 0;
  uint32_t pid = 0;
  Nanos sampling_period = 0;
  bool is_on_demand = false;
  bool forgives_frees = false;
  bool has_split_samples = false;  // a sample's kernel and user frames come apart, with the same time
  bool has_waits_among_samples = false;
  std::string program;
  std::string host;
  // In on-demand mode, as they were at the connection.
  uint64_t frames = 0;
  int64_t joined_ticks = 0;

  /// Reads one from the start of `bytes`, and removes it from them. None if it has not all come.
  static std::optional<Welcome> take(const Protocol& protocol, Bytes& bytes);
};

/// Turns the program's ticks into the capture's times.
struct Clock {
  int64_t base_ticks = 0;
  Nanos base = kSecond;
  double tick = 1;

  [[nodiscard]] Nanos time_of(int64_t ticks) const {
    const auto distance = static_cast<int64_t>(static_cast<uint64_t>(ticks) - static_cast<uint64_t>(base_ticks));
    return base + bounded(static_cast<double>(distance) * tick);
  }
  /// Keeps a length within a few years, also if it is not a number.
  static Nanos bounded(double length) {
    constexpr double kLongest = 1e17;
    return length > -kLongest && length < kLongest ? static_cast<Nanos>(length) : 0;
  }
};

}  // namespace kymo::record::tracy
