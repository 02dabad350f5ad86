// Finds the callers of a function that a sample has caught, among the readings of the interpreter's frames around it.
#pragma once

#include "client/symbols/runtimes/python/objects.hpp"

namespace kymo::symbols::python {

/// For one thread, and one native call of the interpreter's loop. All stacks have their outermost frame first.
class Callers {
 public:
  /// Takes in a reading.
  void learn(std::span<const Position> stack);
  /// The callers that the function had in the last reading with it, unless the program has since moved on. A position
  /// without code stands for callers that are not known.
  [[nodiscard]] std::vector<Position> of(const std::shared_ptr<const Code>& function) const;
  [[nodiscard]] size_t size() const { return by_function_.size(); }

 private:
  /// A frame of a reading, which shares its callers with the other frames of that reading.
  struct Call {
    std::shared_ptr<const std::vector<Position>> stack;
    size_t depth = 0;
  };

  std::map<std::shared_ptr<const Code>, Call> by_function_;
  std::shared_ptr<const std::vector<Position>> last_ = std::make_shared<std::vector<Position>>();
  std::vector<uint32_t> ages_;  // for each of its frames, the number of readings in a row that have had it
};

}  // namespace kymo::symbols::python
