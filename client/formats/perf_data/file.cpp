#include "client/formats/perf_data/file.hpp"

#include <fmt/core.h>
#include <zstd.h>

#include <climits>

#include "client/formats/builder/address_names.hpp"
#include "client/formats/builder/untimed.hpp"
#include "client/formats/streams/decimal.hpp"

namespace kymo::formats {
namespace {

/// The records that perf itself adds.
enum PerfOwnRecord : uint32_t {
  kAttrRecord = 64,
  kTracingDataRecord = 66,
  kBuildIdRecord = 67,
  kAuxTraceRecord = 71,
  kEventUpdateRecord = 78,
  kFeatureRecord = 80,
  kCompressedRecord = 81,
  kAlignedCompressedRecord = 83
};

enum PerfFeature : uint64_t {
  kTracingDataFeature = 1,
  kBuildIdFeature = 2,
  kReleaseFeature = 4,
  kArchitectureFeature = 6,
  kCoresFeature = 7,
  kEventNamesFeature = 12,
  kFolderFeature = 24,
  kClockFeature = 29
};

/// Whatever part of the section is in the file.
std::string_view take_section(PerfFields& in, std::string_view file) {
  const uint64_t offset = in.get();
  const uint64_t size = in.get();
  return file.substr(std::min<uint64_t>(offset, file.size()), size);
}

/// For a file that was cut before its names.
std::string usual_name_of(const perf_event_attr& attr) {
  constexpr const char* kHardware[] = {"cycles",       "instructions", "cache-references",
                                       "cache-misses", "branches",     "branch-misses"};
  constexpr const char* kSoftware[] = {"cpu-clock", "task-clock", "page-faults", "context-switches"};
  if (attr.type == PERF_TYPE_HARDWARE && attr.config < std::size(kHardware)) return kHardware[attr.config];
  if (attr.type == PERF_TYPE_SOFTWARE && attr.config < std::size(kSoftware)) return kSoftware[attr.config];
  return fmt::format("event {}:{:#x}", attr.type, attr.config);
}

}  // namespace

PerfFile::PerfFile(Input& input, Builder& builder)
    : builder_(builder), whole_(input), status_(whole_.status()), stream_(ZSTD_createDStream(), ZSTD_freeDStream) {
  constexpr uint64_t kPipeHeaderBytes = 16;
  if (!status_.ok()) return;
  builder_.position = {"record", 0};
  PerfFields header(whole_.text());
  header.get();
  if (header.get() != kPipeHeaderBytes) {
    read_sections(header);
  } else if (read_records(header.rest(), false) != header.rest().size()) {
    builder_.report_cut("the file ends in the middle of a record, which was skipped");
  }
  if (!pending_.empty()) builder_.report_cut("the compressed records end in the middle of one, which was skipped");
  if (status_.ok() && events.empty())
    status_ = Error{"it is a perf.data file that lists no event, or that is cut short"};
}

void PerfFile::read_sections(PerfFields header) {
  const std::string_view file = whole_.text();
  const uint64_t entry_size = header.get();
  for (PerfFields entries(take_section(header, file));
       entry_size >= PERF_ATTR_SIZE_VER0 && !entries.rest().empty() && status_.ok();) {
    const std::string_view attr = entries.bytes(entry_size - 2 * sizeof(uint64_t));
    const std::string_view ids = take_section(entries, file);
    if (entries.ok()) add_event(attr, ids);
  }
  const uint64_t offset = std::min<uint64_t>(header.get(), file.size());
  const uint64_t size = header.get();
  // perf writes the size, and the sections after the records, only when it ends in good order.
  const bool is_whole = size != 0 && size < file.size() - offset;
  const std::string_view records = file.substr(offset, size != 0 ? size : file.size());
  header.words(2);
  const uint64_t features = header.get();
  PerfFields sections(file.substr(offset + records.size()));
  for (uint64_t feature = 0; feature < 64 && is_whole; ++feature) {
    if ((features >> feature & 1U) != 0) read_feature(feature, PerfFields(take_section(sections, file)));
  }
  if (read_records(records, false) != records.size() || (!is_whole && (size != records.size() || features != 0)))
    builder_.report_cut("the file is cut short or damaged, and was read as far as it goes");
}

void PerfFile::add_event(std::string_view attr, std::string_view ids) {
  constexpr size_t kMostIds = size_t{1} << 21U;
  if (events.size() == kMostEvents || events_by_id_.size() + ids.size() / sizeof(uint64_t) > kMostIds) {
    status_ = Error{"it has more than 255 events, or more than 2,097,152 counters"};
    return;
  }
  PerfEvent& event = events.emplace_back();
  std::copy_n(attr.begin(), std::min(attr.size(), sizeof event.attr), reinterpret_cast<char*>(&event.attr));
  event.name = usual_name_of(event.attr);
  for (PerfFields in(ids); in.rest().size() >= sizeof(uint64_t);) events_by_id_[in.get()] = events.size() - 1;
}

std::optional<size_t> PerfFile::event_with(uint64_t id) const {
  const auto event = events_by_id_.find(id);
  return event != events_by_id_.end() ? std::optional(event->second) : std::nullopt;
}

void PerfFile::add_build_id(const perf_event_header& header, std::string_view body) {
  constexpr uint16_t kHasSize = 1U << 15U;
  constexpr size_t kLongestId = 20;
  constexpr size_t kMostFiles = 65536;
  PerfFields in(body);
  in.get<uint32_t>();
  const std::string_view id = in.bytes(kLongestId);
  const auto size = static_cast<uint8_t>(in.get<uint32_t>());
  if (in.ok() && build_ids.size() < kMostFiles)
    build_ids[std::string(in.text().substr(0, PATH_MAX))] =
        hexadecimal(id.substr(0, (header.misc & kHasSize) != 0 ? size : kLongestId));
}

void PerfFile::read_feature(uint64_t feature, PerfFields in) {
  if (feature == kTracingDataFeature) tracepoint_formats_ = in.rest();
  if (feature == kReleaseFeature) release = in.sized_text().substr(0, NAME_MAX);
  if (feature == kArchitectureFeature) architecture = in.sized_text().substr(0, NAME_MAX);
  if (feature == kCoresFeature) cores = std::min(in.get<uint32_t>(), kMaxCores);
  if (feature == kFolderFeature)
    status_ = Error{"it is one part of a recording with --threads; join the parts with: perf inject -i FOLDER -o FILE"};
  if (feature == kClockFeature) {
    in.get();
    const uint64_t unix_time = in.get();
    builder_.set_origin(static_cast<Nanos>(unix_time - in.get()));
  }
  while (feature == kBuildIdFeature && in.ok()) {
    const auto header = in.get<perf_event_header>();
    add_build_id(header, in.bytes(header.size - sizeof header));
  }
  if (feature != kEventNamesFeature) return;
  const auto count = in.get<uint32_t>();
  const auto attr_size = in.get<uint32_t>();
  for (size_t index = 0; index < std::min<size_t>(count, events.size()); ++index) {
    in.bytes(attr_size);
    const auto ids = in.get<uint32_t>();
    if (const std::string_view name = in.sized_text(); !name.empty()) events[index].name = name.substr(0, NAME_MAX);
    in.words(ids);
  }
}

uint64_t PerfFile::read_own_record(const perf_event_header& header, std::string_view body, std::string_view after) {
  constexpr uint64_t kUpdatesName = 2;
  PerfFields in(body);
  switch (header.type) {
    case kAttrRecord: {
      const std::string_view attr = in.bytes(PerfFields(body).get() >> 32U);
      add_event(attr, in.rest());
      break;
    }
    case kTracingDataRecord:
      tracepoint_formats_ = after.substr(0, in.get<uint32_t>());
      return tracepoint_formats_.size();
    case kBuildIdRecord: add_build_id(header, body); break;
    case kAuxTraceRecord: builder_.report("a part of a processor's instruction trace was left out"); return in.get();
    case kEventUpdateRecord:
      if (const std::optional<size_t> event = in.get() == kUpdatesName ? event_with(in.get()) : std::nullopt)
        events[*event].name = in.text().substr(0, NAME_MAX);
      break;
    case kFeatureRecord: {
      const uint64_t feature = in.get();
      read_feature(feature, in);
      break;
    }
    case kCompressedRecord: unpack(body); break;
    case kAlignedCompressedRecord: unpack(in.bytes(in.get())); break;
    default: break;  // the others serve only perf's own reader
  }
  return 0;
}

void PerfFile::keep_record(const perf_event_header& header, std::string_view record, bool is_unpacked) {
  const std::string_view body = record.substr(sizeof header);
  const bool is_sample = header.type == PERF_RECORD_SAMPLE;
  const std::optional<size_t> known = events.size() > 1 ? event_with(read_perf_id(events[0].attr, is_sample, body)) : 0;
  if (events.empty() || (!known && is_sample)) return builder_.report("a record of an unknown event was skipped");
  const perf_event_attr& attr = events[known.value_or(0)].attr;
  const std::optional<PerfSample> sample = is_sample ? read_perf_sample(attr, body) : std::nullopt;
  if (is_sample && !sample) return builder_.report("a damaged sample was skipped");
  const PerfOrigin origin = sample ? sample->origin : read_perf_origin(attr, body);
  uint64_t time = origin.time;
  if ((attr.sample_type & PERF_SAMPLE_TIME) == 0) {
    if (is_sample && untimed_samples_++ == 0) builder_.remark(kUntimedRemark);
    time = untimed_samples_ * kMillisecond;
  }
  if (time > kLatestTime) return builder_.report("a record whose time is out of range was skipped");
  const auto offset = is_unpacked ? static_cast<int64_t>(unpacked_.size()) : record.data() - whole_.text().data();
  if (is_unpacked) unpacked_.append(record);
  order_.add({.time = time == 0 && !is_sample ? kStartOfTime : static_cast<Nanos>(time),
              .value = offset,
              .key = record.size(),
              .position = builder_.position.number,
              .name = static_cast<uint32_t>(known.value_or(0)),
              .depth = origin.core,
              .kind = ImportEvent::Kind::sample,
              .flags = is_unpacked ? uint8_t{1} : uint8_t{0}},
             {});
}

size_t PerfFile::read_records(std::string_view bytes, bool is_unpacked) {
  std::string_view rest = bytes;
  while (status_.ok()) {
    const auto header = PerfFields(rest).get<perf_event_header>();
    if (header.size < sizeof header || header.size > rest.size()) break;
    const std::string_view record = rest.substr(0, header.size);
    rest.remove_prefix(record.size());
    ++builder_.position.number;
    if (header.type < kAttrRecord) {
      keep_record(header, record, is_unpacked);
    } else if (!is_unpacked) {
      rest.remove_prefix(std::min<uint64_t>(read_own_record(header, record.substr(sizeof header), rest), rest.size()));
    }
    note_reading(record.size());
  }
  return bytes.size() - rest.size();
}

void PerfFile::unpack(std::string_view bytes) {
  constexpr size_t kRoom = size_t{256} << 10U;
  ZSTD_inBuffer in{bytes.data(), bytes.size(), 0};
  record_.resize(kRoom);
  for (bool has_more = true; has_more && status_.ok();) {
    ZSTD_outBuffer out{record_.data(), kRoom, 0};
    const size_t result = ZSTD_decompressStream(stream_.get(), &out, &in);
    has_more = in.pos < in.size || out.pos == kRoom;
    pending_.append(record_, 0, out.pos);
    pending_.erase(0, read_records(pending_, true));
    if (ZSTD_isError(result) != 0 || pending_.size() > UINT16_MAX)
      status_ = Error{fmt::format("its compressed records are damaged after record {}", builder_.position.number)};
    if ((unpacked_bytes_ += out.pos) > Input::kFreeBytes + Input::kMostGrowth * whole_.text().size())
      status_ = Error{"its compressed records expand to more than 400 times its size"};
  }
}

void PerfFile::note_reading(size_t bytes) {
  constexpr size_t kMostMappedBytes = size_t{16} << 20U;
  if ((read_bytes_ += bytes) < kMostMappedBytes) return;
  whole_.release();
  read_bytes_ = 0;
}

std::optional<PerfRecord> PerfFile::next() {
  const ImportEventReader* kept = status_.ok() ? order_.next() : nullptr;
  if (kept == nullptr) return std::nullopt;
  const ImportEvent& place = kept->item;
  const auto offset = static_cast<uint64_t>(place.value);
  if (place.flags != 0) {
    record_.resize(place.key);
    unpacked_.read(offset, record_);
  }
  note_reading(place.key);
  PerfFields in(place.flags != 0 ? std::string_view(record_) : whole_.text().substr(offset, place.key));
  builder_.position.number = place.position;
  const auto header = in.get<perf_event_header>();
  return PerfRecord{header, in.rest(), place.name, place.time, place.depth};
}

/// A format has lines such as "\tfield:long prev_state;\toffset:32;\tsize:8;".
std::optional<std::pair<size_t, size_t>> PerfFile::field_of(std::string_view tracepoint, std::string_view field) const {
  std::string_view format = tracepoint_formats_;
  const auto skip_past = [&](std::string_view mark) {
    const size_t position = format.find(mark);
    format.remove_prefix(position != std::string_view::npos ? position + mark.size() : format.size());
    return read_whole(format.substr(0, format.find(';'))).value_or(-1);
  };
  skip_past(fmt::format("name: {}\n", tracepoint));
  format = format.substr(0, format.find("print fmt:"));
  skip_past(fmt::format(" {}", field));
  const int64_t offset = skip_past("offset:");
  const int64_t size = skip_past("size:");
  if (offset < 0 || size <= 0) return std::nullopt;
  return std::pair(static_cast<size_t>(offset), static_cast<size_t>(size));
}

}  // namespace kymo::formats
