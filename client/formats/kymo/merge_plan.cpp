#include "client/formats/kymo/merge_plan.hpp"

#include <fmt/core.h>

#include <map>

#include "client/analysis/reports/machines.hpp"
#include "client/analysis/units.hpp"
#include "client/capture/model/text.hpp"
#include "client/formats/kymo/boots.hpp"

namespace kymo::formats {
namespace {

using Basis = ClockFit::Basis;

bool has_date(const Stream& stream) {
  return stream.unix_start != 0 && is_time(stream.unix_start);
}

/// The Unix time at the capture's time 0, by the machine whose clock the capture has if that is among its machines.
std::optional<Nanos> epoch_of(const Snapshot& snapshot) {
  std::optional<Nanos> epoch;
  for (const Stream& stream : snapshot.streams) {
    if (!has_date(stream)) continue;
    if (snapshot.machines[stream.machine].clock.basis == Basis::exact) return stream.unix_start - stream.start;
    if (!epoch) epoch = stream.unix_start - stream.start;
  }
  return epoch;
}

bool has_room_for(const Snapshot& snapshot, Nanos shift) {
  return std::abs(shift) <= kLatestTime && is_time(snapshot.begin + shift) && is_time(snapshot.end + shift);
}

/// One machine of one of the captures.
struct MachineBoot {
  size_t capture = 0;
  const Stream* stream = nullptr;  // its first, or its first with a date
  ClockFit fit;
  std::string boot;
  Range span{kEndOfTime, kStartOfTime};  // of its streams, in its capture

  [[nodiscard]] Nanos own_start() const { return stream->start - std::clamp(fit.offset, -kLatestTime, kLatestTime); }
  /// Whether its capture's times differ from its own only by `fit.offset`.
  [[nodiscard]] bool is_rigid() const { return fit.basis != Basis::measured && fit.drift == 0; }

  /// Whether round trips tie its own times to its capture's, along one line.
  [[nodiscard]] bool is_bounded() const {
    return (is_rigid() || (fit.error != kUnknownClockError && fit.steps == 0)) && span.from <= span.to;
  }
  [[nodiscard]] double own_end() const { return to_double(span.to) - to_double(fit.offset); }
  [[nodiscard]] double own_begin() const { return own_end() - (to_double(span.to) - to_double(span.from)); }
  /// What its capture adds to its times at `own`, or at the nearest time that it has.
  [[nodiscard]] Nanos offset_near(double own) const {
    const double before_end = own_end() - std::clamp(own, own_begin(), own_end());
    return (stream->start - own_start()) - std::llround(std::clamp(fit.drift * before_end, -1e15, 1e15));
  }

  /// Within a boot, the wall clock and the raw clock drift apart by under a thousandth. The boot id alone would not do,
  /// since a time namespace has a raw clock of its own.
  [[nodiscard]] bool is_same(const MachineBoot& other) const {
    if (!has_date(*stream) || !has_date(*other.stream) || stream->host != other.stream->host) return false;
    if (!boot.empty() && !other.boot.empty() && boot != other.boot) return false;
    const double passed = to_double(other.own_start()) - to_double(own_start());
    const double by_date = to_double(other.stream->unix_start - stream->unix_start);
    return std::abs(by_date - passed) < to_double(kSecond) + std::abs(passed) / 1000;
  }
};

class MergePlanner {
 public:
  explicit MergePlanner(std::span<const MergeInput> inputs) : inputs_(inputs) {
    plan_.captures.reserve(inputs.size());
    for (const MergeInput& input : inputs) {
      list_machines(input.run, plan_.captures.size());
      plan_.captures.push_back({input.run});
    }
  }

  Result<MergePlan> plan(const OnProgress& on_progress) {
    if (Status status = place_by_wall_clock(); !status.ok()) return status.error();
    const std::optional<SharedFlows> flows = SharedFlows::read(plan_.captures, on_progress);
    if (!flows) return cancelled();
    place_by_flows(*flows);
    number_machines();
    warn_of_repeats();
    return std::move(plan_);
  }

