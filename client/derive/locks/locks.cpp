#include "client/derive/locks/locks.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace kymo::derive {
namespace {

constexpr size_t kMostGroupsWithTracks = 4096;
constexpr size_t kMostGroupsByAddress = 65536;
constexpr size_t kMostGroups = size_t{1} << 19U;
constexpr const char* kOtherLocks = "(other locks)";
constexpr size_t kMostHeld = 1024;     // by one thread
constexpr size_t kMostHolders = 8192;  // of one lock
constexpr size_t kSpareLocks = 65536;

}  // namespace

Locks::Group* Locks::group_named(const std::string& name, const Step& step) {
  const bool is_full = groups_.size() >= kMostGroups && !groups_.contains(name);
  if (is_full) context_.note_limit("there are over 524,288 names of locks, so '{}' is counted in (other locks)", name);
  const auto [entry, is_new] = groups_.try_emplace(is_full ? kOtherLocks : name);
  Group& group = entry->second;
  if (is_new) {
    group.name = entry->first;
    group.kind = context_.unit_of(step).empty() ? "lock" : context_.unit_of(step);
    const bool is_shared = tracks_.size() == kMostGroupsWithTracks || !context_.has_spare_tracks();
    group.tracks = is_shared ? &shared_tracks_ : &tracks_.emplace_back();
    if (is_shared && shared_tracks_.head == 0) {
      context_.note_limit(
          "4,096 names of locks can have tracks of their own. From '{}' on they share those of (other "
          "locks), and keep their own numbers",
          name);
    }
    if (group.tracks->head == 0) {
      group.tracks->head = context_.open({.kind = TrackKind::lock,
                                          .start = step.time,
                                          .name = is_shared ? kOtherLocks : group.name,
                                          .unit = is_shared ? "lock" : group.kind});
    }
  }
  return group.tracks->head != 0 ? &group : nullptr;
}

/// An address tells the user nothing, so the name also has the function that first waited for the lock.
std::string Locks::name_for_unnamed(const Step& wait) {
  constexpr size_t kLongestCaller = 200;
  const std::string& kind = context_.unit_of(wait);
  const std::string_view caller = (kind == "thread"     ? ""
                                   : kind == kFutexKind ? futex_stacks_.caller_in(wait.path)
                                                        : traces_.caller_in(wait.path))
                                      .substr(0, kLongestCaller);
  std::string group_name = caller.empty() ? kind : fmt::format("{} in {}", kind, caller);
  std::string name = fmt::format(fmt::runtime(caller.empty() ? "{} {:#x}" : "{} ({:#x})"), group_name, wait.key());
  if (groups_.size() < kMostGroupsByAddress || groups_.contains(name)) return name;
  context_.note_limit("over 65,536 locks were waited for, so new ones are counted together by their caller, as '{}'",
                      group_name);
  return group_name;
}

Locks::User& Locks::user_of(TrackIndex thread) {
  if (last_user_ == nullptr || last_user_->first != thread) last_user_ = &*users_.try_emplace(thread).first;
  return last_user_->second;
}

Locks::Lock& Locks::lock_of(const Step& step) {
  if (locks_.size() > next_sweep_) {
    const bool keeps_names = next_sweep_ < 4 * kSpareLocks;
    std::erase_if(locks_, [&](const auto& each) {
      return each.second.holders.empty() && each.second.waiters == 0 && !(keeps_names && each.second.is_named_by_wait);
    });
    next_sweep_ = 2 * locks_.size() + kSpareLocks;
  }
  Lock& lock = locks_[step.key()];
  const bool is_wait = step.kind() == EventKind::wait;
  NameId name = context_.name_of(step);
  if (is_wait && context_.unit_of(step) == kFutexKind && is_shared_futex_table(context_.text(name))) name = 0;
  // The address may belong to another lock by now, but a lock that is in use stays in the group that shows its holders.
  const bool is_in_use = !lock.holders.empty() || lock.waiters != 0;
  if ((name == 0 && (!is_wait || lock.group != nullptr)) || (is_in_use && lock.group != nullptr)) return lock;
  if (name != 0) {
    const auto [entry, is_new] = named_.try_emplace(name);
    if (is_new) entry->second = group_named(context_.text(name), step);
    lock.group = entry->second;
  } else {
    lock.group = group_named(name_for_unnamed(step), step);
  }
  lock.is_named_by_wait |= is_wait;
  for (const Holder& holder : lock.holders) show(lock.group, holder.thread, 1, holder.since);
  return lock;
}

