#include "client/analysis/search/nearest_names.hpp"

#include <algorithm>
#include <numeric>
#include <tuple>
#include <utility>

#include "client/capture/model/text.hpp"

namespace kymo::analysis {
namespace {

/// The least edit distance from `wanted` to any substring of `name`, ignoring case.
size_t distance_into(std::string_view wanted, std::string_view name) {
  std::vector<size_t> costs(wanted.size() + 1);
  std::iota(costs.begin(), costs.end(), 0);
  size_t least = wanted.size();
  for (const unsigned char letter : name) {
    size_t diagonal = 0;
    for (size_t index = 1; index < costs.size(); ++index) {
      const size_t change =
          diagonal + (std::tolower(letter) != std::tolower(static_cast<unsigned char>(wanted[index - 1])) ? 1 : 0);
      diagonal = std::exchange(costs[index], std::min({change, costs[index] + 1, costs[index - 1] + 1}));
    }
    least = std::min(least, costs.back());
  }
  return least;
}

}  // namespace

std::string nearest_names(std::string_view wanted, const std::vector<std::string_view>& names) {
  constexpr size_t kSuggestions = 3;
  constexpr size_t kLongest = 120;
  std::vector<std::tuple<size_t, size_t, std::string_view>> near;
  for (const std::string_view name : names) {
    const std::string_view text = name.substr(0, kLongest);
    near.emplace_back(distance_into(wanted.substr(0, kLongest), text), text.size(), text);
  }
  std::sort(near.begin(), near.end());
  near.erase(std::unique(near.begin(), near.end()), near.end());
  std::string message;
  for (size_t index = 0; index < std::min(near.size(), kSuggestions); ++index) {
    message += (index != 0        ? ", '"
                : near.size() > 1 ? "; the nearest are '"
                                  : "; the only name is '") +
               printable(std::get<2>(near[index])) + "'";
  }
  return message;
}

}  // namespace kymo::analysis