 private:
  void list_machines(const Run& run, size_t capture) {
    const Snapshot& snapshot = *run.snapshot;
    const size_t first = machines_.size();
    IndexedVector<MachineIndex, std::string> boots = boots_of(*run.capture, snapshot);
    for (const MachineIndex machine : snapshot.machines.indices())
      machines_.push_back({capture, nullptr, snapshot.machines[machine].clock, std::move(boots[machine])});
    for (const Stream& stream : snapshot.streams) {
      Range& span = machines_[first + stream.machine].span;
      span = {std::min({span.from, stream.begin, stream.end}), std::max(span.to, stream.end)};
      const Stream*& known = machines_[first + stream.machine].stream;
      if (known == nullptr || (!has_date(*known) && has_date(stream))) known = &stream;
    }
  }

  /// The capture whose clock the merged capture gets: the first with a date and without an offset, if there is one.
  [[nodiscard]] size_t choose_reference() const {
    const auto order = [](const MergeInput& input) {
      return std::pair(input.offset.has_value(), !epoch_of(*input.run.snapshot));
    };
    return static_cast<size_t>(std::ranges::min_element(inputs_, {}, order) - inputs_.begin());
  }

  /// Returns false if no capture that has been placed shares a boot with this one. Otherwise it places this one as that
  /// boot's raw clock says, which is better than the wall clock.
  bool place_by_boot(size_t index, const std::vector<bool>& is_placed) {
    for (const MachineBoot& own : machines_) {
      for (size_t other = 0; own.capture == index && own.is_rigid() && other < machines_.size(); ++other) {
        const MachineBoot& known = machines_[other];
        if (!is_placed[known.capture] || !known.is_rigid() || !known.is_same(own)) continue;
        const MergedCapture& peer = plan_.captures[known.capture];
        const Nanos difference = (known.stream->start - known.own_start()) - (own.stream->start - own.own_start());
        if (!has_room_for(*inputs_[index].run.snapshot, peer.wall_shift + difference)) continue;
        plan_.captures[index].wall_shift = peer.wall_shift + difference;
        plan_.captures[index].clock = peer.clock;
        return true;
      }
    }
    return false;
  }

  /// The same for a boot whose clock a recorder has measured. The two captures then agree on that machine's time where
  /// the earlier one ends, within their errors.
  bool place_by_measured_boot(size_t index, const std::vector<bool>& is_placed) {
    for (const MachineBoot& own : machines_) {
      if (own.capture != index || own.boot.empty() || !own.is_bounded()) continue;
      for (const MachineBoot& known : machines_) {
        if (!is_placed[known.capture] || known.boot != own.boot || !known.is_bounded() || !known.is_same(own)) continue;
        const MergedCapture& peer = plan_.captures[known.capture];
        const double meeting = std::min(own.own_end(), known.own_end());
        const Nanos difference = known.offset_near(meeting) - own.offset_near(meeting);
        const Snapshot& snapshot = *inputs_[index].run.snapshot;
        if (std::abs(difference) > kLatestTime || !has_room_for(snapshot, peer.wall_shift + difference)) continue;
        const double pause = std::max(std::max(own.own_begin(), known.own_begin()) - meeting, 0.0);
        double error = pause * std::max(std::abs(own.fit.drift), std::abs(known.fit.drift));
        for (const Nanos each : {own.fit.error, known.fit.error, peer.fit.error})
          error += to_double(std::max<Nanos>(each, 0));
        MergedCapture& capture = plan_.captures[index];
        capture.wall_shift = peer.wall_shift + difference;
        capture.clock = peer.clock;
        capture.fit = {.basis = Basis::measured, .error = std::llround(std::min(error, to_double(kLatestTime)))};
        if (std::min({own.fit.error, known.fit.error, peer.fit.error}) < 0) capture.fit.error = kUnknownClockError;
        return true;
      }
    }
    return false;
  }