uint32_t Locks::site_for(Group& group, size_t state) {
  constexpr std::pair<std::string_view, uint32_t> kStateStyles[] = {
      {kHolding, kNeutralColor}, {kWaitingFor, kActiveColor}, {kIdleOn, kQuietColor}};
  uint32_t& site = group.sites[state];
  if (site == 0) {
    // A shared track cannot say what kind each of its locks is.
    site = context_.writer.add_site({.color = kStateStyles[state].second,
                                     .name = std::string(kStateStyles[state].first) + group.name,
                                     .unit = group.tracks == &shared_tracks_ ? group.kind : std::string_view()});
  }
  return site;
}

void Locks::show(Group* group, TrackIndex thread, int more_holds, Nanos time) {
  if (group == nullptr) return;
  TrackWriter& writer = context_.writer;
  User& user = user_of(thread);
  Tracks& tracks = *group->tracks;
  auto entry = tracks.rows.find(thread);
  if (entry == tracks.rows.end()) {
    const uint32_t track = context_.open(
        {.kind = TrackKind::lock_user, .start = time, .parent = tracks.head, .subject = context_.subject(thread)});
    if (track == 0) return;
    entry = tracks.rows.emplace(thread, Row{track}).first;
    user.tracks.insert(&tracks);
  }
  Row& row = entry->second;
  const auto hold = std::ranges::find_if(row.holds, [&](const auto& each) { return each.first == group; });
  if (hold == row.holds.end() && more_holds > 0) {
    row.holds.emplace_back(group, more_holds);
  } else if (hold != row.holds.end() && (hold->second += more_holds) == 0) {
    row.holds.erase(hold);
  }
  wanted_.clear();
  for (const auto& [held, count] : row.holds) wanted_.push_back(site_for(*held, 0));
  if (user.wait && user.wait->group != nullptr && user.wait->group->tracks == &tracks) {
    wanted_.push_back(site_for(*user.wait->group, (user.wait->flags & kIdle) == 0 ? 1 : 2));
    // A hold that is discovered during a wait must not split the wait's zone.
    if (!row.open.empty() && row.open.size() < wanted_.size() && row.open.back() == wanted_.back()) return;
  }
  auto same = static_cast<uint32_t>(std::ranges::mismatch(wanted_, row.open).in1 - wanted_.begin());
  if (is_end_unknown_ && same < row.open.size()) {
    writer.cut(row.track, time);
    same = 0;
  }
  writer.leave(row.track, same, time);
  for (const uint32_t site : std::span(wanted_).subspan(same)) writer.begin(row.track, site, time);
  row.open.swap(wanted_);
}

TrackIndex Locks::row_of(const Group* group, TrackIndex thread) const {
  if (group == nullptr) return kNoTrack;
  const auto found = group->tracks->rows.find(thread);
  return found != group->tracks->rows.end() ? context_.writer.index_of(found->second.track) : kNoTrack;
}

void Locks::acquire(const Step& step, TrackIndex context) {
  Lock& lock = lock_of(step);
  for (Holder& holder : lock.holders) {
    if (holder.thread == step.thread) return static_cast<void>(++holder.count);
  }
  std::vector<uint64_t>& held = user_of(step.thread).held;
  const auto name_of = [](const Lock& each) { return each.group != nullptr ? each.group->name : "a lock"; };
  if (held.size() == kMostHeld) {
    Lock& oldest = locks_[held.front()];
    context_.note_limit("a thread holds over 1,024 locks, so its oldest hold, of '{}', ends there", name_of(oldest));
    context_.is_partial = true;
    const auto holder = std::ranges::find(oldest.holders, step.thread, &Holder::thread);
    drop(held.front(), oldest, static_cast<size_t>(holder - oldest.holders.begin()), step.time);
  }
  if (lock.holders.size() == kMostHolders) {
    context_.note_limit("over 8,192 threads hold '{}', so the oldest hold ends there", name_of(lock));
    context_.is_partial = true;
    drop(step.key(), lock, 0, step.time);
  }
  held.push_back(step.key());
  lock.holders.push_back({step.thread, context, 1, step.kind() == EventKind::share, step.time});
  show(lock.group, step.thread, 1, step.time);
}

void Locks::drop(uint64_t address, Lock& lock, size_t holder, Nanos time) {
  const TrackIndex thread = lock.holders[holder].thread;
  std::erase(user_of(thread).held, address);
  lock.holders.erase(lock.holders.begin() + static_cast<ptrdiff_t>(holder));
  show(lock.group, thread, -1, time);
}

