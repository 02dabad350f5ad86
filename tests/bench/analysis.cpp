// Benchmarks of the analysis: the cost of queries, and whether a comparison tells noise from a slowdown.
#include <fmt/core.h>

#include <random>

#include "client/analysis/calls/call_tree.hpp"
#include "client/analysis/units.hpp"
#include "client/capture/index/zone_walk.hpp"
#include "client/viewer/models/queries/job.hpp"
#include "tests/bench/memory.hpp"
#include "tests/bench/parts.hpp"
#include "tests/bench/variant.hpp"
#include "tests/support/queries.hpp"
#include "tests/support/x_display.hpp"

namespace kymo::bench {
namespace {

using namespace kymo::test;

/// The slow reference for `call_tree`. It uses the index only to find the range's blocks, and then reads every event.
class Scan {
 public:
  Scan(Capture& capture, const Scope& scope) : capture_(capture), range_(scope.range) {
    read(capture.snapshot()->tracks.at(scope.tracks.at(0))->roots);
    cut(kEndOfTime);
  }

  [[nodiscard]] bool agrees_with(const CallTree& tree) {
    std::vector<uint32_t> rows{0};
    for (const TreeNode& node : std::span(tree.nodes).subspan(1)) {
      const PathRow& row = paths_.rows[rows.emplace_back(paths_.child(rows[node.parent], node.label))];
      if (row.finished != node.count || row.inclusive != node.total) return false;
    }
    // The scan also meets paths that are only in its first and last blocks, outside the range.
    return std::count_if(paths_.rows.begin(), paths_.rows.end(),
                         [](const PathRow& row) { return row.finished != 0; }) == std::ssize(rows) - 1;
  }

  // For walk_zones.
  static LabelId opener(LabelId label) { return label; }
  void begin(LabelId label, Nanos time) { stack_.emplace_back(paths_.child(stack_.back().first, label), time); }
  void end(Nanos time) {
    const auto [path, begin] = stack_.back();
    stack_.pop_back();
    paths_.rows[path].finished += range_.overlaps(begin, time) ? 1 : 0;
    paths_.rows[path].inclusive += range_.overlap(begin, time);
  }
  void cut(Nanos time) {
    while (stack_.size() > 1) end(time);
  }
  [[nodiscard]] size_t depth() const { return stack_.size() - 1; }
  LabelId& innermost_label() { return paths_.rows[stack_.back().first].label; }
  void detail(const DetailKey& /*key*/, EventKind /*kind*/, const Payload& /*payload*/) {}
  void amount(SiteId /*metric*/, int64_t /*value*/, Nanos /*time*/) {}

 private:
  void read(const std::vector<NodeRef>& refs) {
    for (const NodeRef& ref : refs) {
      if (ref.end < range_.from || ref.begin > range_.to) continue;
      const auto node = Reader(capture_).zone_node(ref);
      read(node->children);
      for (size_t depth = stack_.size() - 1; depth < node->stack.size(); ++depth)
        begin(node->stack[depth].label, node->stack[depth].begin);
      for (const Extent& extent : node->blocks) {
        Bytes body;
        if (!capture_.store.read_chunk(extent, ChunkKind::block, buffer_, body) || !block_.decode(body))
          throw std::runtime_error("a block is damaged");
        walk_zones(block_, node->stream, capture_.dictionary, *this);
      }
    }
  }

