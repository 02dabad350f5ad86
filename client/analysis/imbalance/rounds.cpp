#include "client/analysis/imbalance/rounds.hpp"

#include "client/capture/model/totals.hpp"

namespace kymo::analysis {
namespace {

using PeerCalls = std::vector<std::vector<Range>>;

/// How the peers' nth calls begin and end against the last of them, summed over all n.
struct ArrivalSpread {
  uint64_t meetings = 0;
  double time = 0;
  double before_last = 0;  // the part of `time` before the last begin
  double begins = 0;
  double ends = 0;

  void add(std::span<const Range> calls) {
    const Nanos last_begin = std::ranges::max(calls, {}, &Range::from).from;
    const Nanos last_end = std::ranges::max(calls, {}, &Range::to).to;
    ++meetings;
    for (const Range& call : calls) {
      time += static_cast<double>(call.to - call.from);
      before_last += static_cast<double>(std::min(call.to, last_begin) - call.from);
      begins += static_cast<double>(last_begin - call.from);
      ends += static_cast<double>(last_end - call.to);
    }
  }
  [[nodiscard]] bool is_of_wait() const { return meetings >= 3 && 2 * before_last > time && 2 * ends < begins; }
};

/// A range may begin within a round, when some peers' calls are already over. This gives each peer's number of calls
/// until all have had one, and none is in one.
std::vector<size_t> calls_until_pause(const PeerCalls& calls, Nanos slack) {
  std::vector<size_t> counts(calls.size());
  Nanos end = kStartOfTime;
  for (bool has_grown = true; std::exchange(has_grown, false);) {
    for (size_t peer = 0; peer < calls.size(); ++peer) {
      size_t& next = counts[peer];
      if (next == calls[peer].size() || (next != 0 && calls[peer][next].from + slack >= end)) continue;
      end = std::max(end, calls[peer][next++].to);
      has_grown = true;
    }
  }
  return counts;
}

/// `next` is each peer's number of calls in the first step. Each later step takes one call of each peer.
Rounds rounds_from(const PeerCalls& calls, std::vector<size_t> next, Nanos slack) {
  Rounds rounds;
  ArrivalSpread spread;
  std::vector<size_t> taken(calls.size());
  std::vector<int64_t> times(calls.size());
  std::vector<Range> step;
  Range round{kEndOfTime, kStartOfTime};
  for (bool has_more = true; has_more;) {
    Nanos next_begin = kEndOfTime;
    bool is_even = true;  // each peer that has calls has another
    step.clear();
    for (size_t peer = 0; peer < calls.size(); ++peer) {
      for (; taken[peer] < std::min(next[peer], calls[peer].size()); ++taken[peer]) {
        const Range& call = step.emplace_back(calls[peer][taken[peer]]);
        add_to(times[peer], call.to - call.from);
        round = {std::min(round.from, call.from), std::max(round.to, call.to)};
      }
      ++next[peer];
      if (taken[peer] < calls[peer].size()) next_begin = std::min(next_begin, calls[peer][taken[peer]].from);
      is_even &= calls[peer].empty() || taken[peer] < calls[peer].size();
    }
    if (step.size() == calls.size() && is_even) spread.add(step);
    has_more = next_begin != kEndOfTime;
    if (has_more && (!is_even || next_begin + slack < round.to)) continue;
    ++rounds.count;
    rounds.as_work.add(times, false, round);
    rounds.as_wait.add(times, true, round);
    std::ranges::fill(times, 0);
    round = {kEndOfTime, kStartOfTime};
  }
  rounds.acts_as_wait = spread.is_of_wait();
  return rounds;
}

}  // namespace

void Loss::add(std::span<const int64_t> times, bool is_wait, Range round) {
  const auto slowest = is_wait ? std::ranges::min_element(times) : std::ranges::max_element(times);
  int64_t loss = 0;
  for (const int64_t time : times) add_to(loss, std::abs(time - *slowest));
  caused.resize(times.size());
  add_to(caused[static_cast<size_t>(slowest - times.begin())], loss);
  add_to(lost, loss);
  if (loss > worst) std::tie(worst, worst_round) = std::pair(loss, round);
}

Rounds rounds_of(const std::vector<std::vector<Range>>& calls, Nanos slack) {
  const std::vector<size_t> ones(calls.size(), 1);
  const std::vector<size_t> until_pause = calls_until_pause(calls, slack);
  Rounds rounds = rounds_from(calls, ones, slack);
  if (until_pause == ones) return rounds;
  Rounds shifted = rounds_from(calls, until_pause, slack);
  return shifted.count > rounds.count ? std::move(shifted) : std::move(rounds);
}

}  // namespace kymo::analysis
