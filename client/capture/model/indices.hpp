// Typed indices into the lists of a snapshot, and the list type that accepts only its own kind of index.
#pragma once

#include <cassert>
#include <compare>
#include <cstdint>
#include <functional>
#include <type_traits>
#include <vector>

namespace kymo::capture {

/// A position in a list of `Item`, or none, which is the default and sorts last. An index converts to its number
/// implicitly, but is made from a number only explicitly, and never from an index of another kind.
template <typename Item>
class Index {
 public:
  constexpr Index() = default;
  template <typename Integer, typename = std::enable_if_t<std::is_integral_v<Integer>>>
  constexpr explicit Index(Integer number) : number_(static_cast<uint32_t>(number)) {}

  constexpr operator uint32_t() const { return number_; }
  constexpr Index& operator++() {
    ++number_;
    return *this;
  }

  constexpr bool operator==(const Index&) const = default;
  constexpr std::strong_ordering operator<=>(const Index& other) const { return number_ <=> other.number_; }
  // Without these, indices of different kinds would be compared as numbers.
  template <typename Other>
  bool operator==(const Index<Other>&) const = delete;
  template <typename Other>
  std::strong_ordering operator<=>(const Index<Other>&) const = delete;

 private:
  uint32_t number_ = UINT32_MAX;
};

struct Machine;
struct Process;
struct Track;
struct Series;

using MachineIndex = Index<Machine>;
using ProcessIndex = Index<Process>;
using TrackIndex = Index<Track>;
using SeriesIndex = Index<Series>;

constexpr MachineIndex kNoMachine{};
constexpr ProcessIndex kNoProcess{};
constexpr TrackIndex kNoTrack{};
constexpr SeriesIndex kNoSeries{};

static_assert(sizeof(TrackIndex) == 4 && std::is_trivially_copyable_v<TrackIndex>);
static_assert(!std::is_convertible_v<uint32_t, TrackIndex> && !std::is_constructible_v<TrackIndex, ProcessIndex>);

/// The indices from 0 up to `limit`, for a range-based loop.
template <typename Key>
struct IndexRange {
  struct Iterator {
    Key index;

    Key operator*() const { return index; }
    void operator++() { ++index; }
    bool operator==(const Iterator&) const = default;
  };

  Key limit;

  [[nodiscard]] Iterator begin() const { return {Key(0)}; }
  [[nodiscard]] Iterator end() const { return {limit}; }
};

/// A vector whose subscript is a `Key`. An index that comes from a file must be checked against `size()` first.
template <typename Key, typename Value>
class IndexedVector : public std::vector<Value> {
 public:
  using std::vector<Value>::vector;

  Value& operator[](Key index) {
    assert(index < this->size());
    return std::vector<Value>::operator[](index);
  }
  const Value& operator[](Key index) const {
    assert(index < this->size());
    return std::vector<Value>::operator[](index);
  }
  [[nodiscard]] const Value& at(Key index) const { return std::vector<Value>::at(index); }

  /// The index that the next value to be added will have.
  [[nodiscard]] Key next_index() const { return Key(this->size()); }
  [[nodiscard]] IndexRange<Key> indices() const { return {next_index()}; }
};

}  // namespace kymo::capture

template <typename Item>
struct std::hash<kymo::capture::Index<Item>> {
  size_t operator()(kymo::capture::Index<Item> index) const noexcept { return index; }
};
