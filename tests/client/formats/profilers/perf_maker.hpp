// Writes perf.data files for tests. All events have the same fields, of which the id comes first.
#pragma once

#include <linux/perf_event.h>

#include <string>
#include <vector>

#include "common/base/bytes.hpp"

namespace kymo::test {

/// The bytes of the values, one after another.
template <typename... Values>
std::string packed(const Values&... values) {
  return (std::string() + ... + std::string(as_text(bytes_of(values))));
}

class PerfMaker {
 public:
  struct Who {
    uint32_t pid = 0;
    uint32_t thread = 0;
    uint64_t time = 0;
    uint64_t core = 0;
  };

  /// The event's id is its number, from 1.
  perf_event_attr& add_event(const std::string& name, uint32_t type, uint64_t config) {
    names_.push_back(name);
    perf_event_attr& attr = attrs_.emplace_back();
    attr.type = type;
    attr.size = sizeof attr;
    attr.config = config;
    attr.sample_period = 1000;
    attr.sample_id_all = 1;
    attr.sample_type = PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_CPU |
                       PERF_SAMPLE_PERIOD | PERF_SAMPLE_CALLCHAIN;
    return attr;
  }

  static std::string record(uint32_t type, uint16_t misc, const std::string& body) {
    return packed(perf_event_header{type, misc, static_cast<uint16_t>(sizeof(perf_event_header) + body.size())}) + body;
  }
  static std::string padded(std::string text) {
    text.resize(text.size() / 8 * 8 + 8);
    return text;
  }

  /// Adds a record that is no sample.
  void add(uint32_t type, uint16_t misc, Who who, const std::string& body) {
    records += record(type, misc, body + packed(who, uint64_t{1}));
  }
  void name(Who who, const std::string& text) {
    add(PERF_RECORD_COMM, 0, who, packed(who.pid, who.thread) + padded(text));
  }
  /// `build_id` may be empty.
  void map(Who who, uint64_t start, uint64_t end, uint64_t offset, const std::string& path, std::string build_id = {}) {
    const auto size = static_cast<uint32_t>(build_id.size());
    build_id.resize(20);
    add(PERF_RECORD_MMAP2, size != 0 ? PERF_RECORD_MISC_USER | 1U << 14U : PERF_RECORD_MISC_USER, who,
        packed(who.pid, who.thread, start, end - start, offset, size) + build_id + packed(uint64_t{0}) + padded(path));
  }
  /// `chain` is innermost first, and `more` has the fields that follow it.
  void sample(uint64_t event, Who who, uint64_t period, const std::vector<uint64_t>& chain,
              const std::string& more = {}) {
    std::string body = packed(event, uint64_t{0}, who, period, uint64_t{chain.size()});
    for (const uint64_t address : chain) body += packed(address);
    records += record(PERF_RECORD_SAMPLE, PERF_RECORD_MISC_USER, body + more);
  }

  [[nodiscard]] std::string file() const {
    constexpr uint64_t kHeaderBytes = 104;
    constexpr uint64_t kEntryBytes = sizeof(perf_event_attr) + 16;
    std::string ids;
    std::string entries;
    for (uint64_t index = 0; index < attrs_.size(); ++index) {
      ids += packed(index + 1);
      entries += packed(attrs_[index], kHeaderBytes + 8 * index, uint64_t{8});
    }
    const uint64_t data = kHeaderBytes + ids.size() + entries.size();
    const uint64_t sections = data + records.size() + 32;
    const uint64_t none = 0;
    return "PERFILE2" +
           packed(kHeaderBytes, kEntryBytes, kHeaderBytes + ids.size(), entries.size(), data, records.size(), none,
                  none, uint64_t{1U << 1U | 1U << 12U}, none, none, none) +
           ids + entries + records +
           packed(sections, formats.size(), sections + formats.size(), descriptions().size()) + formats +
           descriptions();
  }

  [[nodiscard]] std::string pipe() const {
    std::string bytes = "PERFILE2" + packed(uint64_t{16});
    for (uint64_t index = 0; index < attrs_.size(); ++index) bytes += record(64, 0, packed(attrs_[index], index + 1));
    return bytes + record(80, 0, packed(uint64_t{12}) + descriptions()) +
           record(66, 0, packed(padded(formats).size())) + padded(formats) + records;
  }

  std::string records;
  std::string formats;  // of tracepoints

 private:
  [[nodiscard]] std::string descriptions() const {
    std::string bytes = packed(static_cast<uint32_t>(attrs_.size()), uint32_t{sizeof(perf_event_attr)});
    for (uint64_t index = 0; index < attrs_.size(); ++index) {
      const std::string text = padded(names_[index]);
      bytes.append(packed(attrs_[index], uint32_t{1}, static_cast<uint32_t>(text.size())))
          .append(text)
          .append(packed(index + 1));
    }
    return bytes;
  }

  std::vector<perf_event_attr> attrs_;
  std::vector<std::string> names_;
};

}  // namespace kymo::test
