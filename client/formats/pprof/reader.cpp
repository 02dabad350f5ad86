// Imports pprof profiles. Field numbers are those of profile.proto. Samples refer to tables that mostly come after
// them, so they wait in a backlog.
#include <fmt/core.h>

#include <map>
#include <set>
#include <unordered_map>

#include "client/formats/builder/untimed.hpp"
#include "client/formats/importers.hpp"
#include "client/formats/streams/protobuf.hpp"

namespace kymo::formats {
namespace {

constexpr size_t kMostTypes = 64;
/// The limit on strings, mappings, functions, locations and their lines together.
constexpr size_t kMostEntries = 8'000'000;

enum ProfileField : uint64_t {
  kSampleType = 1,
  kSample,
  kMapping,
  kLocation,
  kFunction,
  kString,
  kDropFrames,
  kKeepFrames,
  kTime,
  kDuration,
  kPeriodType,
  kPeriod,
  kComment,
  kDefaultType,
  kDocumentation
};

uint32_t line_of(uint64_t number) {
  return number <= UINT32_MAX ? static_cast<uint32_t>(number) : 0;
}

/// Whether the file is in one of pprof's formats from before profile.proto.
bool is_legacy(std::string_view head) {
  for (const std::string_view start : {"heap profile: ", "heap_v2/", "--- heapz ", "--- contention", "--- mutex:",
                                       "--- threadz ", "goroutine profile: total ", "threadcreate profile: total "}) {
    if (head.starts_with(start)) return true;
  }
  // The CPU profile of gperftools, in words of either size.
  constexpr uint64_t kWideHeader[] = {0, 3};
  constexpr uint32_t kNarrowHeader[] = {0, 3};
  return head.starts_with(as_text(bytes_of(kWideHeader))) || head.starts_with(as_text(bytes_of(kNarrowHeader)));
}

/// The nanoseconds in one `unit`, or 0 if it is not a unit of time.
double nanos_in(std::string_view unit) {
  if (unit.ends_with("seconds")) unit.remove_suffix(1);
  return unit == "nanosecond" || unit == "ns"    ? 1
         : unit == "microsecond" || unit == "us" ? 1e3
         : unit == "millisecond" || unit == "ms" ? 1e6
         : unit == "second" || unit == "s"       ? 1e9
                                                 : 0;
}

class PprofReader {
 public:
  explicit PprofReader(Builder& builder) : builder_(builder) {}

  Status read(Input& input) {
    while (!input.peek().empty()) {
      const auto fault = [&, offset = input.offset()](std::string_view cause) {
        return input.status().ok() ? Error{fmt::format("byte {}: {}", offset, cause)} : input.status().error();
      };
      constexpr std::string_view kCut = "the profile is cut off, and its samples cannot be read without its tables";
      const std::string_view start = input.peek(kLongestFieldStart);
      const std::optional<uint64_t> size = size_of_field(start);
      if (!size) return fault(start.size() < kMaxVarintBytes ? kCut : "this is no protobuf field");
      if (*size > Input::kMostAtOnce) return fault("a field is longer than 64 MiB");
      const std::string_view whole = input.peek(*size).substr(0, *size);
      if (whole.size() < *size) return fault(kCut);
      input.skip(*size);
      ProtobufField field;
      if (!for_fields(whole, [&](const ProtobufField& only) {
            field = only;
            return true;
          }))
        return fault("this is no protobuf field");
      if (!take(field)) return fault(fmt::format("field {} of the profile is malformed", field.id));
      if (types_.size() > kMostTypes) return fault("there are more than 64 sample types");
      if (entries_ > kMostEntries) return fault("the profile's tables have more than 8,000,000 entries");
      if (text_.size() > Builder::kMostNameBytes) return fault("the profile's strings take more than 256 MiB");
      if (!backlog_.status().ok()) return backlog_.status();
    }
    return input.status().ok() ? add_samples() : input.status();
  }

