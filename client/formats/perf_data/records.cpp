#include "client/formats/perf_data/records.hpp"

#include <bit>

namespace kymo::formats {
namespace {

/// A sample and any other record have these fields in the same order, but a sample has an address among them.
PerfOrigin read_origin_fields(uint64_t type, PerfFields& in) {
  PerfOrigin origin;
  if ((type & PERF_SAMPLE_TID) != 0) {
    origin.pid = in.get<uint32_t>();
    origin.thread = in.get<uint32_t>();
  }
  if ((type & PERF_SAMPLE_TIME) != 0) origin.time = in.get();
  if ((type & PERF_SAMPLE_ADDR) != 0) in.get();
  if ((type & PERF_SAMPLE_ID) != 0) origin.id = in.get();
  if ((type & PERF_SAMPLE_STREAM_ID) != 0) in.get();
  if ((type & PERF_SAMPLE_CPU) != 0) origin.core = std::min(static_cast<uint32_t>(in.get()), kNoCore);
  return origin;
}

std::vector<PerfSample::Count> read_counts(uint64_t format, PerfFields& in) {
  constexpr uint64_t kFormatLost = 1U << 4U;
  const bool is_group = (format & PERF_FORMAT_GROUP) != 0;
  const uint64_t first = in.get();
  in.words(
      static_cast<uint64_t>(std::popcount(format & (PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING))));
  std::vector<PerfSample::Count> counts;
  for (uint64_t left = is_group ? first : 1; left != 0 && in.ok(); --left) {
    const uint64_t value = is_group ? in.get() : first;
    if ((format & PERF_FORMAT_ID) != 0) counts.push_back({value, in.get()});
    if ((format & kFormatLost) != 0) in.get();
  }
  return counts;
}

void skip_branches(uint64_t branch_type, PerfFields& in) {
  constexpr uint64_t kWithIndex = 1U << 17U;
  constexpr uint64_t kWithCounters = 1U << 19U;
  const uint64_t count = std::min<uint64_t>(in.get(), UINT16_MAX);
  in.words(((branch_type & kWithIndex) != 0 ? 1 : 0) + count * ((branch_type & kWithCounters) != 0 ? 4 : 3));
}

}  // namespace

std::optional<PerfSample> read_perf_sample(const perf_event_attr& event, std::string_view body) {
  const auto has = [&](uint64_t field) { return (event.sample_type & field) != 0; };
  PerfFields in(body);
  PerfSample sample;
  if (has(PERF_SAMPLE_IDENTIFIER)) in.get();
  if (has(PERF_SAMPLE_IP)) sample.address = in.get();
  sample.origin = read_origin_fields(event.sample_type, in);
  sample.period = has(PERF_SAMPLE_PERIOD) ? in.get() : event.freq == 0 ? event.sample_period : 1;
  if (has(PERF_SAMPLE_READ)) sample.counts = read_counts(event.read_format, in);
  if (has(PERF_SAMPLE_CALLCHAIN)) sample.chain = in.words(in.get());
  if (has(PERF_SAMPLE_RAW)) sample.raw = in.bytes(in.get<uint32_t>());
  if (has(PERF_SAMPLE_BRANCH_STACK)) skip_branches(event.branch_sample_type, in);
  if (const uint64_t abi = has(PERF_SAMPLE_REGS_USER) ? in.get() : 0; abi != 0) {
    const std::string_view registers = in.words(static_cast<uint64_t>(std::popcount(event.sample_regs_user)));
    if (abi == PERF_SAMPLE_REGS_ABI_64) sample.registers = registers;
  }
  if (const uint64_t size = has(PERF_SAMPLE_STACK_USER) ? in.get() : 0; size != 0) {
    sample.stack = in.bytes(size);
    sample.stack = sample.stack.substr(0, in.get());
  }
  return in.ok() ? std::optional(std::move(sample)) : std::nullopt;
}

PerfOrigin read_perf_origin(const perf_event_attr& event, std::string_view body) {
  constexpr uint64_t kFields = PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID |
                               PERF_SAMPLE_CPU | PERF_SAMPLE_IDENTIFIER;
  const size_t size = sizeof(uint64_t) * static_cast<size_t>(std::popcount(event.sample_type & kFields));
  if (event.sample_id_all == 0 || size > body.size()) return {};
  PerfFields in(body.substr(body.size() - size));
  return read_origin_fields(event.sample_type & kFields, in);
}

uint64_t read_perf_id(const perf_event_attr& event, bool is_sample, std::string_view body) {
  PerfFields in(body);
  if ((event.sample_type & PERF_SAMPLE_IDENTIFIER) != 0) {
    if (!is_sample) in.bytes(body.size() - sizeof(uint64_t));
    return in.get();
  }
  if (!is_sample) return read_perf_origin(event, body).id;
  if ((event.sample_type & PERF_SAMPLE_IP) != 0) in.get();
  return read_origin_fields(event.sample_type, in).id;
}

}  // namespace kymo::formats
