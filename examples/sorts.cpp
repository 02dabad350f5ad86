// Sorts the same numbers in five ways, round after round. docs/tutorial.md finds the slow one.
//
//   kymo-sorts [NUMBERS [ROUNDS]]
#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <kymo/kymo.hpp>
#include <random>
#include <span>
#include <vector>

namespace {

using Numbers = std::span<int>;

// A zone for a handful of numbers would cost more than sorting them.
constexpr size_t kFew = 32;

void insertion_sort(Numbers numbers) {
  for (size_t next = 1; next < numbers.size(); ++next) {
    for (size_t place = next; place != 0 && numbers[place] < numbers[place - 1]; --place)
      std::swap(numbers[place], numbers[place - 1]);
  }
}

/// Returns where the pivot has gone. Those before it are less.
size_t partition(Numbers numbers) {
  KYMO_ZONE("partition");
  std::swap(numbers[numbers.size() / 2], numbers.back());
  size_t less = 0;
  for (int& number : numbers) {
    if (number < numbers.back()) std::swap(number, numbers[less++]);
  }
  std::swap(numbers[less], numbers.back());
  return less;
}

void quick_sort(Numbers numbers) {
  if (numbers.size() <= kFew) return insertion_sort(numbers);
  KYMO_ZONE("quick sort");
  const size_t pivot = partition(numbers);
  quick_sort(numbers.first(pivot));
  quick_sort(numbers.subspan(pivot + 1));
}

/// Swaps each pair that is `gap` apart and out of order. Returns whether there was one.
bool sweep(Numbers numbers, size_t gap) {
  KYMO_ZONE("sweep");
  bool has_swapped = false;
  for (size_t place = gap; place < numbers.size(); ++place) {
    if (numbers[place - gap] <= numbers[place]) continue;
    std::swap(numbers[place - gap], numbers[place]);
    has_swapped = true;
  }
  return has_swapped;
}

void comb_sort(Numbers numbers) {
  KYMO_ZONE("comb sort");
  for (size_t gap = numbers.size(); sweep(numbers, gap) || gap > 1;) gap = std::max<size_t>(gap * 10 / 13, 1);
}

void bubble_sort(Numbers numbers) {
  KYMO_ZONE("bubble sort");
  while (sweep(numbers, 1)) numbers = numbers.first(numbers.size() - 1);
}

void sift_down(Numbers heap, size_t parent) {
  for (size_t child = 2 * parent + 1; child < heap.size(); parent = child, child = 2 * parent + 1) {
    if (child + 1 < heap.size() && heap[child] < heap[child + 1]) ++child;
    if (heap[child] <= heap[parent]) return;
    std::swap(heap[parent], heap[child]);
  }
}

void heap_sort(Numbers numbers) {
  KYMO_ZONE("heap sort");
  {
    KYMO_ZONE("build the heap");
    for (size_t parent = numbers.size() / 2; parent-- != 0;) sift_down(numbers, parent);
  }
  KYMO_ZONE("take from the heap");
  for (size_t size = numbers.size(); size > 1; --size) {
    std::swap(numbers[0], numbers[size - 1]);
    sift_down(numbers.first(size - 1), 0);
  }
}

void merge_sort(Numbers numbers) {
  if (numbers.size() <= kFew) return insertion_sort(numbers);
  KYMO_ZONE("merge sort");
  const size_t half = numbers.size() / 2;
  merge_sort(numbers.first(half));
  merge_sort(numbers.subspan(half));
  KYMO_ZONE("merge");
  std::inplace_merge(numbers.begin(), numbers.begin() + static_cast<ptrdiff_t>(half), numbers.end());
}

}  // namespace

int main(int count, char** arguments) {
  const size_t size = count > 1 ? std::strtoul(arguments[1], nullptr, 10) : 2000;
  const size_t rounds = count > 2 ? std::strtoul(arguments[2], nullptr, 10) : 100;
  std::mt19937 random(1);
  std::vector<int> shuffled(size);
  for (size_t round = 0; round < rounds; ++round) {
    KYMO_FRAME("round");
    KYMO_ZONE("sort in every way");
    for (int& number : shuffled) number = static_cast<int>(random() % 1'000'000);
    for (const auto sort : {quick_sort, comb_sort, heap_sort, merge_sort, bubble_sort}) {
      std::vector<int> numbers = shuffled;
      sort(numbers);
      if (std::is_sorted(numbers.begin(), numbers.end())) continue;
      std::fputs("kymo-sorts: the numbers are not in order\n", stderr);
      return 1;
    }
  }
  KYMO_FRAME("round");
}