 private:
  struct Type {
    uint64_t name = 0;
    uint64_t unit = 0;
    std::optional<Builder::Event> event;
    double scale = 0;
  };
  struct Mapping {
    uint64_t start = 0;
    uint64_t offset = 0;
    uint64_t file = 0;
  };
  struct Function {
    uint64_t name = 0;
    uint64_t system_name = 0;
    uint64_t file = 0;
    uint32_t start_line = 0;
    // What tells it from other functions with its name in its file.
    bool needs_start_line = false;
    bool needs_system_name = false;
  };
  struct Line {
    uint64_t function = 0;
    uint32_t line = 0;
    Builder::Name name = Builder::Name::none;  // none until a sample needs it
  };
  struct Location {
    uint64_t mapping = 0;
    uint64_t address = 0;
    uint32_t first_line = 0;  // index in `lines_` of the innermost line
    uint32_t lines = 0;
  };
  /// What a sample's labels say of its thread, and its other labels.
  struct Owner {
    std::string pid;
    std::string tid;
    std::string name;
    std::string attributes;  // an attribute list
  };

  bool take(const ProtobufField& field) {
    if (field.id <= kString && !field.has_bytes) return false;
    FieldNumbers numbers{};
    if (field.id <= kFunction && !read_numbers(field.bytes, numbers)) return false;
    if (field.id >= kMapping && field.id <= kString) ++entries_;
    switch (field.id) {
      case kSampleType: types_.push_back({numbers[1], numbers[2]}); break;
      case kSample: return take_sample(field.bytes);
      case kMapping: mappings_[numbers[1]] = {numbers[2], numbers[4], numbers[5]}; break;
      case kLocation: return take_location(field.bytes, numbers);
      case kFunction: functions_[numbers[1]] = {numbers[2], numbers[3], numbers[4], line_of(numbers[5])}; break;
      case kString: string_ends_.push_back(static_cast<uint32_t>(text_.append(field.bytes).size())); break;
      case kDropFrames: drops_frames_ = field.number != 0; break;
      case kTime: origin_ = static_cast<Nanos>(field.number); break;
      case kComment: has_comments_ = true; break;
      case kDefaultType: default_type_ = field.number; break;
      default: break;
    }
    return true;
  }

  bool take_sample(std::string_view message) {
    backlog_.add(message);
    size_t type = 0;
    return for_fields(message, [&](const ProtobufField& field) {
      FieldNumbers label{};
      if (field.id == 3) return read_numbers(field.bytes, label);
      return field.id > 2 || for_numbers(field, [&](uint64_t value) {
               if (field.id != 2 || type == kMostTypes) return;
               if (static_cast<int64_t>(value) > 0) totals_[type] += static_cast<double>(value);
               ++type;
             });
    });
  }

  bool take_location(std::string_view message, const FieldNumbers& numbers) {
    const auto first = static_cast<uint32_t>(lines_.size());
    const bool is_valid = for_fields(message, [&](const ProtobufField& field) {
      FieldNumbers line{};
      if (field.id != 4) return true;
      if (!read_numbers(field.bytes, line)) return false;
      if (++entries_ <= kMostEntries) lines_.push_back({line[1], line_of(line[2])});
      return true;
    });
    if (lines_.size() == first) lines_.emplace_back();
    locations_[numbers[1]] = {numbers[2], numbers[3], first, static_cast<uint32_t>(lines_.size() - first)};
    return is_valid;
  }

  std::string_view string_at(uint64_t index) {
    if (index >= string_ends_.size() && index != 0) builder_.report("a string that the profile lacks was left empty");
    if (index >= string_ends_.size()) return {};
    const uint32_t start = index != 0 ? string_ends_[index - 1] : 0;
    return std::string_view(text_).substr(start, string_ends_[index] - start);
  }

  /// A table of zeros would hide the data. So the default becomes the last type that has any, and the count of samples
  /// only if no other has.
  void choose_type_with_values() {
    const size_t named = usual_;
    if (counter_ && totals_[*counter_] != 0) usual_ = *counter_;
    for (size_t type = 0; type < types_.size(); ++type) {
      if (type != counter_ && totals_[type] != 0) usual_ = type;
    }
    if (usual_ != named) builder_.remark("the default sample type has no value above 0, so another is shown");
  }

