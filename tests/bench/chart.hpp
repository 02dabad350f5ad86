// The chart that summarizes a benchmark run.
#pragma once

#include <string>
#include <vector>

namespace kymo::bench {

/// Small bar charts of the figures, each on a scale of its own that starts at 0.
class Chart {
 public:
  struct Bar {
    std::string name;
    double value = 0;
  };
  struct Panel {
    std::string title;
    std::vector<Bar> bars;  // at most three
  };

  void add(Panel panel) { panels_.push_back(std::move(panel)); }
  [[nodiscard]] bool empty() const { return panels_.empty(); }
  [[nodiscard]] std::string svg() const;

 private:
  std::vector<Panel> panels_;
};

}  // namespace kymo::bench
