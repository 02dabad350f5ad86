#include "client/record/tracy/protocol.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace kymo::record::tracy {
namespace {

/// A kind of item, in the protocols from `first` to `last`. Each protocol numbers its kinds in the order of the table.
struct Row {
  Layout layout;
  uint32_t first = 0;
  uint32_t last = UINT32_MAX;
};

using enum Item;
constexpr uint8_t kStack = Layout::kStack;
constexpr uint8_t kPayload = Layout::kPayload;
constexpr uint8_t kSerial = Layout::kSerial;
constexpr uint8_t kShared = Layout::kShared;
constexpr uint8_t kNamed = Layout::kNamed;
constexpr uint8_t kColor = Layout::kColor;

// From protocol 82 on, a number has the shortest of several forms, and each form starts where the shorter one ends.
constexpr uint64_t kPast8Bits = uint64_t{1} << 8U;
constexpr uint64_t kPast16Bits = uint64_t{1} << 16U;
constexpr uint64_t kPast32Bits = kPast16Bits + (uint64_t{1} << 32U);

// clang-format off
#define KYMO_TIMED_ROWS(item, flags, others)                      \
  {{item, flags, 8 + (others)}, 0, 76},                           \
  {{item, flags, 8 + (others), 0, 8, kPast32Bits}, 82},           \
  {{item, flags, 4 + (others), 0, 4, kPast16Bits}, 82},           \
  {{item, flags, 2 + (others), 0, 2}, 82}

constexpr Row kRows[] = {
    {{zone_text}}, {{zone_name}},
    {{message, 0, 8}, 0, 76}, {{message, 0, 9}, 82},
    {{message, kColor, 11}, 0, 76}, {{message, kColor, 12}, 82},
    {{message, kStack, 8}, 0, 76}, {{message, kStack, 9}, 82},
    {{message, kColor | kStack, 11}, 0, 76}, {{message, kColor | kStack, 12}, 82},
    {{app_info, 0, 8}},
    {{zone_begin, kPayload, 8}}, {{zone_begin, kPayload | kStack, 8}},
    {{stack_of_serial}}, {{stack_of_thread}}, {{stack_of_thread}},
    KYMO_TIMED_ROWS(sample, 0, 4),
    KYMO_TIMED_ROWS(wait_sample, 0, 4),
    {{frame_image, 0, 9}},
    KYMO_TIMED_ROWS(zone_begin, 0, 8),
    KYMO_TIMED_ROWS(zone_begin, kStack, 8),
    KYMO_TIMED_ROWS(zone_end, 0, 0),
    {{lock_wait, 0, 16}}, {{lock_obtain, 0, 16}}, {{lock_release, 0, 12}},
    {{lock_wait, kShared, 16}}, {{lock_obtain, kShared, 16}}, {{lock_release, kShared, 16}},
    {{lock_name, 0, 4}},
    {{allocate, 0, 26}}, {{allocate, kNamed, 26}}, {{free, 0, 20}}, {{free, kNamed, 20}},
    {{allocate, kStack, 26}}, {{allocate, kStack | kNamed, 26}}, {{free, kStack, 20}}, {{free, kStack | kNamed, 20}},
    {{discard, 0, 20}, 74}, {{discard, kStack, 20}, 74},
    {{gpu_begin, 0, 23}}, {{gpu_begin, kStack, 23}}, {{gpu_begin, kPayload, 15}}, {{gpu_begin, kPayload | kStack, 15}},
    {{gpu_end, 0, 15}},
    {{gpu_begin, kSerial, 23}}, {{gpu_begin, kSerial | kStack, 23}},
    {{gpu_begin, kSerial | kPayload, 15}}, {{gpu_begin, kSerial | kPayload | kStack, 15}},
    {{gpu_end, kSerial, 15}},
    {{plot_integer, 0, 24}}, {{plot_float, 0, 20}}, {{plot_double, 0, 24}},
    {{context_switch, 0, 19}, 0, 69}, {{context_switch, 0, 22}, 74},
    {{wakeup, 0, 12}, 0, 69}, {{wakeup, 0, 15}, 74},
    {{gpu_time, 0, 11}}, {{gpu_context_name, 0, 1}},
    {{ignored, 0, 9}, 76},  // the name of a GPU annotation
    {{frame_count, 0, 9}},
    {{ignored, 0, 12}},  // about a symbol
    {}, {}, {},          // never sent
    {{fiber_enter, 0, 24}}, {{fiber_leave, 0, 12}},
    {{section_enter, 0, 14}, 82}, {{section_leave, 0, 12}, 82}, {{section_setup, 0, 2}, 82},
    {{terminate}},
    {{ignored}},  // keeps the connection alive
    {{thread_context, 0, 4}},
    {{gpu_calibration, 0, 25}}, {{gpu_sync, 0, 17}},
    {{ignored}},  // follows a crash report
    {{crash_report, 0, 16}},
    {{ignored, 0, 4}},  // an id, by which Tracy checks the nesting of zones
    {{zone_color, 0, 3}}, {{zone_value, 0, 8}},
    {{frame, 0, 16}}, {{frame_start, 0, 16}}, {{frame_end, 0, 16}}, {{vsync, 0, 12}},
    {{source_location, 0, 31}},
    {{lock_announce, 0, 21}}, {{lock_terminate, 0, 12}}, {{lock_mark, 0, 16}},
    {{message, kNamed, 16}}, {{message, kNamed | kColor, 19}},
    {{message, kNamed | kStack, 16}}, {{message, kNamed | kColor | kStack, 19}},
    {{gpu_context, 0, 27}},
    {{stack_frame, 0, 16}},
    {{cpu_load, 0, 12}}, {{power, 0, 24}},
    {{thread_owner, 0, 16}},
    {{hardware_sample, 0, 16}}, {{hardware_sample, 0, 16}}, {{hardware_sample, 0, 16}},
    {{hardware_sample, 0, 16}}, {{hardware_sample, 0, 16}}, {{hardware_sample, 0, 16}},
    {{plot_config, 0, 15}}, {{parameter, 0, 17}},
    {{ignored}}, {{ignored, 0, 4}}, {{ignored}},  // queries that have no answer
    {{cpu_topology, 0, 16}},
    {{text, 0, 0, 2}, 0, 76}, {{text, 0, 0, 2, 0, kPast8Bits}, 82},
    {{second_text, 0, 0, 2}, 0, 76}, {{second_text, 0, 0, 2, 0, kPast8Bits}, 82},
    {{text, 0, 0, 1}, 82}, {{second_text, 0, 0, 1}, 82},
    {{pool_name, 0, 8}},
    {{ignored, 0, 8}},  // a hint on the order of threads
    {{gpu_annotation, 0, 23}, 76},
    {{string, 0, 8, 2}}, {{thread_name, 0, 8, 2}}, {{string, 0, 8, 2}},
    {{location_payload, 0, 8, 2}}, {{stack_payload, 0, 8, 2}}, {{script_stack_payload, 0, 8, 2}},
    {{string, 0, 8, 2}},
    {{image_payload, 0, 8, 4}},
    {{external_name, 0, 8, 2}}, {{external_thread_name, 0, 8, 2}},
    {{ignored, 0, 8, 4}}, {{ignored, 0, 8, 4}},  // machine code and source, which Kymo does not ask for
    {{string, 0, 8, 2}},
};
#undef KYMO_TIMED_ROWS
// clang-format on

constexpr Release kOlderReleases[] = {{66, "0.11.0"}, {64, "0.10"}, {63, "0.9"}, {57, "0.8.2"}};

}  // namespace