  Status place_by_wall_clock() {
    const size_t reference = choose_reference();
    const std::optional<Nanos> epoch = epoch_of(*inputs_[reference].run.snapshot);
    std::vector<size_t> order{reference};
    order.reserve(inputs_.size());
    for (const bool is_manual : {false, true}) {
      for (size_t index = 0; index < inputs_.size(); ++index) {
        if (index != reference && inputs_[index].offset.has_value() == is_manual) order.push_back(index);
      }
    }
    std::vector<bool> is_placed(inputs_.size());
    for (const size_t index : order) {
      const Snapshot& snapshot = *inputs_[index].run.snapshot;
      MergedCapture& capture = plan_.captures[index];
      const std::optional<Nanos> own_epoch = epoch_of(snapshot);
      const bool has_peer = place_by_boot(index, is_placed) || place_by_measured_boot(index, is_placed);
      const bool is_dated = epoch && own_epoch && has_room_for(snapshot, *own_epoch - *epoch);
      if (!has_peer && is_dated) capture.wall_shift = *own_epoch - *epoch;
      const std::optional<Nanos> offset = inputs_[index].offset;
      if (!has_peer || offset) {
        capture.clock = static_cast<uint32_t>(freedoms_.size());
        // Traces without a date may well be from one clock.
        freedoms_.push_back(offset || index == reference ? ClockFreedom::fixed
                            : is_dated                   ? ClockFreedom::middle
                                                         : ClockFreedom::least);
      }
      if (offset && (std::abs(*offset) > kLatestTime || !has_room_for(snapshot, capture.wall_shift + *offset)))
        return Error{"an offset of " + format_time(*offset) + " is too large"};
      capture.move.shift = capture.wall_shift + offset.value_or(0);
      if (offset || freedoms_[capture.clock] == ClockFreedom::middle)
        capture.fit = {.basis = offset ? Basis::manual : Basis::wall_clock, .error = kUnknownClockError};
      is_placed[index] = true;
    }
    return {};
  }

  /// `placed` are the captures as the wall clock and the user have placed them.
  void apply(const ClockSolution& solution, const std::vector<MergedCapture>& placed) {
    for (size_t index = 0; index < placed.size(); ++index) {
      MergedCapture& capture = plan_.captures[index];
      const auto& [move, error] = solution.clocks[capture.clock];
      const Nanos shift = placed[index].move.shift;
      const bool stays = move.shift == 0 && move.drift == 0 &&
                         (error == kUnknownClockError || freedoms_[capture.clock] != ClockFreedom::middle);
      const bool is_moved = !stays && has_room_for(*capture.run.snapshot, shift + move.shift);
      capture.move = is_moved ? ClockMove{shift + move.shift, move.drift, move.pivot - shift} : placed[index].move;
      capture.fit = is_moved ? ClockFit{.basis = Basis::flows, .error = error} : placed[index].fit;
    }
  }

  void place_by_flows(const SharedFlows& flows) {
    const std::vector<MergedCapture> placed = plan_.captures;
    std::vector<Passage> passages = flows.certain_passages(placed);
    const ClockSolution certain = solve_clocks(freedoms_, passages);
    apply(certain, placed);
    plan_.joins = flows.join(plan_.captures);
    const char* cause = cause_of_misfit(passages, certain);
    if (certain.fits && plan_.joins.greatest_skew != 0) follow_guesses(flows, placed, std::move(passages));
    if (plan_.joins.greatest_skew == 0) return;
    plan_.warnings.push_back(fmt::format(
        "the clocks of the merged captures differ by at least {}, since a flow arrived that long before it began; such "
        "an arrow has length 0{}",
        format_time(plan_.joins.greatest_skew), cause));
  }

