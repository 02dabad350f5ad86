#include "client/formats/builder/pairing.hpp"

namespace kymo::formats {
namespace {

class Pairing {
 public:
  Pairing(Catalog& catalog, SpillFile& pairs, SpillFile& texts)
      : catalog_(catalog),
        pairs_(pairs),
        texts_(texts),
        threads_(catalog.threads.size()),
        mismatch_times_(catalog.threads.size(), kStartOfTime) {}

  void take(const ImportEvent& item, std::string_view text) {
    switch (item.kind) {
      case ImportEvent::Kind::zone: return begin(threads_[item.thread], item, text);
      case ImportEvent::Kind::span:
        ended_elsewhere_.erase(span_key(item));
        return begin(spans_[span_key(item)], item, text);
      case ImportEvent::Kind::span_end: return end_span(item, text);
      default: return end_zone(item, text);
    }
  }

  void finish() {
    for (const Opens& opens : threads_) {
      catalog_.has_zone_with_length |= !opens.empty();
      for (const Open& open : opens)
        catalog_.report("a zone that never ends runs to the end, unfinished", open.item.position);
    }
    for (const auto& [key, opens] : spans_) {
      for (const Open& open : opens)
        catalog_.report("a span that never ends runs to the end, unfinished", open.item.position);
    }
  }

 private:
  struct Open {
    ImportEvent item;
    uint64_t offset;    // of `item` among the pairs
    uint64_t sequence;  // of a zone: how many begins and ends its thread has before it in the file
  };
  using Opens = std::vector<Open>;
  /// A span's key, and the process in which it began.
  using SpanKey = std::pair<uint64_t, uint32_t>;
  using Spans = std::map<SpanKey, Opens>;
  struct EndedSpan {
    Open open;
    uint64_t end_position;
  };

  static constexpr std::string_view kUnmatchedSpanEnd = "a span's end without a begin was skipped";

  [[nodiscard]] SpanKey span_key(const ImportEvent& item) const {
    return {item.key, catalog_.threads[item.thread].process};
  }

  [[nodiscard]] bool is_named_so(const Open& open, const ImportEvent& end) const {
    return end.name == 0 || catalog_.names[end.name].plain == catalog_.names[open.item.name].plain;
  }

  void begin(Opens& opens, ImportEvent item, std::string_view text) {
    constexpr size_t kMostOpen = size_t{1} << 20U;
    if (++open_count_ > kMostOpen)
      catalog_.status = Error{"it goes past the limit of 1,048,576 zones and spans open at once"};
    const uint64_t sequence = std::exchange(item.key, 0);
    item.depth = static_cast<uint32_t>(opens.size());
    opens.push_back({item, pairs_.size(), sequence});
    pairs_.append(as_text(bytes_of(item)));
    pairs_.append(text);
  }

  void write_pair(Open open, const ImportEvent& end, std::string_view text) {
    open.item.value = end.time;
    if (end.kind != ImportEvent::Kind::cut) open.item.flags = ImportEvent::kIsPaired;
    if (!text.empty()) {
      open.item.key = texts_.size() + 1;
      texts_.append(as_text(bytes_of(end.text_size)));
      texts_.append(text);
    }
    pairs_.overwrite(open.offset, bytes_of(open.item));
  }

  void close(Opens& opens, Opens::iterator open, const ImportEvent& end, std::string_view text) {
    write_pair(*open, end, text);
    opens.erase(open);
    --open_count_;
  }

  /// The open zone that an end belongs to, or `opens.end()` if its name fits none. That is the innermost one, unless
  /// times leave the order in doubt: among zones that began together, and where a zone begins just as another ends.
  /// There names decide, and then the file's order, in which an end follows its own begin most closely.
  Opens::iterator zone_for(Opens& opens, const ImportEvent& end) const {
    constexpr ptrdiff_t kFarthest = 64;
    // The subtraction wraps around for a begin that comes after the end, which makes that begin the farthest.
    const auto distance = [&](const Open& open) { return end.key - open.sequence; };
    auto best = opens.end();
    bool is_in_doubt = true;
    for (auto open = opens.end(); open != opens.begin() && opens.end() - open < kFarthest;) {
      --open;
      if (is_named_so(*open, end)) {
        if (distance(*open) == 1 && (is_in_doubt || end.name != 0)) return open;
        const bool is_closer = best == opens.end() || (open->sequence < end.key && distance(*open) < distance(*best));
        if (is_in_doubt && is_closer) best = open;
      }
      is_in_doubt = is_in_doubt && open != opens.begin() &&
                    (open->item.time == end.time || open->item.time == (open - 1)->item.time);
      if (!is_in_doubt && best != opens.end()) break;
    }
    return best;
  }