  Capture& capture_;
  Range range_;
  PathTable paths_;
  std::vector<std::pair<uint32_t, Nanos>> stack_{{0, 0}};
  std::vector<uint8_t> buffer_;
  Block block_;
};

void record(const std::string& path, Words command) {
  command.insert(command.begin(), {"record", "-o", path, "--"});
  if (const Outcome outcome = test::kymo(command); outcome.status != 0)
    throw std::runtime_error("nothing was recorded: " + outcome.errors);
}

/// Measures the real viewer's peak memory growth while it computes the hottest path, its callers, and the inverted
/// flame graph.
void measure_viewer(const std::string& path, Results& results) {
  const Folder folder;
  const XDisplay display;
  Child viewer({built("kymo"), "view", "--report", folder / "report", path},
               {display.variable(), "XDG_CONFIG_HOME=" + folder.path()});
  const auto wait_for = [&](const std::string& line) {
    wait_until(
        line,
        [&] {
          const std::string report = read_file(folder / "report");
          return contains(report, line) && contains(report, "\nanswered=true");
        },
        300 * kSecond);
  };
  wait_for("settled=true");
  const int64_t before = peak_resident_bytes(std::to_string(viewer.pid()));
  for (const auto& [key, line] :
       {std::pair{"shift+t", "\ntab=1"}, {"F7", "\ntab=2"}, {"F8", "\ntab=3"}, {"i", "\nbottom_up=true"}}) {
    display.xdotool({"mousemove", "600", "20", "key", key});
    wait_for(line);
  }
  results.goal("  memory that the panels add to the viewer",
               static_cast<double>(peak_resident_bytes(std::to_string(viewer.pid())) - before) / kMegabyte,
               std::floor(kDefaultCacheBytes / kMegabyte), "MB");
}

void measure_one_recursion(const std::string& path, Results& results) {
  const std::shared_ptr<Capture> capture = must_open(path);
  const std::shared_ptr<const Snapshot> snapshot = capture->snapshot();
  const auto work = [&](const OnProgress& on_progress) {
    Reader reader(*capture);
    return call_tree(reader, *snapshot, Scope::everything(*snapshot), {}, on_progress);
  };
  Nanos start = now();
  const size_t nodes = work({})->nodes.size() - 1;
  const Nanos whole = now() - start;
  Results::figure(fmt::format("  the call tree's first {} entries", format_count(nodes)), format_time(whole));
  auto job = std::make_unique<Job<std::optional<CallTree>>>(work, [] {});
  wait_until("some progress", [&] { return job->progress() > 0.1 || job->result() != nullptr; });
  start = now();
  job.reset();
  Results::figure("  from a cancel until the work has stopped", format_time(now() - start));
  measure_viewer(path, results);
}

}  // namespace

void measure_trees(const Captures& captures, Results& results) {
  std::mt19937_64 random(1);
  std::array<Samples, 2> fast;
  Samples scan;
  Samples shares;
  for (int round = 0; round < 3 * kRounds; ++round) {
    std::uniform_real_distribution<double> anywhere;
    const auto [from, to] = std::minmax({anywhere(random), anywhere(random)});
    for (const bool is_large : {false, true}) {
      const std::shared_ptr<Capture> capture = must_open(is_large ? captures.many : captures.few);
      const std::shared_ptr<const Snapshot> snapshot = capture->snapshot();
      const auto length = static_cast<double>(snapshot->end - snapshot->begin);
      const Range range{snapshot->begin + static_cast<Nanos>(from * length),
                        snapshot->begin + static_cast<Nanos>(to * length)};
      const Scope scope{range, Scope::everything(*snapshot).tracks};
      Reader reader(*capture);
      const Nanos start = now();
      const CallTree tree = call_tree(reader, *snapshot, scope, {}).value();
      const Nanos middle = now();
      if (!Scan(*capture, scope).agrees_with(tree)) throw std::runtime_error("the call tree differs from its twin");
      fast[is_large ? 1 : 0].values.push_back(static_cast<double>(middle - start));
      if (is_large) scan.values.push_back(static_cast<double>(now() - middle));
      if (is_large) shares.values.push_back(100 * fast[1].values.back() / scan.values.back());
    }
  }
  Results::figure("1 M zones, from an empty cache, ms", fast[0].text(kMillisecond, 2));
  Results::figure(captures.size + " zones", fast[1].text(kMillisecond, 2));
  Results::figure("  by a scan of the range", scan.text(kMillisecond, 0));
  results.goal("  over the scan, for the median range", shares.median(), 1, "%");
  results.goal("  " + captures.size + " over 1 M", fast[1].median() / fast[0].median(), 3, "times");
}

void measure_recursion(const std::string& path, Results& results) {
  Results::figure("8.4 M zones, each with a path of its own", "");
  record(path, {built("kymo-subject"), "branch", "22"});
  measure_one_recursion(path, results);
  Results::figure("10 M zones, 10,000 deep", "");
  record(path, {built("kymo-subject"), "sink", "10000", "1000"});
  measure_one_recursion(path, results);
}

}  // namespace kymo::bench