  [[nodiscard]] const char* cause_of_misfit(const std::vector<Passage>& passages, const ClockSolution& solution) const {
    const auto is_held_backwards = [&](const Passage& each) {
      return each.arrived < each.sent && freedoms_[each.from] == ClockFreedom::fixed &&
             freedoms_[each.to] == ClockFreedom::fixed && each.from != each.to;
    };
    if (solution.fits && std::ranges::none_of(passages, is_held_backwards)) return "";
    // Only an offset fixes a clock other than the first.
    std::vector<ClockFreedom> freedoms = freedoms_;
    std::replace(freedoms.begin() + 1, freedoms.end(), ClockFreedom::fixed, ClockFreedom::middle);
    return freedoms != freedoms_ && solve_clocks(freedoms, passages).fits
               ? ". The flows contradict --offset; without it, they all fit"
               : ". No offset and drift fit all flows: a clock has jumped, or unrelated flows share an id";
  }

  /// Two recorders may have had one server's stream, or one file may be a cut of another.
  void warn_of_repeats() {
    std::map<std::tuple<std::string_view, uint32_t, Nanos>, std::vector<std::pair<size_t, Range>>> seen;
    const Stream* first = nullptr;
    size_t count = 0;
    Nanos longest = 0;
    for (size_t capture = 0; capture < inputs_.size(); ++capture) {
      for (const Stream& stream : inputs_[capture].run.snapshot->streams) {
        const Range held{std::max(stream.begin, stream.origin.window_from),
                         std::min(stream.end, stream.origin.window_to)};
        if (stream.is_imported || stream.process == kNoProcess || !has_date(stream) || held.from >= held.to) continue;
        const Range own{held.from - stream.start, held.to - stream.start};
        std::vector<std::pair<size_t, Range>>& earlier = seen[{stream.host, stream.pid, stream.unix_start}];
        Nanos shared = 0;
        for (const auto& [other, range] : earlier)
          shared = std::max(shared, other != capture ? own.overlap(range.from, range.to) : 0);
        earlier.emplace_back(capture, own);
        if (shared == 0) continue;
        if (count++ == 0) first = &stream;
        longest = std::max(longest, shared);
      }
    }
    if (first == nullptr) return;
    plan_.warnings.push_back(fmt::format(
        "several of the merged captures hold the same {} of {} (pid {}){}, so those events count more than once",
        format_time(longest), printable(first->name), first->pid,
        count > 1 ? " or of " + count_of(count - 1, "other stream") : ""));
  }

  /// Flows whose ids are used again are paired by their times, and so perhaps wrongly. They move a clock only as far as
  /// it must go, and give it no bound.
  void follow_guesses(const SharedFlows& flows, const std::vector<MergedCapture>& placed,
                      std::vector<Passage> passages) {
    std::vector<ClockFreedom> freedoms = freedoms_;
    for (const MergedCapture& capture : plan_.captures) {
      if (capture.fit.error == kUnknownClockError && freedoms[capture.clock] == ClockFreedom::middle)
        freedoms[capture.clock] = ClockFreedom::least;
    }
    passages.reserve(passages.size() + plan_.joins.arrows.size());
    for (const FlowJoins::Arrow& arrow : plan_.joins.arrows) {
      const MergedCapture& from = placed[arrow.from.capture];
      const MergedCapture& to = placed[arrow.to.capture];
      passages.push_back({from.clock, to.clock, from.move(arrow.from.own_time), to.move(arrow.to.own_time)});
    }
    ClockSolution solution = solve_clocks(freedoms, passages);
    if (!solution.fits) return;
    for (size_t clock = 0; clock < freedoms.size(); ++clock) {
      if (freedoms[clock] == ClockFreedom::least) solution.clocks[clock].error = kUnknownClockError;
    }
    apply(solution, placed);
    plan_.joins = flows.join(plan_.captures);
  }