  void end_zone(const ImportEvent& end, std::string_view text) {
    Opens& opens = threads_[end.thread];
    auto open = zone_for(opens, end);
    // Some tracers write ends that have one time from the outside in. Once one of those has closed a zone with another
    // name, the names of the rest would mislead.
    if (open == opens.end() || (end.time == mismatch_times_[end.thread] && open + 1 != opens.end())) {
      // uftrace writes the end of a preemption, but not its begin.
      if (catalog_.names[end.name].text == "linux:schedule")
        return catalog_.report("the end of a preemption that has no begin was skipped", end.position);
      if (opens.empty()) return catalog_.report("an end without a begin was skipped", end.position);
      catalog_.report("an end that names another zone closed the innermost one", end.position);
      mismatch_times_[end.thread] = end.time;
      open = opens.end() - 1;
    }
    // The zones above this one on the stack are not inside it, and those that began at the same time enclose it.
    for (auto later = open + 1; later != opens.end(); ++later) {
      --later->item.depth;
      if (later->item.time == open->item.time) ++open->item.depth;
    }
    catalog_.has_zone_with_length |= end.time != open->item.time;
    close(opens, open, end, text);
  }

  /// The latest span with the end's name, or `opens.end()`.
  Opens::iterator span_for(Opens& opens, const ImportEvent& end) const {
    constexpr ptrdiff_t kFarthest = 1024;
    const auto last = opens.rbegin() + std::min(kFarthest, std::ssize(opens));
    const auto open = std::find_if(opens.rbegin(), last, [&](const Open& each) { return is_named_so(each, end); });
    return open != last ? open.base() - 1 : opens.end();
  }

  /// Each process may number its spans from 1, yet a span may also end in another process than it began in. So an end
  /// takes a span of its own process, and only if there is none, the latest one from elsewhere.
  Spans::iterator spans_for(const ImportEvent& end) {
    const auto own = spans_.find(span_key(end));
    if (own != spans_.end() && span_for(own->second, end) != own->second.end()) return own;
    auto latest = spans_.end();
    Nanos latest_time = kStartOfTime;
    auto each = spans_.lower_bound({end.key, 0});
    for (size_t tried = 0; tried < kMostProcessesToSearch && each != spans_.end() && each->first.first == end.key;
         ++each, ++tried) {
      const auto open = span_for(each->second, end);
      if (open == each->second.end() || open->item.time < latest_time) continue;
      latest = each;
      latest_time = open->item.time;
    }
    return latest;
  }

  void end_span(const ImportEvent& end, std::string_view text) {
    constexpr size_t kMostRemembered = 65'536;
    if (const auto spans = spans_for(end); spans != spans_.end()) {
      const auto open = span_for(spans->second, end);
      if (spans->first != span_key(end)) {
        if (ended_elsewhere_.size() == kMostRemembered) ended_elsewhere_.clear();
        ended_elsewhere_[spans->first] = {*open, end.position};
      }
      close(spans->second, open, end, text);
      if (spans->second.empty()) spans_.erase(spans);
      return;
    }
    const auto ended = ended_elsewhere_.find(span_key(end));
    if (ended == ended_elsewhere_.end() || !is_named_so(ended->second.open, end))
      return catalog_.report(kUnmatchedSpanEnd, end.position);
    // The span ends in its own process after all. So the earlier end belonged to a span that began before the trace.
    catalog_.report(kUnmatchedSpanEnd, ended->second.end_position);
    write_pair(ended->second.open, end, text);
    ended_elsewhere_.erase(ended);
  }

  Catalog& catalog_;
  SpillFile& pairs_;
  SpillFile& texts_;
  std::vector<Opens> threads_;
  std::vector<Nanos> mismatch_times_;  // by thread: when an end last closed a zone with another name
  Spans spans_;
  std::map<SpanKey, EndedSpan> ended_elsewhere_;  // spans that an end in another process has closed
  size_t open_count_ = 0;
};

}  // namespace

void pair_up(Sorter& edges, Catalog& catalog, SpillFile& pairs, SpillFile& texts,
             const std::function<bool()>& should_continue) {
  Pairing pairing(catalog, pairs, texts);
  for (const ImportEventReader* next = nullptr; (next = edges.next()) != nullptr && should_continue();)
    pairing.take(next->item, next->text);
  pairing.finish();
}

}  // namespace kymo::formats
