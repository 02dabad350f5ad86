#include "client/viewer/timeline/marks.hpp"

#include <algorithm>

namespace kymo::viewer {
namespace {

void insert_by_time(std::vector<Bookmark>& all, Bookmark bookmark) {
  const auto position =
      std::partition_point(all.begin(), all.end(), [&](const Bookmark& each) { return each.time <= bookmark.time; });
  all.insert(position, std::move(bookmark));
}

bool has(const std::vector<Bookmark>& all, const Bookmark& bookmark) {
  return std::find(all.begin(), all.end(), bookmark) != all.end();
}

}  // namespace

void Marks::follow(const std::vector<Bookmark>& recorded) {
  if (recorded == recorded_) return;
  std::vector<Annotations*> versions{&now_, &saved_};
  for (std::deque<Annotations>* steps : {&undone_by_, &redone_by_}) {
    for (Annotations& step : *steps) versions.push_back(&step);
  }
  for (const Bookmark& bookmark : recorded_) {
    if (has(recorded, bookmark)) continue;
    for (Annotations* version : versions) std::erase(version->bookmarks, bookmark);
  }
  for (const Bookmark& bookmark : recorded) {
    if (has(recorded_, bookmark)) continue;
    for (Annotations* version : versions) {
      if (!has(version->bookmarks, bookmark)) insert_by_time(version->bookmarks, bookmark);
    }
  }
  recorded_ = recorded;
}

void Marks::commit(Annotations next, bool continues) {
  constexpr size_t kMostSteps = 200;
  if (next == now_) return;
  if (!continues || undone_by_.empty()) undone_by_.push_back(std::move(now_));
  if (undone_by_.size() > kMostSteps) undone_by_.pop_front();
  redone_by_.clear();
  now_ = std::move(next);
}

void Marks::step(std::deque<Annotations>& from, std::deque<Annotations>& to) {
  if (from.empty()) return;
  to.push_back(std::exchange(now_, std::move(from.back())));
  from.pop_back();
}

bool Marks::set_markers(std::optional<Nanos> first, std::optional<Nanos> second, bool continues) {
  if (now_.markers == std::array{first, second}) return false;
  Annotations next = now_;
  next.markers = {first, second};
  commit(std::move(next), continues);
  return true;
}

void Marks::put_bookmark(Bookmark bookmark, std::optional<size_t> replaced) {
  Annotations next = now_;
  std::vector<Bookmark>& all = next.bookmarks;
  if (replaced) all.erase(all.begin() + static_cast<ptrdiff_t>(*replaced));
  insert_by_time(all, std::move(bookmark));
  commit(std::move(next));
}

void Marks::remove_bookmark(size_t index) {
  Annotations next = now_;
  next.bookmarks.erase(next.bookmarks.begin() + static_cast<ptrdiff_t>(index));
  commit(std::move(next));
}

void Marks::remove_bookmark_near(Nanos time) {
  const std::vector<Bookmark>& all = now_.bookmarks;
  const auto nearest = std::min_element(all.begin(), all.end(), [&](const Bookmark& left, const Bookmark& right) {
    return std::abs(left.time - time) < std::abs(right.time - time);
  });
  if (nearest != all.end()) remove_bookmark(static_cast<size_t>(nearest - all.begin()));
}

void Marks::remove_bookmarks() {
  Annotations next = now_;
  next.bookmarks.clear();
  commit(std::move(next));
}

void Marks::add_pin(Pin pin) {
  Annotations next = now_;
  next.pins.push_back(std::move(pin));
  commit(std::move(next));
}

void Marks::remove_pin(size_t index) {
  Annotations next = now_;
  next.pins.erase(next.pins.begin() + static_cast<ptrdiff_t>(index));
  commit(std::move(next));
}

void Marks::flip_query(const std::string& query) {
  Annotations next = now_;
  if (std::erase(next.queries, query) == 0) next.queries.push_back(query);
  commit(std::move(next));
}

void Marks::set_inspectors(std::string text) {
  Annotations next = now_;
  next.inspectors = std::move(text);
  commit(std::move(next));
}

}  // namespace kymo::viewer
