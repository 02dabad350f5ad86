// ASAM MDF 4.1. A block says how long it is and where the next ones are, and the output may be a pipe. So a first walk
// counts the records, a second writes them, and a third the texts of messages. The blocks that describe them come last.
#include <fmt/core.h>

#include <map>

#include "client/capture/model/text.hpp"
#include "client/formats/walk/event_exporters.hpp"
#include "client/formats/walk/event_walk.hpp"

namespace kymo::formats {
namespace {

constexpr uint64_t kBlockHeaderBytes = 24;
constexpr uint64_t kIdentificationBytes = 64;
constexpr uint64_t kMdfHeadBytes = kIdentificationBytes + 104;
/// A conversion counts its texts in 16 bits. Two are reserved: one for no name, and one for all further names.
constexpr size_t kMostNames = UINT16_MAX - 2;

enum class ChannelType : uint8_t { value, variable_length, master };
enum class DataType : uint8_t { unsigned_integer = 0, signed_integer = 2, real = 4, utf8 = 7 };
enum class Conversion : uint8_t { linear = 1, value_to_text = 7 };
enum class Edge : uint8_t { begin, end, unfinished };

template <typename... Numbers>
std::string packed(Numbers... numbers) {
  std::string bytes;
  (bytes.append(reinterpret_cast<const char*>(&numbers), sizeof numbers), ...);
  return bytes;
}

std::string zeros(size_t count) {
  std::string bytes(count, '\0');
  return bytes;
}

uint64_t padding_after(uint64_t size) {
  return (8 - size % 8) % 8;
}

std::string block_start(std::string_view id, const std::vector<uint64_t>& links, uint64_t data_bytes) {
  std::string bytes = "##" + std::string(id) +
                      packed(uint32_t{0}, kBlockHeaderBytes + 8 * links.size() + data_bytes, uint64_t{links.size()});
  for (const uint64_t link : links) bytes += packed(link);
  return bytes;
}

/// One source's steps, as records that share a time.
struct Group {
  ExportStep first;
  uint64_t records = 0;
  uint64_t text_bytes = 0;
  bool is_real = false;
  std::map<NameId, uint32_t> numbers;  // of names, from 1
  // The file offsets of the group's blocks.
  uint64_t records_at = 0;
  uint64_t texts_at = 0;

  [[nodiscard]] bool has_texts() const {
    return first.kind == ExportStep::Kind::message || first.kind == ExportStep::Kind::bookmark;
  }
  [[nodiscard]] bool is_state() const {
    return first.kind == ExportStep::Kind::begin && first.track->kind == TrackKind::state;
  }
  [[nodiscard]] uint32_t record_bytes() const {
    return is_state()                                ? 12
           : first.kind == ExportStep::Kind::begin   ? 17
           : first.kind == ExportStep::Kind::message ? 20
                                                     : 16;
  }
  [[nodiscard]] uint32_t number_of(NameId name) const {
    const auto found = numbers.find(name);
    return found != numbers.end() ? found->second : UINT32_MAX;
  }
};

bool has_record(const ExportStep& step) {
  if (step.kind == ExportStep::Kind::frame) return step.length >= 0;
  return step.kind != ExportStep::Kind::flow &&
         (step.kind != ExportStep::Kind::end || step.track->kind != TrackKind::state);
}

/// A variable-length text entry: its length, and then the text.
std::string entry_of(std::string_view text) {
  const std::string safe = printable(text) + '\0';
  return packed(static_cast<uint32_t>(safe.size())) + safe;
}

/// The blocks that describe the data. Each is added after those that it links to.
class Description {
 public:
  Description(const EventWalk& walk, uint64_t start) : walk_(walk), start_(start) {
    seconds_ = add("CC", {0, text("s"), 0, 0}, conversion_start(Conversion::linear, 0, 2) + packed(0.0, 1e-9));
    edges_ = add_table({{0, text("begin")}, {1, text("end")}, {2, text("unfinished")}});
  }

  uint64_t add(std::string_view id, const std::vector<uint64_t>& links, const std::string& data) {
    const uint64_t offset = start_ + bytes.size();
    bytes += block_start(id, links, data.size()) + data;
    return offset;
  }

  uint64_t text(const std::string& words, std::string_view id = "TX") {
    uint64_t& offset = texts_[words];
    if (offset == 0) offset = add(id, {}, words + zeros(8 - words.size() % 8));
    return offset;
  }

