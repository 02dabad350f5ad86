#include "server/record/hitches.hpp"

#include <algorithm>
#include <cstdio>

#include "server/api/warnings.hpp"

namespace kymo::server {

Hitches::Hitches(const Settings& settings, Wakeup& wakeup) : settings_(settings), wakeup_(wakeup) {
  visit_budgets(settings.budgets.data(), [&](std::string_view name, Nanos limit) { set_budget(name, limit); });
}

Hitches::Budget* Hitches::find(std::string_view name) {
  Budget* found =
      std::find_if(budgets_.begin(), budgets_.end(), [&](const Budget& each) { return each.name.data() == name; });
  return found != budgets_.end() ? found : nullptr;
}

void Hitches::set_budget(std::string_view name, Nanos limit) {
  constexpr size_t kMostBudgets = 256;
  const Lock lock(mutex_);
  if (find(name) == nullptr) {
    Budget added{};
    if (name.size() < added.name.size()) std::copy(name.begin(), name.end(), added.name.begin());
    if (added.name[0] == '\0' || budgets_.size() == kMostBudgets || !budgets_.push(added))
      return warn("a budget is ignored: there can be %zu, with names of 1 to %zu bytes", kMostBudgets,
                  added.name.size() - 1);
  }
  if (Budget* budget = find(name)) {
    // Without a budget, its frames may have gone unseen.
    if (budget->limit == kEndOfTime) budget->last_frame = 0;
    budget->limit = limit > 0 ? limit : kEndOfTime;
  }
  Nanos least = kEndOfTime;
  for (const Budget& budget : budgets_) least = std::min(least, budget.limit);
  least_budget_ = least;
  wakeup_.signal();
}

void Hitches::check_zone(std::string_view name, Nanos begin, Nanos end) {
  const Lock lock(mutex_);
  if (const Budget* budget = find(name)) check(*budget, begin, end);
}

void Hitches::check_frame(std::string_view name, Nanos time, uint32_t epoch, Nanos paused_at) {
  const Lock lock(mutex_);
  Budget* budget = find(name);
  if (budget == nullptr) return;
  if (std::exchange(budget->epoch, epoch) == epoch && budget->last_frame > paused_at)
    check(*budget, budget->last_frame, time);
  budget->last_frame = std::max(budget->last_frame, time);
}

void Hitches::check(const Budget& budget, Nanos begin, Nanos end) {
  if (end - begin <= budget.limit) return;
  const auto milliseconds = [](Nanos time) { return static_cast<double>(time) / kMillisecond; };
  Hitch hitch{begin, end};
  std::snprintf(hitch.title.data(), hitch.title.size(), "%s took %.4g ms, over its budget of %.4g ms",
                budget.name.data(), milliseconds(end - begin), milliseconds(budget.limit));
  offer(hitch);
}

bool Hitches::request(std::string_view title) {
  const Lock lock(mutex_);
  const Nanos time = now();
  Hitch hitch{time, time};
  std::copy_n(title.data(), std::min(title.size(), hitch.title.size() - 1), hitch.title.data());
  return offer(hitch);
}

bool Hitches::offer(const Hitch& hitch) {
  if (is_due_ || count_ >= settings_.most_snapshots || (count_ != 0 && hitch.end - due_.end < settings_.cool_down))
    return false;
  ++count_;
  due_ = hitch;
  is_due_ = true;
  wakeup_.force_signal();
  return true;
}

std::optional<Hitch> Hitches::take() {
  if (!is_due_) return std::nullopt;
  const Lock lock(mutex_);
  is_due_ = false;
  return due_;
}

}  // namespace kymo::server