  /// How a machine's clock relates to the merged capture's, after its capture has been moved.
  [[nodiscard]] ClockFit fit_after_move(const MachineBoot& machine) const {
    const MergedCapture& capture = plan_.captures[machine.capture];
    ClockFit fit = machine.fit;
    fit.offset = std::clamp(fit.offset, -kLatestTime, kLatestTime) + capture.move.offset_at(capture.run.snapshot->end);
    if (capture.fit.basis == Basis::exact) return fit;
    const bool is_bounded = fit.error != kUnknownClockError && capture.fit.error != kUnknownClockError;
    fit.basis = capture.fit.basis;
    fit.drift = std::clamp(fit.drift + capture.move.drift, -0.5, 0.5);
    const bool is_measured = is_bounded && fit.measured_error > 0;
    fit.measured_error = is_measured ? std::min(fit.measured_error + capture.fit.error, kLatestTime) : 0;
    fit.error = is_bounded ? std::min(fit.error + capture.fit.error, kLatestTime) : kUnknownClockError;
    return fit;
  }

  /// Makes a machine's bounds cover its part in another capture too.
  static void widen(ClockFit& fit, const ClockFit& other) {
    const auto measured = [](const ClockFit& each) { return measured_bound_of(each).value_or(each.error); };
    const bool is_bounded = fit.error != kUnknownClockError && other.error != kUnknownClockError;
    if (fit.measured_error > 0) fit.measured_error = is_bounded ? std::max(measured(fit), measured(other)) : 0;
    fit.error = is_bounded ? std::max(fit.error, other.error) : kUnknownClockError;
  }

  void number_machines() {
    std::vector<uint32_t> numbers;
    numbers.reserve(machines_.size());
    plan_.clocks.emplace_back();
    for (const MachineBoot& machine : machines_) {
      MergedCapture& capture = plan_.captures[machine.capture];
      const ClockFit fit = fit_after_move(machine);
      const auto earlier = std::span(machines_).first(numbers.size());
      const auto same = std::ranges::find_if(earlier, [&](const MachineBoot& other) {
        return other.capture != machine.capture && plan_.captures[other.capture].clock == capture.clock &&
               other.is_same(machine);
      });
      const bool is_new = same == earlier.end() && fit != ClockFit{};
      if (is_new) plan_.clocks.push_back({static_cast<uint32_t>(plan_.clocks.size()), fit});
      numbers.push_back(same != earlier.end() ? numbers[static_cast<size_t>(same - earlier.begin())]
                        : is_new              ? plan_.clocks.back().machine
                                              : 0);
      if (same != earlier.end() && numbers.back() != 0) widen(plan_.clocks[numbers.back()].fit, fit);
      capture.machines.push_back(numbers.back());
    }
    plan_.clocks.erase(plan_.clocks.begin());
  }

  std::span<const MergeInput> inputs_;
  std::vector<MachineBoot> machines_;   // by capture, and then by machine
  std::vector<ClockFreedom> freedoms_;  // by clock
  MergePlan plan_;
};

}  // namespace

Result<MergePlan> plan_merge(std::span<const MergeInput> inputs, const OnProgress& on_progress) {
  return MergePlanner(inputs).plan(on_progress);
}

std::string describe_move(const MergedCapture& capture) {
  if (capture.fit.basis == Basis::exact) return {};
  if (capture.fit.basis == Basis::wall_clock) return "is placed by the wall clock, whose error is unknown";
  if (capture.fit.basis == Basis::measured) {
    return "is placed by the clock of a machine that another capture has too" +
           (capture.fit.error != kUnknownClockError ? ", to within " + format_time(capture.fit.error) : "");
  }
  const Nanos move = capture.move.offset_at(capture.run.snapshot->end) - capture.wall_shift;
  std::string text = fmt::format("is moved {} {}", format_time(std::abs(move)), move < 0 ? "earlier" : "later");
  if (capture.fit.basis == Basis::manual) return text + " by --offset";
  if (capture.move.drift != 0) text += fmt::format(", with a drift of {:+.1f} ppm,", 1e6 * capture.move.drift);
  return text + (capture.fit.error != kUnknownClockError
                     ? " to fit its flows, which leave it free by " + format_time(capture.fit.error)
                     : " to fit its flows, which do not bound its error");
}

}  // namespace kymo::formats