  uint64_t add_group(const Group& group, uint64_t next) {
    const ExportStep& step = group.first;
    const ExportTrack& track = *step.track;
    std::string name = printable(step.kind == ExportStep::Kind::begin ? track.name : walk_.text(step.name));
    if (group.has_texts()) name = step.name != 0 ? name : std::string(noun_for(step)) + "s";
    if (name.empty()) name = noun_for(step);
    // Tools find a channel by its name alone.
    if (const uint64_t repeats = ++repeats_[name]; repeats > 1) name += fmt::format(" ({})", repeats);

    channel_ = 0;
    end_ = group.record_bytes();
    if (step.kind == ExportStep::Kind::counter) {
      add_channel(name, group.is_real ? DataType::real : DataType::signed_integer, 8, 0,
                  printable(walk_.text(step.unit)));
    } else if (step.kind == ExportStep::Kind::frame) {
      add_channel(name, DataType::unsigned_integer, 8, seconds_, "s");
    } else if (group.has_texts()) {
      if (step.kind == ExportStep::Kind::message) add_channel(name + ".tid", DataType::unsigned_integer, 4);
      add_channel(name, DataType::utf8, 8, 0, {}, ChannelType::variable_length, group.texts_at);
    } else {
      if (!group.is_state()) add_channel(name + ".edge", DataType::unsigned_integer, 1, edges_);
      if (!group.is_state()) add_channel(name + ".depth", DataType::unsigned_integer, 4);
      std::map<uint32_t, uint64_t> table{{0, text("(none)")}};
      for (const auto& entry : group.numbers) table[entry.second] = text(printable(walk_.text(entry.first)));
      add_channel(name, DataType::unsigned_integer, 4, add_table(table));
    }
    add_channel("time", DataType::unsigned_integer, 8, seconds_, "s", ChannelType::master);

    const bool is_thread = step.kind == ExportStep::Kind::begin && track.traits().has_own_zones;
    const std::string comment = fmt::format("{}s of {} (pid {}{})", noun_for(step), printable(track.process), track.pid,
                                            is_thread ? fmt::format(", tid {}", track.tid) : "");
    const uint64_t channels = add("CG", {0, channel_, text(name), 0, 0, text(comment)},
                                  packed(uint64_t{0}, group.records, uint64_t{0}, group.record_bytes(), uint32_t{0}));
    return add("DG", {next, channels, group.records_at, 0}, zeros(8));
  }

  std::string bytes;

 private:
  static std::string conversion_start(Conversion type, size_t references, size_t values) {
    return packed(type, uint8_t{0}, uint16_t{0}, static_cast<uint16_t>(references), static_cast<uint16_t>(values), 0.0,
                  0.0);
  }

  uint64_t add_table(const std::map<uint32_t, uint64_t>& texts) {
    std::vector<uint64_t> links(4);
    std::string data = conversion_start(Conversion::value_to_text, texts.size() + 1, texts.size());
    for (const auto& [value, offset] : texts) {
      data += packed(static_cast<double>(value));
      links.push_back(offset);
    }
    links.push_back(text("(other)"));
    return add("CC", links, data);
  }

  /// A group's channels are added from the end of its record to the start.
  void add_channel(const std::string& name, DataType data, uint32_t size, uint64_t conversion = 0,
                   const std::string& unit = {}, ChannelType type = ChannelType::value, uint64_t signal_data = 0) {
    end_ -= size;
    const uint8_t is_time = type == ChannelType::master ? 1 : 0;
    channel_ = add("CN", {channel_, 0, text(name), 0, conversion, signal_data, unit.empty() ? 0 : text(unit), 0},
                   packed(type, is_time, data, uint8_t{0}, end_, 8 * size) + zeros(60));
  }

  const EventWalk& walk_;
  uint64_t start_;
  std::unordered_map<std::string, uint64_t> texts_;
  std::unordered_map<std::string, uint64_t> repeats_;
  uint64_t seconds_ = 0;
  uint64_t edges_ = 0;
  uint64_t channel_ = 0;
  uint32_t end_ = 0;
};

class MdfWriter {
 public:
  MdfWriter(const ExportJob& job, Output& output) : job_(job), output_(output), walk_(job, output) {}

  Status write() {
    using Part = EventWalk::Part;
    const auto run = [&](Part part, double from, double to, void (MdfWriter::*take)(Group&, const ExportStep&)) {
      return walk_.run({.is_by_time = false, .has_samples = false, .part = part, .from = from, .to = to},
                       [&](const ExportStep& step) {
                         has_flows_ |= step.kind == ExportStep::Kind::flow;
                         if (has_record(step)) (this->*take)(groups_[step.source], step);
                       });
    };
    if (Status status = run(Part::all, 0, 0.4, &MdfWriter::count); !status.ok()) return status;
    const uint64_t end = lay_out_data();
    const std::string description = write_head(end);
    if (Status status = run(Part::all, 0.4, 0.95, &MdfWriter::write_record); !status.ok()) return status;
    if (Status status = run(Part::texts, 0.95, 1, &MdfWriter::write_text); !status.ok()) return status;
    align();
    if (output_.ok() && output_.size() != end) return Error{"the capture's file changed while it was being read"};
    output_.write(description);

    if (has_flows_) job_.on_loss("MDF has no flows, so they are left out");
    if (has_details_) job_.on_loss("the texts and numbers of zones are left out of MDF");
    if (has_too_many_names_) job_.on_loss("a channel can have 65,533 names, and further ones are written as (other)");
    if (job_.run.scope.event != 0) job_.on_loss("MDF has no samples, so their stacks are written as zones");
    return walk_.finish();
  }