void Locks::release(const Step& step, TrackIndex context) {
  user_of(step.thread).last_released = step.key();
  const auto found = locks_.find(step.key());
  if (found == locks_.end() || found->second.holders.empty())
    return context_.suspect(Problem::release_without_lock, step);
  Lock& lock = found->second;
  auto holder = std::find_if(lock.holders.begin(), lock.holders.end(),
                             [&](const Holder& each) { return each.thread == step.thread || each.context == context; });
  if (holder == lock.holders.end()) {
    context_.suspect(Problem::release_without_lock, step);
    // Most locks let any thread release them.
    if (lock.holders[0].is_shared) return;
    holder = lock.holders.begin();
  }
  if (--holder->count != 0) return;
  drop(step.key(), lock, static_cast<size_t>(holder - lock.holders.begin()), step.time);
  lock.waker = {.thread = step.thread, .context = context, .since = step.time};
}

void Locks::begin_wait(const Step& step) {
  end_wait(step.thread, step.time, std::nullopt);
  Lock& lock = lock_of(step);
  ++lock.waiters;
  waiting_.insert(step.thread);
  user_of(step.thread).wait = {step.key(),
                               step.time,
                               step.fields[0],
                               static_cast<uint32_t>(step.fields[1]),
                               static_cast<Nanos>(std::min<uint64_t>(step.fields[2], kEndOfTime)),
                               step.path,
                               lock.group,
                               std::string(step.words())};
  if (User& user = user_of(step.thread); context_.unit_of(step) == "condition") user.wait->mutex = user.last_released;
  show(lock.group, step.thread, 0, step.time);
  if (lock.group == nullptr || lock.group->tracks->waiters++ != 0) return;
  const bool is_idle = (step.fields[0] & kIdle) != 0;
  uint32_t& site = waiter_sites_[is_idle ? 1 : 0];
  if (site == 0)
    site = context_.writer.add_site(
        {.color = is_idle ? kQuietColor : kActiveColor, .name = is_idle ? "awaited" : "contended"});
  context_.writer.begin(lock.group->tracks->head, site, step.time);
}

/// Attaches the wait's call stack as a text to the wait's zone, which must still be open.
void Locks::note_stack(TrackIndex thread, const Wait& wait, Nanos time) {
  if (wait.path == 0 || wait.group == nullptr || wait.is_reported || time - wait.since < wait.least) return;
  const auto row = wait.group->tracks->rows.find(thread);
  std::string words = traces_.words_for(wait.path);
  if (!words.empty() && !wait.location.empty())
    words.insert(std::min(words.find(" ← "), words.size()), " (" + wait.location + ")");
  if (row != wait.group->tracks->rows.end() && !words.empty())
    context_.writer.add(row->second.track, make_symbol(EventKind::zone_text), time, 0, words);
}

void Locks::trace(TrackIndex thread, const Wait& wait, Nanos time) {
  const Nanos length = time - wait.since;
  if (wait.path == 0 || length < wait.least) return;
  const uint32_t track = traces_.track_for(thread, wait.path, 0, time);
  if ((wait.flags & kIdle) != 0)
    return traces_.write(track, wait.path, time, {{traces_.metric(kIdleTimeMetric, "ns"), length}});
  traces_.write(track, wait.path, time,
                {{traces_.metric(kWaitTimeMetric, "ns"), length}, {traces_.metric(kWaitsMetric, ""), 1}});
}

/// Ends the thread's wait, if it has one. `context` is none if it is not known how the wait ended.
void Locks::end_wait(TrackIndex thread, Nanos time, std::optional<TrackIndex> context) {
  if (waiting_.erase(thread) == 0) return;
  const Wait wait = *std::exchange(user_of(thread).wait, std::nullopt);
  Lock& lock = locks_[wait.address];
  --lock.waiters;
  note_stack(thread, wait, time);
  show(wait.group, thread, 0, time);
  if (wait.group != nullptr && --wait.group->tracks->waiters == 0) {
    const uint32_t head = wait.group->tracks->head;
    is_end_unknown_ ? context_.writer.cut(head, time) : context_.writer.leave(head, 0, time);
  }
  if (!context || wait.group == nullptr) return;
  trace(thread, wait, time);
  Holder waker = lock.waker;
  if (const auto peer = peers_.find(wait.joined); wait.joined != 0 && peer != peers_.end())
    waker = {.thread = peer->second.thread, .context = peer->second.thread, .since = std::min(peer->second.end, time)};
  if (waker.since < wait.since || waker.thread == thread) return;
  context_.link({(wait.flags & kIdle) != 0 ? CausalLink::Kind::wake : CausalLink::Kind::lock, waker.context,
                 waker.since, *context, time, std::max<Nanos>(time - wait.since, 0), row_of(wait.group, waker.thread),
                 row_of(wait.group, thread), wait.group->name});
}

