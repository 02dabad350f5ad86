// Imports the Firefox Profiler's processed format, which samply writes too. Its times are milliseconds.
#include <set>

#include "client/capture/model/attributes.hpp"
#include "client/formats/builder/untimed.hpp"
#include "client/formats/firefox/tables.hpp"
#include "client/formats/importers.hpp"

namespace kymo::formats {
namespace {

std::optional<Nanos> nanos_of_millis(const JsonValue& value) {
  const std::optional<Nanos> time = read_decimal(value.text, 6);
  return time && is_time(*time) ? time : std::nullopt;
}

/// The times of a table's rows, which it has either whole or as the distance from the row before.
class FirefoxTimes {
 public:
  explicit FirefoxTimes(const JsonMembers& table)
      : are_deltas_(table["timeDeltas"]), times_(table[are_deltas_ ? "timeDeltas" : "time"]) {}

  std::optional<Nanos> next() {
    const std::optional<Nanos> time = nanos_of_millis(times_.next());
    if (!time || !are_deltas_) return time;
    return last_ = std::clamp(last_ + *time, kEarliestTime, kLatestTime);
  }

 private:
  bool are_deltas_;
  JsonElements times_;
  Nanos last_ = 0;
};

class FirefoxReader {
 public:
  FirefoxReader(Builder& builder, const JsonMembers& file)
      : builder_(builder), shared_(file["shared"]), libraries_(file["libs"]), shared_strings_(shared_["stringArray"]) {
    const JsonMembers meta(file["meta"]);
    interval_ = std::clamp<Nanos>(nanos_of_millis(meta["interval"]).value_or(0), 0, kSecond);
    builder.set_origin(nanos_of_millis(meta["startTime"]).value_or(0));
    if (shared_["stackTable"]) shared_tables_.emplace(builder, address_names_, shared_, shared_strings_, libraries_);
    JsonElements schemas(meta["markerSchema"]);
    for (JsonValue schema; schemas.next(schema);) read_schema(schema);
  }

  void read_thread(const JsonMembers& thread) {
    const Builder::Thread id =
        builder_.thread(thread["pid"].plain(), thread["tid"] ? thread["tid"].plain() : thread["name"].plain());
    builder_.name_thread(id, thread["name"].plain());
    if (thread["processName"]) builder_.name_process(id, thread["processName"].plain());
    const FirefoxColumn own_strings(thread["stringArray"]);
    const FirefoxColumn& strings = thread["stringArray"] ? own_strings : shared_strings_;
    std::optional<FirefoxTables> own_tables;
    if (!shared_tables_) own_tables.emplace(builder_, address_names_, thread, strings, libraries_);
    FirefoxTables& tables = shared_tables_ ? *shared_tables_ : *own_tables;
    read_samples(id, JsonMembers(thread["samples"]), tables, "");
    read_samples(id, JsonMembers(thread["jsAllocations"]), tables, "allocated by JavaScript");
    read_samples(id, JsonMembers(thread["nativeAllocations"]), tables, "allocated");
    read_markers(id, JsonMembers(thread["markers"]), strings);
  }

  /// A counter of memory has the change since its last sample. The others have an amount for each interval.
  void read_counter(const JsonMembers& counter) {
    const JsonValue samples =
        counter["samples"] ? counter["samples"] : JsonElements(counter["sampleGroups"]).next()["samples"];
    const JsonMembers table(samples);
    const bool is_memory = counter["category"].text == "Memory";
    const Builder::Thread of = builder_.thread(counter["pid"].plain(), counter["pid"].plain());
    const Builder::Name name = builder_.counter_name(counter["name"].plain(), is_memory ? "bytes" : "");
    FirefoxTimes times(table);
    JsonElements counts(table["count"]);
    double total = 0;
    for (JsonValue count; counts.next(count) && builder_.status().ok();) {
      const std::optional<Nanos> time = times.next();
      const std::optional<double> value = read_real(count.text);
      if (time && value) {
        builder_.counter(of, name, *time, is_memory ? total += *value : *value);
      } else {
        builder_.report("a counter's sample without a time or a value was skipped");
      }
    }
  }

 private:
  /// Notes the fields of markers whose values are indices of strings.
  void read_schema(const JsonValue& schema) {
    constexpr size_t kMostFields = 65536;
    JsonElements fields(schema["fields"] ? schema["fields"] : schema["data"]);
    for (JsonValue field; fields.next(field) && string_fields_.size() < kMostFields;) {
      const std::string_view format = field["format"].text;
      if (format == "unique-string" || format == "flow-id" || format == "terminating-flow-id")
        string_fields_.emplace(schema["name"].text, field["key"].text);
    }
  }

