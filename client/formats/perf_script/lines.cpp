#include "client/formats/perf_script/lines.hpp"

#include <algorithm>
#include <charconv>
#include <span>
#include <vector>

#include "client/formats/streams/local_numbers.hpp"
#include "client/formats/streams/stack_text.hpp"

namespace kymo::formats::perf_lines {
namespace {

using namespace stack_text;

bool is_id(std::string_view text) {
  return is_digits(text) || text == "-1";
}

bool is_id_pair(std::string_view text) {
  const size_t slash = text.find('/');
  return slash != kNone && is_id(text.substr(0, slash)) && is_id(text.substr(slash + 1));
}

bool is_cpu(std::string_view text) {
  return text.starts_with('[') && text.ends_with(']') &&
         (is_digits(text.substr(1, text.size() - 2)) || text == "[-01]");
}

bool is_time_column(std::string_view text) {
  const size_t point = text.find_first_of(".,");
  return text.ends_with(':') && point != kNone && is_digits(text.substr(0, point)) &&
         is_digits(text.substr(point + 1, text.size() - point - 2));
}

bool names_thread_or_cpu(std::string_view text) {
  return is_id(text) || is_id_pair(text) || is_cpu(text);
}

/// Reads the columns before the time or the period, from the right, since the thread's name may be anything.
void read_thread(std::string_view line, std::span<const Word> words, Heading& heading) {
  const auto drop = [&](size_t count) { words = words.first(words.size() - count); };
  const auto from_end = [&](size_t index) { return index < words.size() ? words.rbegin()[index].text : ""; };
  constexpr std::string_view kDate = "2000-01-01";
  if (from_end(1).size() == kDate.size() && from_end(1)[4] == '-' && from_end(0).find(':') == 2) drop(2);
  if (from_end(0).find_first_not_of("KUHGgMESp") == kNone && names_thread_or_cpu(from_end(1))) drop(1);
  if (is_cpu(from_end(0))) drop(1);
  if (const std::string_view ids = from_end(0); is_id(ids) || is_id_pair(ids)) {
    if (is_id_pair(ids)) heading.pid = ids.substr(0, ids.find('/'));
    heading.tid = ids.substr(ids.find('/') + 1);
    drop(1);
  }
  if (!words.empty()) heading.comm = trimmed(line.substr(0, words.back().end));
}

/// Reads what follows the columns. A sampled address may come before the frame, and so may a tracepoint's fields.
void read_rest(std::string_view rest, Heading& heading) {
  const Word first = word_at(rest, 0);
  size_t start = is_hex(first.text) ? 0 : kNone;
  for (Word word = first; !word.text.empty(); word = word_at(rest, word.end)) {
    if (word.is_address()) start = word.end - word.width;
  }
  if (start != kNone) heading.frame = frame_in(rest.substr(start));
  if (heading.frame && heading.frame->module.empty() && !first.is_address()) heading.frame.reset();
  heading.has_fields = !first.text.empty() && (!heading.frame || start != 0);
}

}  // namespace

bool is_digits(std::string_view text) {
  return !text.empty() && std::all_of(text.begin(), text.end(), [](char each) { return each >= '0' && each <= '9'; });
}

bool is_hex(std::string_view text) {
  return !text.empty() && text.size() <= 16 && std::all_of(text.begin(), text.end(), [](char each) {
    return (each >= '0' && each <= '9') || (each >= 'a' && each <= 'f');
  });
}

uint64_t read_hex(std::string_view digits) {
  uint64_t value = 0;
  std::from_chars(digits.data(), digits.data() + digits.size(), value, 16);
  return value;
}

Word word_at(std::string_view line, size_t from) {
  const auto is_blank = [](char each) { return each == ' ' || each == '\t'; };
  const auto start = std::find_if_not(line.begin() + from, line.end(), is_blank);
  const auto end = std::find_if(start, line.end(), is_blank);
  const auto end_position = static_cast<size_t>(end - line.begin());
  return {{start, end}, end_position, end_position - from};
}

std::optional<FrameText> frame_in(std::string_view text) {
  const Word address = word_at(text, 0);
  if (!is_hex(address.text)) return std::nullopt;
  FrameText frame{address.text};
  text.remove_prefix(address.end);
  // Both a symbol and a module may have parentheses of their own.
  size_t open = kNone;
  for (size_t position = text.size(), depth = 0; text.ends_with(')') && open == kNone && position-- != 0;) {
    if (text[position] == ')') ++depth;
    if (text[position] == '(' && --depth == 0) open = position;
  }
  if (text.ends_with(')') && (open == kNone || text[open - 1] != ' '))
    open = text.rfind(" (/") != kNone ? text.rfind(" (/") + 1 : kNone;
  if (open != kNone) frame.module = text.substr(open + 1, text.size() - open - 2);
  frame.symbol = trimmed(text.substr(0, open));
  if (const size_t offset = frame.symbol.rfind("+0x"); offset != kNone && is_hex(frame.symbol.substr(offset + 3))) {
    frame.offset = frame.symbol.substr(offset + 3);
    frame.symbol = frame.symbol.substr(0, offset);
  }
  return frame;
}

std::string_view without_extras(std::string_view line) {
  for (const std::string_view field_start : {" ilen: ", " insn: ", " ABI:"})
    line = line.substr(0, line.find(field_start));
  if (const size_t branch = line.find("/0x"); branch != kNone) {
    const size_t start = line.rfind(" 0x", branch);
    if (start != kNone && is_hex(line.substr(start + 3, branch - start - 3))) line = line.substr(0, start);
  }
  if (const size_t target = line.find(") => "); target != kNone && is_hex(word_at(line, target + 4).text))
    line = line.substr(0, target + 1);
  return without_end_blanks(line);
}

Heading heading_in(std::string_view line) {
  constexpr size_t kMostColumns = 24;
  std::vector<Word> words;
  for (Word word = word_at(line, 0); !word.text.empty() && words.size() < kMostColumns; word = word_at(line, word.end))
    words.push_back(word);
  const auto find = [&](const auto& fits) {
    size_t index = 0;
    while (index < words.size() && !fits(index)) ++index;
    return index;
  };
  const auto is_event = [&](size_t index) {
    return index < words.size() && words[index].text.size() > 1 && words[index].text.ends_with(':');
  };

  Heading heading;
  size_t before = find([&](size_t index) { return is_time_column(words[index].text); });
  size_t after = before + 1;
  if (before < words.size()) {
    heading.time = words[before].text.substr(0, words[before].text.size() - 1);
    heading.is_certain = true;
    if (after < words.size() && is_digits(words[after].text) && (is_event(after + 1) || !words[after].is_address()))
      heading.period = words[after++].text;
    // Any other number before the event is an edited period, which must not be mistaken for the event's fields.
    size_t last = after;
    while (last < words.size() && !words[last].is_address() && read_local_number(words[last].text)) ++last;
    if (heading.period.empty() && last != after && is_event(last)) {
      heading.period = trimmed(line.substr(words[before].end, words[last - 1].end - words[before].end));
      after = last;
    }
  } else {
    const size_t address = find([&](size_t index) { return words[index].is_address(); });
    after =
        find([&](size_t index) { return index > 1 && is_event(index) && names_thread_or_cpu(words[index - 1].text); });
    heading.is_certain = after < address;
    // A thread's name may end in a colon too, so an event is the last of such words.
    if (!heading.is_certain) after = address != 0 && is_event(address - 1) ? address - 1 : address;
    before = after;
    const bool follows_id = before > 1 && (is_id_pair(words[before - 2].text) || is_cpu(words[before - 2].text));
    if (before != 0 && is_digits(words[before - 1].text) &&
        (follows_id || words[before - 1].width >= kPeriodWidth - (before == 1 ? 1 : 0)))
      heading.period = words[--before].text;
  }
  if (is_event(after)) {
    heading.event = words[after].text.substr(0, words[after].text.size() - 1);
    ++after;
  }
  read_thread(line, std::span(words).first(before), heading);
  read_rest(line.substr(after != 0 ? words[after - 1].end : 0), heading);
  return heading;
}

bool is_chain_line(std::string_view line) {
  const Word first = word_at(line, 0);
  if (!is_hex(first.text)) return false;
  if (line.starts_with('\t')) return true;
  // Tabs get lost where text is pasted.
  return (line.ends_with(')') || first.width > kAddressWidth) && !heading_in(line).is_certain;
}

}  // namespace kymo::formats::perf_lines