void Locks::classify(Step& wait, std::string_view frames) {
  if (context_.unit_of(wait) != kFutexKind) return;
  if (futex_stacks_.learn(wait.path, frames).is_idle) wait.fields[0] |= kIdle;
}

void Locks::take(const Step& step, TrackIndex context) {
  switch (step.kind()) {
    case EventKind::acquire:
    case EventKind::share: return acquire(step, context);
    case EventKind::release: return release(step, context);
    case EventKind::wait: return begin_wait(step);
    case EventKind::notify:
      if (const auto found = locks_.find(step.key()); found != locks_.end())
        found->second.waker = {.thread = step.thread, .context = context, .since = step.time};
      return;
    default: return end_wait(step.thread, step.time, context);
  }
}

void Locks::note_thread(TrackIndex thread) {
  const Track& state = context_.writer.track_at(thread);
  if (!state.is_of_handlers && peers_[state.system_id].thread != thread) peers_[state.system_id] = {thread};
}

void Locks::forget(TrackIndex thread, Nanos time, bool has_ended) {
  const auto peer = peers_.find(context_.writer.track_at(thread).system_id);
  if (has_ended && peer != peers_.end() && peer->second.thread == thread) peer->second.end = time;
  const auto found = users_.find(thread);
  if (found == users_.end()) return;
  is_end_unknown_ = !has_ended;
  end_wait(thread, time, std::nullopt);
  for (const uint64_t address : std::vector(found->second.held)) {
    Lock& lock = locks_[address];
    for (size_t holder = lock.holders.size(); holder-- != 0;) {
      if (lock.holders[holder].thread == thread) drop(address, lock, holder, time);
    }
    // Another thread may yet release the lock.
    context_.is_partial = true;
  }
  is_end_unknown_ = false;
  if (!has_ended) return;
  for (Tracks* tracks : found->second.tracks) context_.close(tracks->rows.extract(thread).mapped().track, time);
  last_user_ = nullptr;
  users_.erase(found);
}

void Locks::cut_all(Nanos time) {
  for (const auto& [thread, user] : users_) forget(thread, time, false);
}

void Locks::reconcile(std::map<TrackIndex, std::vector<Step>>& listed, Nanos time) {
  for (const auto& [thread, user] : users_) listed.try_emplace(thread);
  // A thread's own blocks may reach further than the whole stream's progress.
  for (auto& [thread, steps] : listed) reconcile(thread, steps, std::max(time, context_.writer.track_at(thread).time));
}

void Locks::reconcile(TrackIndex thread, std::vector<Step>& steps, Nanos time) {
  User& user = user_of(thread);
  const auto is_wait = [](const Step& step) { return step.kind() == EventKind::wait; };
  if (const auto last = std::ranges::find(steps, EventKind::release, &Step::kind); last != steps.end())
    user.last_released = last->key();
  std::erase_if(steps, [](const Step& step) { return step.kind() == EventKind::release; });

  is_end_unknown_ = true;
  const auto is_same_wait = [&](const Step& step) {
    return is_wait(step) && step.key() == user.wait->address && step.time == user.wait->since;
  };
  if (user.wait && std::erase_if(steps, is_same_wait) == 0) end_wait(thread, time, std::nullopt);
  for (const uint64_t address : std::vector(user.held)) {
    Lock& lock = locks_[address];
    const auto holder = std::ranges::find(lock.holders, thread, &Holder::thread);
    const auto takes_it = [&](const Step& step) { return !is_wait(step) && step.key() == address; };
    if (const auto first = std::ranges::find_if(steps, takes_it);
        first != steps.end() && first->time == holder->since) {
      holder->count = static_cast<uint32_t>(std::erase_if(steps, takes_it));
    } else {
      drop(address, lock, static_cast<size_t>(holder - lock.holders.begin()), time);
    }
  }
  is_end_unknown_ = false;

  if (!user.wait && user.held.empty()) return;
  for (const Tracks* tracks : user.tracks) context_.writer.confirm(tracks->rows.at(thread).track);
  if (user.wait && user.wait->group != nullptr) context_.writer.confirm(user.wait->group->tracks->head);
}

void Locks::end(Nanos time) {
  next_check_ = kStartOfTime;
  catch_up(time);
  for (const TrackIndex thread : waiting_) {
    note_stack(thread, *user_of(thread).wait, time);
    trace(thread, *user_of(thread).wait, time);
  }
}

}  // namespace kymo::derive
