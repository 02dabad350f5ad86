#include "client/record/machines/machines.hpp"

#include <fmt/core.h>

#include "common/format/rendezvous.hpp"

namespace kymo::record {
namespace {

bool has_no_offset(const ClockMeasurement& measurement) {
  return measurement.sent <= measurement.received && measurement.answered <= measurement.arrived;
}

}  // namespace

Machines::Machines(bool may_have_one, Output output) : output_(std::move(output)) {
  std::array<char, 64> room{};
  own_boot_ = read_boot_id(room);
  if (!may_have_one) base_ = 0;
}

uint32_t Machines::own_machine() {
  if (own_machine_) return *own_machine_;
  if (entries_.empty()) base_ = 0;
  const auto number = static_cast<uint32_t>(entries_.size() + 1);
  own_machine_ = base_ == 0 ? 0 : add({{}, {}, {number, ClockFit::Basis::exact, 0}});
  return *own_machine_;
}

uint32_t Machines::find(const SourceIdentity& identity) {
  const std::vector<ClockMeasurement>& measurements = identity.measurements;
  const auto number = static_cast<uint32_t>(entries_.size() + 1);
  if (measurements.empty()) {
    constexpr Nanos kSameClock = kMillisecond;
    const Nanos offset = identity.unix_offset - (read_clock(CLOCK_REALTIME) - now());
    const auto same = std::ranges::find_if(entries_, [&](const Entry& each) {
      return each.host == identity.host && !each.clock.is_measured() &&
             std::abs(each.clock.offset() - offset) < kSameClock;
    });
    if (same != entries_.end()) return same->clock.machine();
    return add({identity.host, {}, {number, ClockFit::Basis::wall_clock, offset}});
  }

  // Machines that were cloned while they ran have one boot id, so the clocks must agree too.
  const bool has_boot = identity.boot != kUnknownBoot;
  if (has_boot && identity.boot == own_boot_ && std::ranges::all_of(measurements, has_no_offset)) return own_machine();
  for (const Entry& entry : entries_) {
    if (entry.boot == identity.boot && (has_boot || entry.host == identity.host) && entry.clock.is_measured() &&
        std::ranges::all_of(measurements, [&](const ClockMeasurement& each) { return entry.clock.agrees_with(each); }))
      return entry.clock.machine();
  }
  Entry entry{identity.host, identity.boot, MachineClock(number)};
  for (const ClockMeasurement& measurement : measurements) entry.clock.add(measurement);
  return add(std::move(entry));
}

uint32_t Machines::add(Entry entry) {
  if (!base_ && !entries_.empty()) {
    base_ = -entries_.front().clock.offset();
    first_was_alone_ = true;
    update(entries_.front());
  }
  update(entries_.emplace_back(std::move(entry)));
  return entries_.back().clock.machine();
}

void Machines::update(Entry& entry) {
  if (base_) {
    // The first machine's own clock was the capture's for as long as no other has data.
    Nanos from = kStartOfTime;
    if (first_was_alone_ && &entry == &entries_.front()) {
      from = kEndOfTime;
      for (size_t index = 1; index < entries_.size(); ++index) from = std::min(from, entries_[index].clock.begin());
    }
    entry.clock.steer(*base_);
    entry.clock.update_error(*base_, from);
  }
  if (const std::optional<ClockRecord> news = entry.clock.take_news()) output_.write(*news);
}

void Machines::doubt(const std::string& host) {
  if (std::exchange(has_doubted_, true)) return;
  output_.warn(fmt::format("a program on {} has changed its clock, so it no longer lines up with the others", host));
}

bool Machines::is_outvoted(Entry& entry, uint32_t source, const ClockMeasurement& measurement) {
  if (entry.clock.agrees_with(measurement)) {
    // A second after a step, no answer from before it is still under way.
    if (source != entry.dissenter && measurement.sent - kSecond > entry.dissent_since) doubt(entry.host);
    if (source == entry.dissenter) std::tie(entry.dissenter, entry.dissent_since) = std::pair(0, kEndOfTime);
    entry.heard[source] = measurement.arrived;
    return false;
  }
  std::erase_if(entry.heard,
                [&](const auto& each) { return each.first == source || each.second < measurement.arrived - kSecond; });
  if (entry.heard.empty() || (entry.dissenter != 0 && entry.dissenter != source)) {
    std::tie(entry.dissenter, entry.dissent_since) = std::pair(0, kEndOfTime);
    return false;
  }
  entry.dissenter = source;
  entry.dissent_since = std::min(entry.dissent_since, measurement.arrived);
  return true;
}

bool Machines::measure(uint32_t machine, uint32_t source, const ClockMeasurement& measurement) {
  constexpr uint32_t kMostWarnings = 3;
  if (machine == own_machine_) {
    if (!has_no_offset(measurement)) doubt("this machine");
    return true;
  }
  Entry& entry = entries_[machine - 1];
  if (!entry.clock.is_measured()) return true;
  if (is_outvoted(entry, source, measurement)) return false;
  if (const std::optional<Nanos> step = entry.clock.add(measurement); step && base_ && ++entry.steps <= kMostWarnings) {
    output_.warn(
        fmt::format("the clock of {} stepped {} by {:.3f} s against the recorder's. It is lined up again, but "
                    "its times and lengths that near to the step may be wrong",
                    entry.host, *step > 0 ? "ahead" : "back", std::abs(static_cast<double>(*step)) / kSecond));
  }
  update(entry);
  return true;
}

bool Machines::is_steered(uint32_t machine) const {
  return machine != 0 && base_ && entries_[machine - 1].clock.is_measured();
}

void Machines::note_mapped(uint32_t machine, Nanos from, Nanos to) {
  if (machine != 0) entries_[machine - 1].clock.note_mapped(from, to);
}

void Machines::finish() {
  for (Entry& entry : entries_) update(entry);
}

}  // namespace kymo::record
