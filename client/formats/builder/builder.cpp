#include "client/formats/builder/builder.hpp"

#include "client/derive/track_deriver.hpp"
#include "client/formats/builder/assembler.hpp"
#include "client/formats/builder/begin_order.hpp"
#include "client/formats/builder/memo.hpp"
#include "client/formats/builder/pairing.hpp"
#include "common/format/signature.hpp"

namespace kymo::formats {
namespace {

using EventType = ImportEvent::Kind;

template <typename Id>
uint32_t number_of(Id id) {
  return static_cast<uint32_t>(id);
}

/// Merges paired zones with zones that were given whole. Among the zones that a thread begins at one time, each list
/// keeps its own order, and between the lists the longer zone goes first.
bool sorts_before(const ImportEvent& paired, const ImportEvent& whole) {
  if (paired.time != whole.time) return paired.time < whole.time;
  if (paired.thread != whole.thread) return paired.thread < whole.thread;
  return paired.kind != EventType::zone || whole.kind != EventType::zone || paired.value >= whole.value ||
         paired.value == paired.time;
}

}  // namespace

struct Builder::Parts {
  explicit Parts(size_t sort_bytes)
      : edges(sort_bytes, catalog.status),
        wholes(sort_bytes, catalog.status),
        flows(sort_bytes, catalog.status),
        observations(sort_bytes, catalog.status) {}

  bool cover(Nanos time) {
    if (!is_time(time)) {
      catalog.report("an event whose time is out of range was skipped", *catalog.position);
      return false;
    }
    catalog.begin = std::min(catalog.begin, time);
    catalog.end = std::max(catalog.end, time);
    return true;
  }

  void add(Sorter& sorter, Thread thread, ImportEvent item, std::string_view text = {}) {
    if (!catalog.status.ok() || !cover(item.time)) return;
    item.thread = number_of(thread);
    item.position = catalog.encoded_position();
    text = catalog.bounded(text);
    item.text_size = static_cast<uint16_t>(text.size());
    Catalog::Entity& entity = catalog.threads[item.thread];
    catalog.processes[entity.process].is_used = true;
    entity.is_used |= item.kind == EventType::zone || item.kind == EventType::flow || item.kind == EventType::instant ||
                      item.kind == EventType::gpu_wait;
    sorter.add(item, text);
  }

  void add_whole(EventType kind, Thread thread, Name name, Nanos begin, Nanos end, std::string_view details) {
    if (end < begin) return catalog.report("a zone that ends before it begins was skipped", *catalog.position);
    const bool is_open = end == kEndOfTime;
    catalog.has_zone_with_length |= kind == EventType::zone && end != begin;
    if (is_open || !is_time(begin) || cover(end)) {
      add(wholes, thread,
          {.time = begin,
           .value = end,
           .name = number_of(name),
           .kind = kind,
           .flags = is_open ? ImportEvent::kIsOpen : uint8_t{}},
          details);
    }
  }

  void add_edge(EventType kind, Thread thread, uint64_t key, Name name, Nanos time, std::string_view details) {
    add(edges, thread,
        {.time = time,
         .value = kEndOfTime,
         .key = key,
         .name = number_of(name),
         .kind = kind,
         .flags = ImportEvent::kIsOpen | ImportEvent::kIsPaired},
        details);
  }

  void add_zone_edge(EventType kind, Thread thread, Name name, Nanos time, std::string_view details) {
    if (catalog.status.ok()) add_edge(kind, thread, catalog.threads[number_of(thread)].edges++, name, time, details);
  }

  void add_point(EventType kind, Thread of, Name name, Nanos time, int64_t value) {
    add(wholes, of, {.time = time, .value = value, .name = number_of(name), .kind = kind});
  }

  [[nodiscard]] uint64_t own_count() const { return edges.count() + wholes.count() + flows.count(); }

