#include "client/formats/import/pairing.hpp"

namespace kymo {
namespace {

class Pairing {
 public:
  Pairing(Catalog& catalog, Tape& pairs, Tape& texts)
      : catalog_(catalog), pairs_(pairs), texts_(texts), threads_(catalog.threads.size()) {}

  void take(const Item& item, std::string_view text) {
    switch (item.kind) {
      case Item::Kind::zone: return begin(threads_[item.thread], item, text);
      case Item::Kind::span: return begin(spans_[item.key], item, text);
      case Item::Kind::span_end: return end_span(item, text);
      default: return end_zone(item, text);
    }
  }

  void finish() {
    for (const Opens& opens : threads_) {
      for (const Open& open : opens)
        catalog_.report("a zone that never ends runs to the end, unfinished", open.item.place);
    }
    for (const auto& [key, opens] : spans_) {
      for (const Open& open : opens)
        catalog_.report("a span that never ends runs to the end, unfinished", open.item.place);
    }
  }

 private:
  struct Open {
    Item item;
    uint64_t offset;
  };
  using Opens = std::vector<Open>;

  [[nodiscard]] bool is_named_so(const Open& open, const Item& end) const {
    return end.name == 0 || catalog_.names[end.name].plain == catalog_.names[open.item.name].plain;
  }

  void begin(Opens& opens, Item item, std::string_view text) {
    constexpr size_t kMostOpen = size_t{1} << 20U;
    if (++open_count_ > kMostOpen)
      catalog_.status = Error{"it goes past the limit of 1,048,576 zones and spans open at once"};
    item.key = 0;
    item.depth = static_cast<uint32_t>(opens.size());
    opens.push_back({item, pairs_.size()});
    pairs_.append(as_text(bytes_of(item)));
    pairs_.append(text);
  }

  void close(Opens& opens, Opens::iterator open, const Item& end, std::string_view text) {
    open->item.value = end.time;
    if (end.kind != Item::Kind::cut) open->item.flags = Item::kIsPaired;
    if (!text.empty()) {
      open->item.key = texts_.size() + 1;
      texts_.append(as_text(bytes_of(end.text_size)));
      texts_.append(text);
    }
    pairs_.overwrite(open->offset, bytes_of(open->item));
    opens.erase(open);
    --open_count_;
  }

  void end_zone(const Item& end, std::string_view text) {
    Opens& opens = threads_[end.thread];
    if (!opens.empty() && is_named_so(opens.back(), end)) return close(opens, opens.end() - 1, end, text);
    // uftrace writes the end of a preemption, but not its begin.
    if (catalog_.names[end.name].text == "linux:schedule")
      return catalog_.report("the end of a preemption that has no begin was skipped", end.place);
    if (opens.empty()) return catalog_.report("an end without a begin was skipped", end.place);
    // Out of order, the next zone's begin may come before the end that has the same time.
    constexpr ptrdiff_t kFarthest = 64;
    for (auto open = opens.end() - 1;
         open != opens.begin() && open->item.time == end.time && opens.end() - open < kFarthest;) {
      if (!is_named_so(*--open, end)) continue;
      for (auto later = open + 1; later != opens.end(); ++later) --later->item.depth;
      return close(opens, open, end, text);
    }
    catalog_.report("an end that names another zone closed the innermost one", end.place);
    close(opens, opens.end() - 1, end, text);
  }

  void end_span(const Item& end, std::string_view text) {
    constexpr ptrdiff_t kFarthest = 1024;
    const auto found = spans_.find(end.key);
    if (found != spans_.end()) {
      Opens& opens = found->second;
      const auto last = opens.rbegin() + std::min(kFarthest, std::ssize(opens));
      const auto open = std::find_if(opens.rbegin(), last, [&](const Open& each) { return is_named_so(each, end); });
      if (open != last) {
        close(opens, open.base() - 1, end, text);
        if (opens.empty()) spans_.erase(found);
        return;
      }
    }
    catalog_.report("a span's end without a begin was skipped", end.place);
  }

  Catalog& catalog_;
  Tape& pairs_;
  Tape& texts_;
  std::vector<Opens> threads_;
  std::unordered_map<uint64_t, Opens> spans_;
  size_t open_count_ = 0;
};

}  // namespace

void pair_up(Sorter& edges, Catalog& catalog, Tape& pairs, Tape& texts, const std::function<bool()>& go_on) {
  Pairing pairing(catalog, pairs, texts);
  for (const ItemReader* next = nullptr; (next = edges.next()) != nullptr && go_on();)
    pairing.take(next->item, next->text);
  pairing.finish();
}

}  // namespace kymo