  /// Finds the functions that share a name and a file, such as overloads and methods of different classes.
  void find_duplicate_names() {
    std::map<std::pair<std::string_view, std::string_view>, std::vector<Function*>> groups;
    for (auto& [id, function] : functions_) {
      if (std::max(function.name, function.file) < string_ends_.size())
        groups[{string_at(function.name), string_at(function.file)}].push_back(&function);
    }
    for (const auto& [key, group] : groups) {
      if (group.size() == 1) continue;
      std::set<uint32_t> start_lines;
      std::set<std::string_view> system_names;
      for (const Function* function : group) {
        if (function->start_line != 0) start_lines.insert(function->start_line);
        if (!mangled_name_of(*function).empty()) system_names.insert(mangled_name_of(*function));
      }
      for (Function* function : group) {
        function->needs_start_line = start_lines.size() > 1;
        function->needs_system_name = system_names.size() > 1;
      }
    }
  }

  /// Without an ending such as ".cold", which the compiler gives the parts and copies of one function.
  std::string_view mangled_name_of(const Function& function) {
    const std::string_view name = string_at(function.system_name);
    return name.starts_with("_Z") ? name.substr(0, name.find('.')) : std::string_view();
  }

  /// Makes an event of each sample type, but for the one that only counts the others' samples.
  Status choose_events() {
    if (types_.empty()) return Error{"the profile has no sample types"};
    usual_ = types_.size() - 1;
    for (size_t type = types_.size(); type-- != 0;) {
      const std::string_view name = string_at(types_[type].name);
      if (default_type_ != 0 && name == string_at(default_type_)) usual_ = type;
      if (name == "samples" && string_at(types_[type].unit) == "count") counter_ = type;
      if (totals_[type] > double{Builder::kMostWeight})
        return Error{"the values of one sample type add up to more than 2^60"};
    }
    if (totals_[usual_] == 0) choose_type_with_values();
    // Types that are no times are drawn as long as the usual one.
    double length = 0;
    for (size_t turn = 0; turn < types_.size(); ++turn) {
      const size_t type_index = (usual_ + turn) % types_.size();
      if (type_index == counter_ && type_index != usual_) continue;
      Type& type = types_[type_index];
      const std::string_view unit = string_at(type.unit);
      std::string name(string_at(type.name));
      const auto has_that_name = [&](const Type& other) { return other.event && string_at(other.name) == name; };
      if (name.empty() || std::any_of(types_.begin(), types_.end(), has_that_name))
        name += fmt::format("{}{}", name.empty() ? "value " : " ", type_index + 1);
      type.event = builder_.event(name, unit == "count" ? "" : nanos_in(unit) == 1 ? "ns" : unit);
      const double total = std::max(totals_[type_index], 1.0);
      type.scale = nanos_in(unit) != 0 ? std::min(nanos_in(unit), double{Builder::kMostWeight} / total)
                   : length != 0       ? length / total
                                       : nanos_per_weight(static_cast<int64_t>(total));
      if (length == 0) length = totals_[type_index] * type.scale;
    }
    return {};
  }

  Status add_samples() {
    builder_.position = {"sample", 1};
    if (Status status = choose_events(); !status.ok()) return status;
    // Kymo exports zones with these two sample types. Their names were chosen by the user, and are not functions.
    has_zones_ = types_.size() > 1 && string_at(types_[0].name) == "calls" && string_at(types_[1].name) == "time";
    find_duplicate_names();
    if (origin_ > 0 && is_time(origin_)) builder_.set_origin(origin_);
    builder_.remark(kUntimedRemark);
    if (drops_frames_) builder_.remark("the frames that the profile asks to have hidden were kept");
    if (has_comments_) builder_.remark("the profile's comments were skipped");
    builder_.position.number = 0;
    Status status = backlog_.replay([&](std::string_view message) {
      ++builder_.position.number;
      add_sample(message);
      return builder_.status().ok();
    });
    return status.ok() ? builder_.status() : status;
  }