  Catalog catalog;
  Memo threads;
  Memo names;
  Sorter edges;  // begins and ends
  Sorter wholes;
  Sorter flows;
  Sorter observations;
  bool has_observed_events = false;
};

Builder::Builder(std::string title, size_t sort_bytes) : parts_(std::make_unique<Parts>(sort_bytes)) {
  parts_->catalog.title = std::move(title);
  parts_->catalog.position = &position;
}

Builder::~Builder() = default;

void Builder::report(std::string_view what) {
  parts_->catalog.report(what, position);
}

void Builder::report_cut(std::string_view what) {
  report(what);
  parts_->catalog.is_cut = true;
}

void Builder::remark(std::string_view what) {
  parts_->catalog.report(what, position, false);
}

Builder::Thread Builder::thread(std::string_view pid, std::string_view tid) {
  return Thread{parts_->threads(pid, tid, [&] { return parts_->catalog.add_thread(pid, tid); })};
}

void Builder::name_thread(Thread thread, std::string_view name) {
  parts_->catalog.threads[number_of(thread)].name = parts_->catalog.bounded(name);
}

void Builder::name_process(Thread of, std::string_view name) {
  Catalog& catalog = parts_->catalog;
  catalog.processes[catalog.threads[number_of(of)].process].name = catalog.bounded(name);
}

void Builder::mark_as_device(Thread thread, bool is_gpu) {
  parts_->catalog.threads[number_of(thread)].device = is_gpu ? kGpuUnit : kDeviceUnit;
}

void Builder::rank_thread(Thread thread, int64_t rank) {
  parts_->catalog.threads[number_of(thread)].rank = rank;
}

void Builder::rank_process(Thread of, int64_t rank) {
  parts_->catalog.processes[parts_->catalog.threads[number_of(of)].process].rank = rank;
}

void Builder::set_origin(Nanos unix_time) {
  parts_->catalog.origin = unix_time;
}

void Builder::set_time_tolerance(Nanos tolerance) {
  parts_->catalog.time_tolerance = tolerance;
}

Builder::Name Builder::name(std::string_view name) {
  return name_in({}, name);
}

Builder::Name Builder::name(std::string_view name, std::string_view file, uint32_t line, std::string_view module) {
  return Name{parts_->catalog.add_name({.text = name, .file = file, .module = module, .line = line})};
}

Builder::Name Builder::name_in(std::string_view category, std::string_view name) {
  return Name{
      parts_->names(category, name, [&] { return parts_->catalog.add_name({.text = name, .category = category}); })};
}

Builder::Name Builder::counter_name(std::string_view name, std::string_view unit) {
  return Name{parts_->catalog.add_name({.text = name, .unit = unit})};
}

Builder::Name Builder::function(const Function& function) {
  std::string signature(function.is_line_of_sample ? function.name : "");
  if (!function.discriminator.empty()) signature.append(signature.empty() ? "" : " #").append(function.discriminator);
  return Name{parts_->catalog.add_name({.text = function.name,
                                        .category = signature,
                                        .file = function.file,
                                        .unit = function.keeps_bare_name ? kLeadingFunctionUnit : kFunctionUnit,
                                        .module = function.module,
                                        .line = function.line})};
}

Builder::Stack Builder::stack(Stack callers, Name frame) {
  return Stack{parts_->catalog.add_stack(number_of(callers), number_of(frame))};
}

Builder::Event Builder::event(std::string_view name, std::string_view unit) {
  return Event{parts_->catalog.add_event(name, unit)};
}

void Builder::zone(Thread thread, Name name, Nanos begin, Nanos end, std::string_view details) {
  parts_->add_whole(EventType::zone, thread, name, begin, end, details);
}

void Builder::begin(Thread thread, Name name, Nanos time, std::string_view details) {
  parts_->add_zone_edge(EventType::zone, thread, name, time, details);
}

void Builder::end(Thread thread, Name name, Nanos time, std::string_view details) {
  parts_->add_zone_edge(EventType::end, thread, name, time, details);
}

void Builder::cut(Thread thread, Nanos time) {
  parts_->add_zone_edge(EventType::cut, thread, Name::none, time, {});
}

void Builder::gpu_wait(Thread thread, Name name, Nanos begin, Nanos end) {
  if (begin < end && is_time(end)) parts_->add_whole(EventType::gpu_wait, thread, name, begin, end, {});
}

void Builder::reach(Nanos time) {
  parts_->cover(time);
}

void Builder::begin_span(Thread of, uint64_t key, Name name, Nanos time, std::string_view details) {
  parts_->add_edge(EventType::span, of, key, name, time, details);
}

void Builder::end_span(Thread of, uint64_t key, Name name, Nanos time, std::string_view details) {
  parts_->add_edge(EventType::span_end, of, key, name, time, details);
}

void Builder::span(Thread of, Name name, Nanos begin, Nanos end, std::string_view details) {
  parts_->add_whole(EventType::span, of, name, begin, end, details);
}

void Builder::flow(Thread thread, uint64_t key, Name name, Phase phase, Nanos time, bool binds_to_next) {
  parts_->add(parts_->flows, thread,
              {.time = time,
               .value = static_cast<int64_t>(phase),
               .key = key,
               .name = number_of(name),
               .kind = EventType::flow,
               .flags = binds_to_next ? ImportEvent::kBindsToNext : uint8_t{}});
}

void Builder::join_flow(Thread thread, uint64_t key, Name name, Nanos time) {
  parts_->add(parts_->flows, thread,
              {.time = time,
               .value = static_cast<int64_t>(Phase::step),
               .key = key,
               .name = number_of(name),
               .kind = EventType::flow,
               .flags = ImportEvent::kMayBegin});
}

void Builder::instant(Thread thread, Nanos time, std::string_view text, std::string_view details) {
  parts_->add(parts_->wholes, thread, {.time = time, .value = std::ssize(text), .kind = EventType::instant},
              std::string(text).append(details));
}

void Builder::bookmark(Nanos time, std::string_view title) {
  constexpr size_t kMostBookmarks = 1000;
  Catalog& catalog = parts_->catalog;
  if (catalog.bookmarks.size() == kMostBookmarks) return report("a bookmark past the limit of 1,000 was skipped");
  if (parts_->cover(time)) catalog.bookmarks.push_back({time, std::string(catalog.bounded(title))});
}

void Builder::counter(Thread of, Name name, Nanos time, int64_t value) {
  parts_->add_point(EventType::integer, of, name, time, value);
}

void Builder::counter(Thread of, Name name, Nanos time, double value) {
  parts_->add_point(EventType::real, of, name, time, pack_real(value));
}

void Builder::frame(Thread of, Name name, Nanos time) {
  parts_->add_point(EventType::frame, of, name, time, 0);
}

void Builder::state(Thread of, Name variable, Nanos time, Name value) {
  parts_->add_point(EventType::state, of, variable, time, number_of(value));
}

void Builder::sample(Thread thread, Event event, Stack stack, Nanos time, Nanos length, int64_t weight, uint32_t count,
                     std::string_view details) {
  constexpr size_t kEnoughDistances = 1001;
  Catalog& catalog = parts_->catalog;
  if (stack == Stack::empty) stack = this->stack(stack, name("[unknown]"));
  const uint32_t track = catalog.add_sample_track(number_of(thread), number_of(event));
  if (!catalog.status.ok() || !parts_->cover(time)) return;
  weight = std::max<int64_t>(weight, 0);
  catalog.add_weight(number_of(event), weight);
  const Nanos last = std::exchange(catalog.sample_tracks[track].last_time, time);
  std::vector<Nanos>& distances = catalog.events[number_of(event)].distances;
  if (time > last && distances.size() < kEnoughDistances) distances.push_back(time - last);
  length = std::clamp<Nanos>(length, 0, kLatestTime);
  parts_->add(parts_->wholes, thread,
              {.time = time,
               .value = weight,
               .key = uint64_t{count} << 32U | number_of(stack),
               .name = track,
               .kind = EventType::sample},
              !details.empty() ? std::string(as_text(bytes_of(length))).append(details)
              : length != 0    ? as_text(bytes_of(length))
                               : std::string_view());
}

void Builder::observe(const Observation& observation) {
  constexpr size_t kLongestText = size_t{16} << 10U;
  if (!parts_->catalog.status.ok() || (observation.time != kStartOfTime && !parts_->cover(observation.time))) return;
  Observation kept = observation;
  kept.time = 0;
  kept.text = kept.text.substr(0, kLongestText);
  kept.addresses = kept.addresses.first(std::min(kept.addresses.size(), kMaxSampleDepth));
  Buffer bytes;
  kept.write(bytes, 0);
  parts_->observations.add(
      {.time = observation.time, .text_size = static_cast<uint16_t>(bytes.size()), .kind = EventType::instant},
      as_text(bytes.written()));
  parts_->has_observed_events |= observation.kind == Observed::sample ||
                                 (observation.kind >= Observed::switch_in && observation.kind <= Observed::blocked);
}

const Status& Builder::status() const {
  return parts_->catalog.status;
}

bool Builder::is_empty() const {
  return parts_->own_count() == 0 && !parts_->has_observed_events;
}

Result<std::shared_ptr<Capture>> Builder::finish(File file, const OnProgress& on_progress) {
  Catalog& catalog = parts_->catalog;
  if (!catalog.status.ok()) return catalog.status.error();
  if (is_empty()) {
    const std::vector<Remark> remarks = catalog.remarks();
    const auto cause = std::max_element(remarks.begin(), remarks.end(), [](const Remark& left, const Remark& right) {
      return !left.is_warning && right.is_warning;
    });
    return Error{"it has no events" + (cause != remarks.end() ? "; " + cause->text : "")};
  }
  auto capture = std::make_shared<Capture>(std::move(file), Store::Access::append);
  // A capture of observations alone can be derived again, with other symbols.
  capture->store.append(bytes_of(Preamble{.flags = kHasTracks | (parts_->own_count() != 0 ? kIsAssembled : 0)}));

  const uint64_t begins = parts_->edges.count() / 2;
  const auto total = static_cast<double>(parts_->own_count() + begins + parts_->observations.count());
  auto should_continue = [&, done = uint64_t{0}]() mutable {
    constexpr uint64_t kItemsPerProgressReport = 16384;
    if (++done % kItemsPerProgressReport == 0 && on_progress &&
        !on_progress(std::min(static_cast<double>(done) / total, 1.0)))
      catalog.status = cancelled();
    return catalog.status.ok();
  };
  // Begins and ends are paired first; at equal times, names and then the file's order decide. Only whole zones are then
  // put in order, since sorting the ends among the begins would break pairs of length 0. Nesting moves the zones that
  // overlap by the file's last digit until they fit.
  SpillFile pairs(catalog.status);
  SpillFile end_texts(catalog.status);
  pair_up(parts_->edges, catalog, pairs, end_texts, std::ref(should_continue));
  if (!catalog.status.ok()) return catalog.status.error();

  TrackDeriver deriver(search_paths);
  Indexer indexer(capture->store, capture->dictionary, {}, parts_->has_observed_events ? &deriver : nullptr);
  ImportStreams streams(catalog, capture->store, indexer);
  Assembler assembler(streams, end_texts);
  BeginOrder order(catalog.time_tolerance,
                   [&](const ImportEvent& item, std::string_view text) { assembler.take(item, text); });
  ImportEventReader paired(pairs, 0, pairs.size());
  bool has_paired = paired.advance();
  const ImportEventReader* whole = parts_->wholes.next();
  const ImportEventReader* flow = parts_->flows.next();
  while ((has_paired || whole != nullptr || flow != nullptr) && should_continue()) {
    const ImportEventReader* next =
        has_paired && (whole == nullptr || sorts_before(paired.item, whole->item)) ? &paired : whole;
    if (flow != nullptr && (next == nullptr || flow->item.time <= next->item.time)) next = flow;
    order.add(next->item, next->text);
    if (next == &paired) has_paired = paired.advance();
    if (next == whole) whole = parts_->wholes.next();
    if (next == flow) flow = parts_->flows.next();
  }
  order.finish();
  if (!catalog.status.ok()) return catalog.status.error();
  assembler.finish();
  if (parts_->has_observed_events) streams.add_observations(parts_->observations, std::ref(should_continue));
  if (!catalog.status.ok()) return catalog.status.error();
  streams.finish();
  indexer.write_manifest();
  if (!capture->store.status().ok()) return capture->store.status().error();
  capture->publish(indexer.snapshot());
  return capture;
}

}  // namespace kymo::formats
