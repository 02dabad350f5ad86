// Parses single lines of `perf script`. Each sample has a heading, of which any column may be missing:
//   COMM PID/TID [CPU] MISC TIME: PERIOD EVENT: FIELDS
// Its frames, `ADDRESS SYMBOL+OFFSET (MODULE)`, are on the lines below from the inside out, or else one ends the
// heading. Where the columns' forms leave a doubt, the widths to which perf pads them settle it.
#pragma once

#include <optional>
#include <string_view>

#include "client/namespaces.hpp"

namespace kymo::formats::perf_lines {

// Column widths in perf's output, including the blank before the column.
constexpr size_t kPeriodWidth = 11;
constexpr size_t kAddressWidth = 17;

bool is_digits(std::string_view text);
bool is_hex(std::string_view text);
uint64_t read_hex(std::string_view digits);

struct Word {
  std::string_view text;
  size_t end = 0;
  size_t width = 0;  // with the blanks before it

  [[nodiscard]] bool is_address() const { return width >= kAddressWidth && is_hex(text); }
};

/// Empty at the end of the line.
Word word_at(std::string_view line, size_t from);

struct FrameText {
  std::string_view address;
  std::string_view symbol;
  std::string_view module;
  std::string_view offset;
};

std::optional<FrameText> frame_in(std::string_view text);

/// The line without what perf may add after a sample's last frame: instructions, registers and branches.
std::string_view without_extras(std::string_view line);

struct Heading {
  std::string_view comm;
  std::string_view pid;
  std::string_view tid;
  std::string_view time;
  std::string_view period;
  std::string_view event;
  std::optional<FrameText> frame;
  bool has_fields = false;
  /// The line has a time, or an event after an id. Any other line counts as a heading only if frames go with it.
  bool is_certain = false;
};

Heading heading_in(std::string_view line);

/// Whether the line is a frame under a heading. A heading can look like one, since a thread's name, such as "dd", may
/// look like an address.
bool is_chain_line(std::string_view line);

}  // namespace kymo::formats::perf_lines
