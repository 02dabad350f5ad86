// The body of a `remark` chunk: a warning or a note, mostly about something that could not be observed.
#pragma once

#include <string>

#include "common/base/bytes.hpp"

namespace kymo::capture {

struct Remark {
  enum class Topic : uint8_t { other, limit, deadlock, missing_chart, gpu_request };

  std::string text;
  bool is_warning = false;
  uint64_t lost_records = 0;  // in place of a text
  Topic topic = Topic::other;
  // Of a missing chart.
  std::string chart;
  std::string cause;

  static Remark of_limit(const std::string& what);
  /// `cycle` follows the word "deadlock".
  static Remark of_deadlock(const std::string& cycle);

  /// The format stores only the text. This sets the topic and its fields from the text's fixed parts.
  void translate();

  void write(auto& out) const {
    out.put_text(text);
    out.put_uint(is_warning ? 1 : 0);
    out.put_uint(lost_records);
  }
  static Remark read(ByteReader& in);
};

}  // namespace kymo::capture