  void add_sample(std::string_view message) {
    frames_.clear();
    values_.clear();
    Owner owner;
    for_fields(message, [&](const ProtobufField& field) {
      if (field.id == 1) for_numbers(field, [&](uint64_t location) { add_frames(location); });
      if (field.id == 2) {
        for_numbers(field, [&](uint64_t value) {
          if (values_.size() <= kMostTypes) values_.push_back(static_cast<int64_t>(value));
        });
      }
      if (field.id == 3) read_label(field.bytes, owner);
      return true;
    });
    if (values_.size() != types_.size()) return builder_.report("a sample without one value for each type was skipped");
    if (frames_.size() > Builder::kDeepestStack) {
      builder_.report("a stack that is too deep lost its outermost frames");
      frames_.resize(Builder::kDeepestStack);
    }
    if (frames_.empty()) frames_.push_back(builder_.name(kNoStackName));
    Builder::Stack stack = Builder::Stack::empty;
    std::reverse(frames_.begin(), frames_.end());
    for (const Builder::Name frame : frames_) stack = builder_.stack(stack, frame);
    const Builder::Thread thread = builder_.thread(owner.pid, owner.tid.empty() ? owner.name : owner.tid);
    if (!owner.name.empty() || owner.tid.empty())
      builder_.name_thread(thread, owner.name.empty() ? "stacks" : owner.name);

    const int64_t count = counter_ ? values_[*counter_] : 1;
    if (count > UINT32_MAX) builder_.report("a count of samples was cut to 2^32 - 1, and its weight kept");
    // Start with the default type: among events with equally many samples, the first is the default.
    for (size_t turn = 0; turn < types_.size(); ++turn) {
      const size_t type_index = (usual_ + turn) % types_.size();
      const Type& type = types_[type_index];
      // The default type keeps its zeros, so that no other type has more samples.
      if (!type.event || (values_[type_index] == 0 && (type_index != usual_ || count <= 0))) continue;
      if (values_[type_index] < 0) {
        builder_.report("a value below 0, as in a difference of profiles, was skipped");
        continue;
      }
      lay_sample(builder_, thread, *type.event, stack, clocks_[{thread, type_index}], type.scale, values_[type_index],
                 static_cast<uint32_t>(std::clamp<int64_t>(count, 1, UINT32_MAX)), owner.attributes);
    }
  }

  /// Producers spell the keys in many ways: "thread id", "thread_id", "thread.id".
  void read_label(std::string_view message, Owner& owner) {
    constexpr size_t kLongestKey = 16;
    FieldNumbers label{};
    read_numbers(message, label);
    std::string key;
    for (const char letter : string_at(label[1]).substr(0, kLongestKey)) {
      if (letter != ' ' && letter != '_' && letter != '.' && letter != '-')
        key += letter >= 'A' && letter <= 'Z' ? static_cast<char>(letter - 'A' + 'a') : letter;
    }
    std::string* part = key == "pid" || key == "processid" || key == "processpid"       ? &owner.pid
                        : key == "tid" || key == "threadid"                             ? &owner.tid
                        : key == "thread" || key == "threadname" || key == "threadcomm" ? &owner.name
                                                                                        : nullptr;
    if (part == nullptr) {
      if (owner.attributes.size() > kMaxTextBytes) return;
      const AttributeValue value = label[2] != 0 ? AttributeValue::of_text(string_at(label[2]).substr(0, kMaxTextBytes))
                                                 : AttributeValue::of_integer(static_cast<int64_t>(label[3]));
      return append_attribute(owner.attributes, {string_at(label[1]).substr(0, kMaxTextBytes), value});
    }
    if (label[2] != 0) *part = string_at(label[2]).substr(0, kMaxTextBytes);
    if (label[2] == 0) *(key == "thread" ? &owner.tid : part) = std::to_string(static_cast<int64_t>(label[3]));
  }

  void add_frames(uint64_t id) {
    if (frames_.size() > Builder::kDeepestStack) return;
    const auto found = locations_.find(id);
    if (found == locations_.end()) {
      builder_.report("a location that the profile lacks was named [unknown]");
      return frames_.push_back(builder_.name("[unknown]"));
    }
    const Location& location = found->second;
    for (Line& line : std::span(lines_).subspan(location.first_line, location.lines)) {
      if (frames_.size() > Builder::kDeepestStack) return;
      if (line.name == Builder::Name::none) line.name = name_for(location, line);
      frames_.push_back(line.name);
    }
  }