Protocol::Protocol(uint32_t version) : number(version) {
  size_t kind = 0;
  for (const Row& row : kRows) {
    if (number >= row.first && number <= row.last) layouts[kind++] = row.layout;
  }
}

std::string describe_unknown_protocol(uint32_t protocol) {
  std::string known;
  for (const Release& release : kReleases)
    known.insert(0, fmt::format("{} ({}){}", release.name, release.protocol, known.empty() ? "" : ", "));
  const Release* older = std::ranges::find(kOlderReleases, protocol, &Release::protocol);
  const std::string own = protocol == 0 ? "a version of Tracy that Kymo does not know"
                          : older != std::end(kOlderReleases)
                              ? fmt::format("Tracy {} (protocol {})", older->name, protocol)
                              : fmt::format("a version of Tracy with protocol {}", protocol);
  return fmt::format("it has {}, and Kymo reads {}", own, known);
}

std::optional<Welcome> Welcome::take(const Protocol& protocol, Bytes& bytes) {
  constexpr size_t kProgramBytes = 64;
  constexpr size_t kHostBytes = 1024;
  constexpr size_t kProcessorBytes = 17;
  const size_t delay_bytes = protocol.has_calibrated_delay() ? sizeof(uint64_t) : 0;
  if (bytes.size() < 8 * sizeof(uint64_t) + delay_bytes + 1 + kProcessorBytes + kProgramBytes + kHostBytes)
    return std::nullopt;
  Fields in(bytes);
  Welcome welcome{in.get<double>(), in.get<int64_t>(), in.get<int64_t>()};
  in.get_bytes(delay_bytes + sizeof(uint64_t));  // and the timer's resolution
  welcome.unix_seconds = in.get<uint64_t>();
  in.get<uint64_t>();  // the program file's time
  welcome.pid = static_cast<uint32_t>(in.get<uint64_t>());
  welcome.sampling_period = std::clamp<Nanos>(in.get<int64_t>(), 0, kSecond);
  const auto flags = in.get<uint8_t>();
  welcome.is_on_demand = (flags & 1U) != 0;
  welcome.forgives_frees = (flags & 2U) != 0;
  welcome.has_split_samples = (flags & 8U) != 0;
  welcome.has_waits_among_samples = (flags & 16U) != 0;
  in.get_bytes(kProcessorBytes);
  welcome.program = in.get_c_string(kProgramBytes);
  // One of the lines is "User: name@host", perhaps with the full name after it.
  std::string_view host = in.get_c_string(kHostBytes);
  host.remove_prefix(std::min(host.find("User: "), host.size()));
  host = host.substr(0, host.find('\n'));
  host.remove_prefix(std::min(host.find('@') + 1, host.size()));
  welcome.host = host.substr(0, host.find(' '));
  if (welcome.is_on_demand) {
    if (in.rest().size() < 2 * sizeof(uint64_t)) return std::nullopt;
    welcome.frames = in.get<uint64_t>();
    welcome.joined_ticks = in.get<int64_t>();
  }
  bytes = in.rest();
  return welcome;
}

}  // namespace kymo::record::tracy
