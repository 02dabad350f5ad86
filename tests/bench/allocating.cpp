// kymo-workload-allocating ROUNDS: an allocation-heavy workload, like a parser or an interpreter. It builds random
// trees of strings and lists by recursion, which gives thousands of stacks, and keeps the latest few hundred trees.
#include <array>
#include <cstdio>
#include <cstdlib>
#include <memory>
#include <string>
#include <vector>

namespace {

struct Node {
  std::string text;
  std::vector<std::unique_ptr<Node>> children;
};

uint64_t state = 1;

uint64_t below(uint64_t limit) {
  state = state * 6364136223846793005U + 1442695040888963407U;
  return (state >> 33U) % limit;
}

std::unique_ptr<Node> make_value(int depth);

__attribute__((noinline)) void fill_word(Node& node) {
  // With a hundred sizes for each stack, heaptrack 1.4 runs out of memory.
  node.text.assign(size_t{16} << below(4), 'x');
}

__attribute__((noinline)) void fill_list(Node& node, int depth) {
  for (uint64_t left = 1 + below(4); left != 0; --left) node.children.push_back(make_value(depth - 1));
}

__attribute__((noinline)) void fill_pair(Node& node, int depth) {
  fill_word(node);
  node.children.reserve(2);
  node.children.push_back(make_value(depth - 1));
  node.children.push_back(make_value(depth - 1));
}

__attribute__((noinline)) std::unique_ptr<Node> make_value(int depth) {
  auto node = std::make_unique<Node>();
  switch (depth == 0 ? 0 : below(4)) {
    case 0: fill_word(*node); break;
    case 1: fill_pair(*node, depth); break;
    default: fill_list(*node, depth);
  }
  return node;
}

}  // namespace

int main(int count, char** arguments) {
  if (count != 2) return 2;
  std::array<std::unique_ptr<Node>, 256> kept;
  for (int64_t left = std::strtol(arguments[1], nullptr, 10); left > 0; --left)
    kept[below(kept.size())] = make_value(6);
  std::printf("%lu\n", state);
}
