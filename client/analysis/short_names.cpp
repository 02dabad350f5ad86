#include "client/analysis/short_names.hpp"

#include <algorithm>

#include "client/capture/model/text.hpp"

namespace kymo::analysis {
namespace {

/// The characters of a name that are kept, and the room that they and the ellipses between them take.
class KeptCharacters {
 public:
  KeptCharacters(std::string_view name, size_t room) : name_(name), room_(room) {
    for (size_t offset = 0; offset < name.size(); ++offset) {
      if ((static_cast<uint8_t>(name[offset]) & 0xc0U) != 0x80U) offsets_.push_back(offset);
    }
    is_kept_.resize(offsets_.size());
  }

  [[nodiscard]] size_t size() const { return offsets_.size(); }
  /// The character that holds the byte, or the last one for an offset at the end.
  [[nodiscard]] size_t index_of(size_t offset) const {
    return static_cast<size_t>(std::ranges::upper_bound(offsets_, offset) - offsets_.begin()) - 1;
  }
  [[nodiscard]] char first_byte(size_t index) const { return name_[offsets_[index]]; }

  /// Returns false if there is no room for it.
  bool keep(size_t index) {
    if (is_kept_[index]) return true;
    // The character splits its gap, shortens it or closes it.
    const size_t gaps =
        (index != 0 && !is_kept_[index - 1] ? 1 : 0) + (index + 1 < size() && !is_kept_[index + 1] ? 1 : 0);
    if (used_ + gaps > room_) return false;
    used_ += gaps;
    is_kept_[index] = true;
    return true;
  }

  /// Keeps the word around a character, as far as there is room. A very long word is kept only near that character.
  void keep_word(size_t index) {
    constexpr size_t kReach = 12;
    const auto is_in_word = [&](size_t each) {
      const auto byte = static_cast<unsigned char>(first_byte(each));
      return std::isalnum(byte) != 0 || byte == '_' || byte >= 0x80;
    };
    if (!keep(index)) return;
    for (size_t next = index + 1; next < std::min(size(), index + kReach) && is_in_word(next) && keep(next);) ++next;
    for (size_t first = index; first != 0 && index - first < kReach && is_in_word(first - 1) && keep(first - 1);)
      --first;
  }

  [[nodiscard]] std::string text() const {
    std::string text;
    for (size_t index = 0; index < size(); ++index) {
      // An ellipsis would take as much room as a single character.
      const bool starts_gap = !is_kept_[index] && (index == 0 || is_kept_[index - 1]);
      const bool is_last = index + 1 == size();
      if (is_kept_[index] || (starts_gap && (is_last || is_kept_[index + 1]))) {
        text += name_.substr(offsets_[index], (is_last ? name_.size() : offsets_[index + 1]) - offsets_[index]);
      } else if (starts_gap) {
        text += "…";
      }
    }
    return text;
  }

 private:
  std::string_view name_;
  size_t room_;
  size_t used_ = 1;  // at first, one ellipsis stands for the whole name
  std::vector<size_t> offsets_;
  std::vector<bool> is_kept_;
};

/// The characters that are outside any brackets, with the outermost brackets themselves.
std::vector<size_t> outside_brackets(const KeptCharacters& name) {
  std::vector<size_t> indices;
  size_t depth = 0;
  for (size_t index = 0; index < name.size(); ++index) {
    const char byte = name.first_byte(index);
    if ((byte == '>' || byte == ')') && depth != 0) --depth;
    if (depth == 0) indices.push_back(index);
    if (byte == '<' || byte == '(') ++depth;
  }
  return indices;
}

}  // namespace

NameShortener::NameShortener(std::vector<std::string> names) : names_(std::move(names)) {
  std::sort(names_.begin(), names_.end());
}

std::vector<size_t> NameShortener::forks_of(std::string_view name) const {
  const auto agreement = [&](std::string_view other) {
    return static_cast<size_t>(std::mismatch(name.begin(), name.end(), other.begin(), other.end()).first -
                               name.begin());
  };
  std::vector<size_t> forks;
  // Of a sorted range of names, the first or the last is the one that agrees least.
  for (auto first = names_.begin(), last = names_.end(); first != last && (*first != name || last[-1] != name);) {
    const size_t fork = forks.emplace_back(std::min(agreement(*first), agreement(last[-1])));
    if (fork == name.size()) break;
    const std::string_view start = name.substr(0, fork + 1);
    first = std::partition_point(first, last, [&](std::string_view each) { return each < start; });
    last = std::partition_point(first, last, [&](std::string_view each) { return each.starts_with(start); });
  }
  return forks;
}

std::string NameShortener::shorten(std::string_view name, size_t characters) const {
  // The start has at least this many characters, and reaches on to the forks that are near it.
  constexpr size_t kStart = 4;
  if (count_characters(name) <= characters) return std::string(name);
  if (characters == 0) return {};
  // A compiler's suffix for its copy of a function says least, unless it is what tells names apart.
  for (const std::string_view suffix : {".isra.", ".constprop.", ".part."}) {
    const size_t at = name.find(suffix);
    if (at != std::string_view::npos && at != 0 && characters > 1 &&
        std::ranges::all_of(forks_of(name), [&](size_t fork) { return fork < at; }))
      return shorten(name.substr(0, at), characters - 1) + "…";
  }
  KeptCharacters kept(name, characters);
  std::vector<size_t> forks = forks_of(name);
  std::reverse(forks.begin(), forks.end());
  for (size_t& fork : forks) fork = kept.index_of(fork);
  for (const size_t fork : forks) kept.keep(fork);
  size_t start = std::min(kStart, characters / kStart);
  for (const size_t fork : forks) {
    if (fork < characters / 2) start = std::max(start, fork + 1);
  }
  for (size_t index = 0; index < start; ++index) kept.keep(index);
  for (const size_t fork : forks) {
    if (fork >= start) kept.keep_word(fork);
  }

  // The end gets two characters for each one of the start, since qualified names and paths end in what matters most.
  const std::vector<size_t> outside = outside_brackets(kept);
  for (size_t first = 0, last = outside.size(), turn = 0; first < last; ++turn) {
    if (!kept.keep(turn % 3 == 2 ? outside[first++] : outside[--last])) break;
  }
  for (size_t index = 0; index < kept.size() && kept.keep(index);) ++index;
  return kept.text();
}

std::string NameShortener::fit(std::string_view name, float room,
                               const std::function<float(std::string_view)>& width_of) const {
  constexpr size_t kMostCharacters = 400;
  std::string text = shorten(name, kMostCharacters);
  for (float width = width_of(text); width > room && !text.empty(); width = width_of(text)) {
    const size_t count = count_characters(text);
    const auto estimate = static_cast<size_t>(static_cast<float>(count) * std::max(room, 0.0F) / width);
    text = shorten(name, std::min(estimate, count - 1));
  }
  return text;
}

}  // namespace kymo::analysis
