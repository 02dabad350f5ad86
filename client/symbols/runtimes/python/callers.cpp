#include "client/symbols/runtimes/python/callers.hpp"

#include <algorithm>

namespace kymo::symbols::python {
namespace {

size_t count_shared(std::span<const Position> one, std::span<const Position> other) {
  return static_cast<size_t>(std::ranges::mismatch(one, other, {}, &Position::code, &Position::code).in1 - one.begin());
}

}  // namespace

void Callers::learn(std::span<const Position> stack) {
  ages_.resize(count_shared(stack, *last_));
  ages_.resize(stack.size());
  for (uint32_t& age : ages_) ++age;
  last_ = std::make_shared<std::vector<Position>>(stack.begin(), stack.end());
  for (size_t depth = 0; depth < stack.size(); ++depth) by_function_[stack[depth].code] = {last_, depth};
}

std::vector<Position> Callers::of(const std::shared_ptr<const Code>& function) const {
  // A frame that so many readings in a row have had was there at the sample too. Fewer will do where no reading says
  // otherwise.
  const auto older_than = [&](uint32_t least) {
    return std::span(*last_).first(
        static_cast<size_t>(std::ranges::count_if(ages_, [&](uint32_t age) { return age > least; })));
  };
  const std::span<const Position> settled = older_than(32);
  std::span<const Position> known = older_than(4);
  if (const auto found = by_function_.find(function); found != by_function_.end()) {
    const std::span callers = std::span(*found->second.stack).first(found->second.depth);
    const size_t shared = count_shared(callers, settled);
    if (shared == std::min(callers.size(), settled.size())) return {callers.begin(), callers.end()};
    known = settled.first(shared);
  }
  std::vector<Position> callers(known.begin(), known.end());
  callers.emplace_back();
  return callers;
}

}  // namespace kymo::symbols::python