  void read_samples(Builder::Thread thread, const JsonMembers& table, FirefoxTables& tables, std::string_view name) {
    if (!table["stack"]) return;
    const std::string_view type = table["weightType"].text;
    const bool is_length = type == "tracing-ms";
    const bool is_count = !is_length && type != "bytes";
    const Builder::Event event = builder_.event(!name.empty() ? name
                                                : is_count    ? "samples"
                                                : is_length   ? "time"
                                                              : "bytes",
                                                is_count    ? ""
                                                : is_length ? "ns"
                                                            : "bytes");
    FirefoxTimes times(table);
    JsonElements stacks(table["stack"]);
    JsonElements weights(table["weight"]);
    for (JsonValue index; stacks.next(index) && builder_.status().ok(); ++builder_.position.number) {
      const std::optional<Nanos> time = times.next();
      const int64_t weight = table["weight"] ? read_decimal(weights.next().text, is_length ? 6 : 0).value_or(-1) : 1;
      const std::optional<Builder::Stack> stack =
          index ? tables.stack_for(index) : builder_.stack(Builder::Stack::empty, builder_.name(kNoStackName));
      if (weight < 0 || weight > (is_count ? int64_t{INT32_MAX} : Builder::kMostWeight)) {
        builder_.report("a sample whose weight is negative or out of range, as that of a free is, was skipped");
      } else if (!time || !stack) {
        builder_.report("a sample without a time, or whose stack is not in the table, was skipped");
      } else {
        builder_.sample(thread, event, *stack, *time,
                        is_count    ? interval_ * weight
                        : is_length ? weight
                                    : 0,
                        weight, is_count ? static_cast<uint32_t>(weight) : 1);
      }
    }
  }

  std::string details_of(const JsonValue& data, const FirefoxColumn& strings) {
    std::string details;
    std::string room;
    const std::string_view type = data["type"].text;
    JsonCursor members(data, JsonValue::Kind::object);
    for (JsonValue key, value; details.size() <= kMaxTextBytes && members.next_member(key, value);) {
      if (string_fields_.contains({type, key.text}) && !value.is_string()) value = strings[value];
      if (value) append_attribute(details, {key.text, attribute_value_of(value, room)});
    }
    return details;
  }

  /// Markers overlap freely, so those with a length are spans.
  void read_markers(Builder::Thread thread, const JsonMembers& table, const FirefoxColumn& strings) {
    JsonElements names(table["name"]);
    JsonElements starts(table["startTime"]);
    JsonElements ends(table["endTime"]);
    JsonElements phases(table["phase"]);
    JsonElements data(table["data"]);
    const auto key = static_cast<uint64_t>(thread);
    for (JsonValue index; names.next(index) && builder_.status().ok(); ++builder_.position.number) {
      const std::string name = strings[index].plain();
      const std::optional<Nanos> start = nanos_of_millis(starts.next());
      const std::optional<Nanos> end = nanos_of_millis(ends.next());
      const std::string_view phase = phases.next().text;
      const std::string details = details_of(data.next(), strings);
      if (phase == "0" && start) {
        builder_.instant(thread, *start, name, details);
      } else if (phase == "1" && start && end) {
        builder_.span(thread, builder_.name(name), *start, *end, details);
      } else if (phase == "2" && start) {
        builder_.begin_span(thread, key, builder_.name(name), *start, details);
      } else if (phase == "3" && end) {
        builder_.end_span(thread, key, builder_.name(name), *end, details);
      } else {
        builder_.report("a marker without a phase or a time was skipped");
      }
    }
  }

  Builder& builder_;
  AddressNames address_names_{builder_};
  JsonMembers shared_;
  FirefoxColumn libraries_;
  FirefoxColumn shared_strings_;
  std::optional<FirefoxTables> shared_tables_;
  std::set<std::pair<std::string_view, std::string_view>> string_fields_;  // a marker's type, and the field's key
  Nanos interval_ = 0;
};

}  // namespace

bool looks_like_firefox(std::string_view head) {
  return is_object_with(head, {"\"preprocessedProfileVersion\""}) ||
         is_object_with(head, {"\"meta\"", "\"interval\"", "\"startTime\""});
}

Status import_firefox(Input& input, Builder& builder) {
  return read_json_document(input, [&](const JsonMembers& file, const WholeInput& whole) -> Status {
    constexpr int64_t kOldestVersion = 33;  // the first whose markers have phases
    if (read_whole(file["meta"]["preprocessedProfileVersion"].text).value_or(0) < kOldestVersion)
      return Error{
          "it is a raw or old profile of Firefox; open it in the Firefox Profiler, and download it from there"};
    builder.position = {"sample or marker", 1};
    FirefoxReader reader(builder, file);
    JsonElements threads(file["threads"]);
    for (JsonValue thread; threads.next(thread) && builder.status().ok(); whole.release())
      reader.read_thread(JsonMembers(thread));
    JsonElements counters(file["counters"]);
    for (JsonValue counter; counters.next(counter);) reader.read_counter(JsonMembers(counter));
    return builder.status();
  });
}

}  // namespace kymo::formats