 private:
  void count(Group& group, const ExportStep& step) {
    if (group.records++ == 0)
      group.first = {.kind = step.kind, .track = step.track, .name = step.name, .unit = step.unit};
    if (group.has_texts()) group.text_bytes += entry_of(step.text).size();
    if (step.kind == ExportStep::Kind::counter) group.is_real |= step.point->is_real;
    if (step.kind != ExportStep::Kind::begin) return;
    has_details_ |= !step.details.empty();
    if (group.numbers.size() < kMostNames) group.numbers.try_emplace(step.name, group.numbers.size() + 1);
    has_too_many_names_ |= !group.numbers.contains(step.name);
  }

  /// Assigns file offsets to the data blocks, and returns the offset at which they end.
  uint64_t lay_out_data() {
    uint64_t end = kMdfHeadBytes;
    const auto reserve_block = [&](uint64_t size) {
      return std::exchange(end, end + kBlockHeaderBytes + size + padding_after(size));
    };
    for (auto& [source, group] : groups_) group.records_at = reserve_block(group.records * group.record_bytes());
    for (auto& [source, group] : groups_) group.texts_at = group.has_texts() ? reserve_block(group.text_bytes) : 0;
    return end;
  }

  /// Writes the file's header, and returns the description blocks, which go at offset `end`.
  std::string write_head(uint64_t end) {
    Description description(walk_, end);
    uint64_t first_group = 0;
    for (auto each = groups_.end(); each != groups_.begin();)
      first_group = description.add_group((--each)->second, first_group);
    const uint64_t tool =
        description.text(R"(<FHcomment xmlns="http://www.asam.net/mdf/v4"><TX>exported</TX><tool_id>Kymo</tool_id>)"
                         "<tool_vendor>Kymo</tool_vendor><tool_version>" KYMO_VERSION "</tool_version></FHcomment>",
                         "MD");
    const uint64_t history = description.add("FH", {0, tool}, packed(read_clock(CLOCK_REALTIME)) + zeros(8));
    const uint64_t title = description.text(printable(job_.title));
    output_.write("MDF     4.10    Kymo    " + zeros(4) + packed(uint16_t{410}) + zeros(34));
    output_.write(block_start("HD", {first_group, history, 0, 0, 0, title}, 32) + packed(walk_.unix_origin()) +
                  zeros(24));
    return std::move(description.bytes);
  }

  void align() { output_.write(zeros(padding_after(output_.size()))); }

  void start_block(uint64_t offset, std::string_view id, uint64_t size) {
    if (std::exchange(block_, offset) == offset) return;
    align();
    output_.write(block_start(id, {}, size));
    open_.clear();
    text_offset_ = 0;
  }

  void write_record(Group& group, const ExportStep& step) {
    start_block(group.records_at, "DT", group.records * group.record_bytes());
    output_.write(packed(step.time));
    if (step.kind == ExportStep::Kind::counter) {
      output_.write(group.is_real ? packed(step.point->value()) : packed(step.point->number));
    } else if (step.kind == ExportStep::Kind::frame) {
      output_.write(packed(step.length));
    } else if (group.has_texts()) {
      output_.write(packed(std::exchange(text_offset_, text_offset_ + entry_of(step.text).size())));
      if (step.kind == ExportStep::Kind::message) output_.write(packed(step.track->tid));
    } else if (group.is_state()) {
      output_.write(packed(group.number_of(step.name)));
    } else {
      const bool begins = step.kind == ExportStep::Kind::begin;
      open_.resize(step.depth);
      if (begins) open_.push_back(group.number_of(step.name));
      const Edge edge = begins ? Edge::begin : step.is_unfinished ? Edge::unfinished : Edge::end;
      output_.write(packed(open_.empty() ? 0U : open_.back(), static_cast<uint32_t>(open_.size()), edge));
    }
  }

  void write_text(Group& group, const ExportStep& step) {
    start_block(group.texts_at, "SD", group.text_bytes);
    output_.write(entry_of(step.text));
  }

  const ExportJob& job_;
  Output& output_;
  EventWalk walk_;
  std::map<uint32_t, Group> groups_;  // by source
  uint64_t block_ = 0;                // offset of the block that is being written
  std::vector<uint32_t> open_;
  uint64_t text_offset_ = 0;
  bool has_flows_ = false;
  bool has_details_ = false;
  bool has_too_many_names_ = false;
};

}  // namespace

Status export_mdf(const ExportJob& job, Output& output) {
  return MdfWriter(job, output).write();
}

}  // namespace kymo::formats
