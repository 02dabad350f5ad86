#include "client/formats/trace_event/trace_event.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>

#include "client/formats/streams/decimal.hpp"
#include "client/formats/trace_event/words.hpp"

namespace kymo::formats {
namespace {

using Kind = JsonValue::Kind;

constexpr uint64_t word_of(std::string_view key) {
  uint64_t word = 0;
  for (size_t index = 0; index < key.size(); ++index) word |= static_cast<uint64_t>(key[index]) << 8 * index;
  return word;
}

bool is_true(const JsonValue& value) {
  return value.text == "true" || read_whole(value.text) == 1;
}

/// "0x1f" and 31 are one id.
std::string plain_id(const JsonValue& id) {
  uint64_t number = 0;
  const char* const end = id.text.data() + id.text.size();
  if (!id.text.starts_with("0x") && !id.text.starts_with("0X")) return id_of(id);
  const auto result = std::from_chars(id.text.data() + 2, end, number, 16);
  return result.ptr == end && result.ec == std::errc() ? std::to_string(number) : id_of(id);
}

/// As `id_of`, but it mostly needs no copy.
std::string_view id_in(const JsonValue& id, std::string& room) {
  if (!id) return {};
  const std::string_view text = id.plain(room);
  if (std::all_of(text.begin(), text.end(), [](char letter) { return letter >= '0' && letter <= '9'; })) return text;
  // A string such as "1e3" may be hexadecimal.
  const std::optional<int64_t> number =
      !id.is_string() || text.find('.') != std::string_view::npos ? read_whole(text) : std::nullopt;
  if (!number) return text;
  return room = std::to_string(*number);
}

/// Kymo writes a zone's further texts and numbers as "text 2", "number 2" and so on.
std::string_view without_repeat_count(std::string_view key) {
  const std::string_view word = key.substr(0, key.find(' '));
  const bool is_repeat = (word == kTextKey || word == kNumberKey) && key.size() > word.size() + 1 &&
                         key.find_first_not_of("0123456789", word.size() + 1) == std::string_view::npos;
  return is_repeat ? word : key;
}

}  // namespace

void TraceEvent::read(JsonCursor& cursor) {
  for (JsonValue* member : {&phase, &name, &category, &time, &duration, &pid, &tid, &arguments}) *member = {};
  if (std::exchange(has_rare_members, false)) *this = {};
  JsonCursor members = cursor;
  for (JsonValue key, value; members.next_member(key, value);) {
    // Bytes may be read past a key's end.
    const size_t size = std::min(key.text.size(), sizeof(uint64_t));
    const auto word = load<uint64_t>(as_bytes(key.text).data());
    const auto take_rare = [&](JsonValue& member) {
      member = value;
      has_rare_members = true;
    };
    switch (size < sizeof word ? word & ((uint64_t{1} << 8 * size) - 1) : key.text.size() == size ? word : 0) {
      case word_of("ph"): phase = value; break;
      case word_of("ts"): time = value; break;
      case word_of("pid"): pid = value; break;
      case word_of("tid"): tid = value; break;
      case word_of("name"): name = value; break;
      case word_of("cat"): category = value; break;
      case word_of("dur"): duration = value; break;
      case word_of("args"): arguments = value; break;
      case word_of("id"): take_rare(id); break;
      case word_of("id2"): take_rare(local_or_global_id); break;
      case word_of("scope"): take_rare(scope); break;
      case word_of("bp"): take_rare(binding); break;
      case word_of("bind_id"): take_rare(bind_id); break;
      case word_of("flow_in"): take_rare(flow_in); break;
      case word_of("flow_out"): take_rare(flow_out); break;
      case word_of("sf"): take_rare(frame); break;
      case word_of("weight"): take_rare(weight); break;
      case word_of("count"): take_rare(count); break;
      case word_of("unit"): take_rare(unit); break;
      default: break;
    }
  }
  cursor = members;
}

Builder::Thread TraceEvent::thread(Builder& builder) const {
  std::string rooms[2];
  const std::string_view process = id_in(pid, rooms[0]);
  // uftrace leaves out the tid of a process's main thread.
  return builder.thread(process, tid ? id_in(tid, rooms[1]) : process);
}

std::string id_of(const JsonValue& id) {
  std::string room;
  return std::string(id_in(id, room));
}

std::optional<Nanos> time_of(const JsonValue& value) {
  constexpr int kDigitsToNanos = 3;
  const std::optional<Nanos> time = value.kind == Kind::escaped_string ? read_decimal(value.plain(), kDigitsToNanos)
                                                                       : read_decimal(value.text, kDigitsToNanos);
  return time && is_time(*time) ? time : std::nullopt;
}

Builder::Name TraceEventTranslator::name_of(const TraceEvent& event) {
  if (!event.name || event.name.text.empty()) return Builder::Name::none;
  return builder_.name_in(event.category ? event.category.plain(rooms_[0]) : "", event.name.plain(rooms_[1]));
}

void TraceEventTranslator::add_details(const JsonValue& object, std::string_view prefix, int depth) {
  constexpr int kDeepest = 4;
  JsonCursor members(object, Kind::object);
  for (JsonValue key, value; details_.size() <= kMaxTextBytes && members.next_member(key, value);) {
    if (value.kind == Kind::object && depth < kDeepest) {
      add_details(value, std::string(prefix).append(key.plain(rooms_[0])).append("."), depth + 1);
      continue;
    }
    const std::string_view own_key = key.plain(rooms_[0]);
    const std::string whole_key = prefix.empty() ? "" : std::string(prefix).append(own_key);
    append_attribute(
        details_, {prefix.empty() ? without_repeat_count(own_key) : whole_key, attribute_value_of(value, rooms_[1])});
  }
}

std::string_view TraceEventTranslator::details_of(const TraceEvent& event) {
  if (event.arguments.text == "{}" || !event.arguments) return {};
  details_.clear();
  if (event.arguments.kind == Kind::object) {
    add_details(event.arguments, {}, 0);
  } else {
    append_attribute(details_, {kTextKey, attribute_value_of(event.arguments, rooms_[1])});
  }
  return details_;
}

std::optional<uint64_t> TraceEventTranslator::key_of(const TraceEvent& event, std::string_view kind) {
  const JsonValue local = event.local_or_global_id["local"];
  const JsonValue id = local ? local : event.id ? event.id : event.local_or_global_id["global"];
  if (!id) {
    builder_.report("an asynchronous event or a flow without an id was skipped");
    return std::nullopt;
  }
  text_ = plain_id(id);
  for (const std::string_view part :
       {event.category.text, event.scope.text, local ? id_in(event.pid, rooms_[0]) : "", kind})
    text_.append(1, '\0').append(part);
  return std::hash<std::string>()(text_);
}

void TraceEventTranslator::take(const TraceEvent& event, char phase, Nanos time) {
  switch (phase) {
    case 'X':
    case 'B':
    case 'E': return take_zone(event, phase, time);
    case 'i':
    case 'I':
    case 'R': return take_instant(event, phase, time);
    case 'C': return take_counters(event, time);
    case 'b':
    case 'e':
    case 'n':
    case 'S':
    case 'F':
    case 'T':
    case 'p': return take_span(event, phase, time);
    case 's':
    case 't':
    case 'f': return take_flow(event, phase, time);
    case 'N':
    case 'O':
    case 'D': return builder_.remark("an object's snapshot, birth or end (N, O or D) was skipped");
    case 'v':
    case 'V': return builder_.remark("a memory dump (v or V) was skipped");
    case 'c':
    case '(':
    case ')':
    case '=': return builder_.remark("a clock's synchronisation, a context or a link of ids was skipped");
    default: builder_.report("an event of an unknown phase was skipped");
  }
}

Nanos TraceEventTranslator::time_tolerance() const {
  Nanos last_digit = kMicrosecond;
  for (int power = 0; power > last_digit_ && last_digit > 1; --power) last_digit /= 10;
  if (last_digit_ == 0) return last_digit;
  // A tracer that writes fractions has computed with doubles. For times since 1970, those step by 250 ns.
  const double latest = static_cast<double>(latest_time_) / kMicrosecond;
  return last_digit + static_cast<Nanos>((std::nextafter(latest, INFINITY) - latest) * kMicrosecond);
}

Builder::Thread TraceEventTranslator::thread_of_zone(const TraceEvent& event, GpuRole role, Nanos time) {
  const Builder::Thread thread = event.thread(builder_);
  if (role == GpuRole::gpu_work || role == GpuRole::device_work)
    builder_.mark_as_device(thread, role == GpuRole::gpu_work);
  if (role != GpuRole::stream_sync) {
    last_sync_.reset();
    return thread;
  }
  const Builder::Thread syncs = builder_.thread(id_of(event.pid), "syncs of stream " + id_of(event.tid));
  last_sync_ = {thread, syncs, time};
  return syncs;
}

void TraceEventTranslator::take_zone(const TraceEvent& event, char phase, Nanos time) {
  constexpr int kNanosecondDigit = -3;
  if (last_digit_ > kNanosecondDigit)
    last_digit_ =
        std::min({last_digit_, digit_exponents(event.time.text).last, digit_exponents(event.duration.text).last});
  latest_time_ = std::max(latest_time_, time);
  const GpuRole role = gpu_role_of(event.category.text, event.name.text, event.arguments);
  const Builder::Thread thread = thread_of_zone(event, role, time);
  const Builder::Name name = name_of(event);
  if (phase == 'E' && event.arguments.text == kUnfinishedArguments) return builder_.cut(thread, time);
  if (phase == 'E') return builder_.end(thread, name, time, details_of(event));
  if (phase == 'B') {
    builder_.begin(thread, name, time, details_of(event));
  } else if (!event.duration || (event.duration.text.starts_with('-') && read_whole(event.duration.text) == -1)) {
    // Chrome and Perfetto write a zone that was still open in this way.
    builder_.report("a complete event without a duration runs to the end, unfinished");
    builder_.zone(thread, name, time, kEndOfTime, details_of(event));
  } else if (const std::optional<Nanos> duration = time_of(event.duration)) {
    builder_.zone(thread, name, time, std::min(time + *duration, kEndOfTime - 1), details_of(event));
    if (role == GpuRole::wait) builder_.gpu_wait(thread, name, time, time + *duration);
  } else {
    return builder_.report("an event whose duration is no number was skipped");
  }
  const bool arrives = is_true(event.flow_in);
  const bool departs = is_true(event.flow_out);
  if (event.bind_id && (arrives || departs)) {
    builder_.flow(thread, std::hash<std::string>()(plain_id(event.bind_id)), name,
                  !arrives  ? Phase::begin
                  : departs ? Phase::step
                            : Phase::end,
                  time);
  }
}

void TraceEventTranslator::take_instant(const TraceEvent& event, char phase, Nanos time) {
  text_ = event.name.plain(rooms_[1]);
  if (event.category.text == kEndCategory) return builder_.reach(time);
  if (event.category.text == kFrameCategory) return builder_.frame(event.thread(builder_), builder_.name(text_), time);
  if (phase == 'R') return builder_.bookmark(time, text_);
  builder_.instant(event.thread(builder_), time, text_, details_of(event));
}

void TraceEventTranslator::take_counters(const TraceEvent& event, Nanos time) {
  const Builder::Thread thread = event.thread(builder_);
  std::string family = event.name.plain();
  if (event.id) family.append(" ").append(id_in(event.id, rooms_[0]));
  JsonCursor members(event.arguments, Kind::object);
  bool is_empty = true;
  for (JsonValue key, value; members.next_member(key, value); is_empty = false) {
    const std::string_view digits = value.plain(rooms_[0]);
    const std::optional<int64_t> whole = read_integer(digits);
    const std::optional<double> real = whole ? 0 : read_real(digits);
    if (!real) {
      builder_.report("a counter's value that is no number was skipped");
      continue;
    }
    text_.assign(family, 0, kMaxTextBytes);
    const std::string_view member = key.plain(rooms_[0]);
    if (family.empty() || (member != "value" && member != family && !member.empty()))
      text_.append(family.empty() ? "" : " ").append(member);
    const Builder::Name name = event.unit ? builder_.counter_name(text_, event.unit.plain()) : builder_.name(text_);
    whole ? builder_.counter(thread, name, time, *whole) : builder_.counter(thread, name, time, *real);
  }
  if (is_empty) builder_.report("a counter event without values was skipped");
}

void TraceEventTranslator::take_span(const TraceEvent& event, char phase, Nanos time) {
  const Builder::Thread thread = event.thread(builder_);
  const Builder::Name name = name_of(event);
  if (event.category.text == kStateCategory) {
    if (phase == 'b') builder_.state(thread, name, time, builder_.name(event.arguments["value"].plain()));
    return builder_.reach(time);
  }
  if (phase == 'e' && event.arguments.text == kUnfinishedArguments) return builder_.reach(time);
  // A step of a span is one of length 0.
  if (phase == 'n' || phase == 'T' || phase == 'p') return builder_.span(thread, name, time, time, details_of(event));
  const std::optional<uint64_t> key = key_of(event, phase == 'S' || phase == 'F' ? "old" : "");
  if (!key) return;
  if (phase == 'b' || phase == 'S') return builder_.begin_span(thread, *key, name, time, details_of(event));
  builder_.end_span(thread, *key, name, time, details_of(event));
}

void TraceEventTranslator::take_flow(const TraceEvent& event, char phase, Nanos time) {
  const std::optional<uint64_t> key = key_of(event, event.name.text);
  if (!key) return;
  Builder::Thread thread = event.thread(builder_);
  if (last_sync_ && last_sync_->stream == thread && last_sync_->time == time) thread = last_sync_->row;
  builder_.flow(thread, *key, name_of(event),
                phase == 's'   ? Phase::begin
                : phase == 't' ? Phase::step
                               : Phase::end,
                time, phase == 'f' && event.binding.text != "e");
}

void TraceEventTranslator::take_metadata(const TraceEvent& event) {
  const std::string_view what = event.name.text;
  const JsonValue name = event.arguments["name"];
  const std::optional<int64_t> rank = read_decimal(event.arguments["sort_index"].text);
  if (what == "thread_name" && name) return builder_.name_thread(event.thread(builder_), name.plain(rooms_[0]));
  if (what == "process_name" && name) return builder_.name_process(event.thread(builder_), name.plain(rooms_[0]));
  if (what == "thread_sort_index" && rank) return builder_.rank_thread(event.thread(builder_), *rank);
  if (what == "process_sort_index" && rank) return builder_.rank_process(event.thread(builder_), *rank);
  builder_.remark("metadata other than names and their order was skipped");
}

}  // namespace kymo::formats