  Builder::Name name_for(const Location& location, const Line& line) {
    const auto entry = [](const auto& table, uint64_t id) {
      const auto found = id != 0 ? table.find(id) : table.end();
      return found != table.end() ? found->second : decltype(found->second){};
    };
    const Mapping mapping = entry(mappings_, location.mapping);
    const Function function = entry(functions_, line.function);
    const std::string_view module = string_at(mapping.file);
    std::string_view name = string_at(function.name);
    if (name.empty()) name = string_at(function.system_name);
    const std::string_view file = string_at(function.file);
    constexpr std::string_view kAnonymous = "(anonymous)";
    if (name.empty() && !file.empty() && location.address == 0) name = kAnonymous;
    if (!name.empty() && has_zones_) return builder_.name(name, file, line.line, module);
    if (!name.empty()) {
      // JavaScript's profilers leave out the start line, and give it as the frame's.
      const bool is_known_by_line = function.needs_start_line || name == kAnonymous;
      return builder_.function({.name = name,
                                .file = file,
                                .line = is_known_by_line && function.start_line != 0 ? function.start_line : line.line,
                                .module = module,
                                .discriminator = function.needs_system_name ? mangled_name_of(function) : "",
                                .is_line_of_sample = !is_known_by_line});
    }
    builder_.report("a location without a function was named by its address (`pprof -proto PROGRAM FILE` adds names)");
    if (module.empty()) return builder_.name(fmt::format("{:#x}", location.address));
    return builder_.name(fmt::format("{}+{:#x}", module.substr(module.rfind('/') + 1),
                                     location.address - mapping.start + mapping.offset),
                         file, line.line, module);
  }

  Builder& builder_;
  Backlog backlog_;
  std::vector<Type> types_;
  std::array<double, kMostTypes> totals_{};
  std::unordered_map<uint64_t, Mapping> mappings_;
  std::unordered_map<uint64_t, Function> functions_;
  std::unordered_map<uint64_t, Location> locations_;
  std::vector<Line> lines_;
  std::string text_;  // all strings
  std::vector<uint32_t> string_ends_;
  size_t entries_ = 0;
  uint64_t default_type_ = 0;
  Nanos origin_ = 0;
  bool drops_frames_ = false;
  bool has_comments_ = false;
  bool has_zones_ = false;

  // Indices in `types_`: the default type, and the type that counts samples.
  size_t usual_ = 0;
  std::optional<size_t> counter_;
  std::map<std::pair<Builder::Thread, size_t>, Nanos> clocks_;
  // The frames and values of the current sample.
  std::vector<Builder::Name> frames_;
  std::vector<int64_t> values_;
};

/// Whether the message has only fields that profile.proto allows for its type.
bool is_valid_message(const ProtobufField& message) {
  const uint64_t most = message.id == kSampleType || message.id == kPeriodType ? 2 : message.id == kSample ? 3 : 10;
  return for_fields(message.bytes, [&](const ProtobufField& field) {
    const bool may_have_bytes = message.id == kSample || (message.id == kLocation && field.id == 4);
    return field.id <= most && (may_have_bytes || !field.has_bytes);
  });
}

}  // namespace

// Protobuf has no signature, and even some text reads as a few numbers. So several fields must fit, and one of them
// must be a message or the empty first string.
bool looks_like_pprof(std::string_view head) {
  constexpr size_t kFieldsToTry = 16;
  size_t fields = 0;
  bool has_strings = false;
  bool has_evidence = false;
  for_fields(head, [&](const ProtobufField& field) {
    const bool is_message = field.id <= kFunction || field.id == kPeriodType;
    if (field.id > kDocumentation) return false;
    if (field.id != kComment && field.has_bytes != (is_message || field.id == kString)) return false;
    if (is_message && !is_valid_message(field)) return false;
    const bool is_first_string = field.id == kString && !std::exchange(has_strings, true);
    if (is_first_string && !field.bytes.empty()) return false;
    has_evidence = has_evidence || is_first_string || (is_message && !field.bytes.empty());
    return ++fields < kFieldsToTry;
  });
  return (has_evidence && fields >= 2) || is_legacy(head);
}

Status import_pprof(Input& input, Builder& builder) {
  if (is_legacy(input.peek(64))) {
    return Error{
        "this is a profile in one of pprof's older formats, which Kymo does not read; convert it with "
        "`pprof -proto -output NEW PROGRAM FILE`"};
  }
  return PprofReader(builder).read(input);
}

}  // namespace kymo::formats
