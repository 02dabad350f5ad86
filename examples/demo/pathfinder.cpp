#include "pathfinder.hpp"

#include <kymo/kymo.hpp>
#include <string>

namespace demo {
namespace {

constexpr int kSide = 1024;
constexpr int kSquares = kSide * kSide;

int neighbour(int square, int side) {
  constexpr int kSteps[] = {1, kSide, kSquares - 1, kSquares - kSide};
  return (square + kSteps[side]) % kSquares;
}

}  // namespace

void Pathfinder::load_level(int number) {
  const std::string name = "cavern " + std::to_string(number % 3 + 1);
  KYMO_STATE("level", "loading");
  KYMO_ZONE_DYNAMIC("load " + name);
  KYMO_ZONE_COLOR(0xe5534b);
  KYMO_ZONE_TEXT("on the main thread, in the middle of a frame");
  KYMO_MESSAGE_COLORED("loading " + name, 0xe5534b);
  {
    KYMO_ZONE("scatter walls");
    walls_.resize(kSquares);
    for (uint8_t& wall : walls_) wall = random_() % 100 < 38 ? 1 : 0;
  }
  for (int pass = 0; pass < 9; ++pass) {
    KYMO_ZONE("smooth walls");
    for (int square = 0; square < kSquares; ++square) {
      int around = walls_[square];
      for (int side = 0; side < 4; ++side) around += walls_[neighbour(square, side)];
      walls_[square] = around >= 3 ? 1 : 0;
    }
  }
  visits_.assign(kSquares, 0);
  KYMO_MESSAGE(name + " is ready");
  KYMO_STATE_NEUTRAL("level", "playing");
}

int Pathfinder::search(int from, int reach) {
  KYMO_FUNCTION();
  ++search_count_;
  std::vector<int> frontier{from};
  for (size_t next = 0; next < frontier.size() && frontier.size() < static_cast<size_t>(reach); ++next) {
    for (int side = 0; side < 4; ++side) {
      const int square = neighbour(frontier[next], side);
      if (walls_[square] != 0 || visits_[square] == search_count_) continue;
      visits_[square] = search_count_;
      frontier.push_back(square);
    }
  }
  return static_cast<int>(frontier.size());
}

void Pathfinder::plan_routes(int count) {
  KYMO_FUNCTION();
  int searched = 0;
  for (int route = 0; route < count; ++route) {
    searched += search(static_cast<int>(random_() % kSquares), static_cast<int>(2000 + random_() % 12000));
  }
  KYMO_COUNTER_UNIT("searched", searched, "squares");
}

}  // namespace demo
