#include "client/analysis/imbalance/imbalance_report.hpp"

#include <fmt/core.h>

#include <cmath>

#include "client/analysis/units.hpp"
#include "client/capture/model/process_labels.hpp"
#include "client/capture/model/text.hpp"

namespace kymo::analysis {
namespace {

/// With less of the loss than this, the slowest peer is only one of several.
constexpr double kSoleCulpritShare = 2.0 / 3;

const char* noun_of_peers(PeerGroup::Kind kind) {
  return kind == PeerGroup::Kind::ranks ? "ranks" : kind == PeerGroup::Kind::processes ? "processes" : "threads";
}

Column peer_time_column(const ImbalanceReport& report, const char* title, const char* meaning, int spare = 0) {
  return {.title = title,
          .meaning = meaning,
          .form = report.metric.event == 0 ? Column::Form::time : Column::Form::amount,
          .spare = spare,
          .unit = report.dictionary.text(report.metric.unit),
          .counts_cycles = is_cycles(report.dictionary, report.metric.event)};
}

double share_of_slowest(const ImbalanceRow& row) {
  return to_double(row.loss.caused[*row.slowest()]) / to_double(row.loss.lost);
}

}  // namespace

std::string ImbalanceReport::title() const {
  const PeerGroup& group = imbalance.group;
  std::string count = format_count(group.peers.size() + imbalance.unknown.size());
  if (!imbalance.unknown.empty() && !imbalance.rows.empty()) count = format_count(group.peers.size()) + " of " + count;
  if (group.kind != PeerGroup::Kind::threads)
    return printable(fmt::format("{} {} of {}", count, noun_of_peers(group.kind), group.name));
  const ProcessIndex process = (group.peers.empty() ? imbalance.unknown : group.peers)[0].process;
  const bool is_alone = process_labels_of(snapshot).own_processes <= 1;
  return printable(
      fmt::format("{} threads '{}'{}", count, group.name, is_alone ? "" : " of " + title_of(snapshot, process)));
}

std::string ImbalanceReport::headline() const {
  const char* noun = noun_of_peers(imbalance.group.kind);
  if (imbalance.rows.empty()) return fmt::format("Too few of the {} are known to compare them.", noun);
  const Column column = peer_time_column(*this, "", "");
  const auto amount = [&](int64_t value) { return format_cell(column, to_double(value)); };
  const auto name_in = [&](const ImbalanceRow& row) { return printable(dictionary.text(row.name)); };
  const ImbalanceRow& row = imbalance.rows[0];
  if (!imbalance.has_culprit || !row.slowest()) {
    std::string text = fmt::format("The {} are balanced: no {} costs 5% of their time.", noun,
                                   metric.event == 0 ? "zone" : "function");
    const ImbalanceRow& wait = *std::ranges::max_element(imbalance.rows, {}, [](const ImbalanceRow& each) {
      return each.is_wait && !each.is_echo && each.rounds == 0 ? each.least() : 0;
    });
    if (!wait.is_wait || wait.rounds != 0 || wait.least() < std::ranges::max(imbalance.totals) / 5) return text;
    return fmt::format(
        "None of the {} is much slower in total, yet each spent at least {} in '{}'. They may take turns: look at the "
        "time "
        "of "
        "one iteration.",
        noun, amount(wait.least()), name_in(wait));
  }
  const size_t slowest = *row.slowest();
  const std::string who = printable(imbalance.group.peers[slowest].title);
  const std::string cost =
      fmt::format("{}, {:.0f}% of all {}' time", amount(row.loss.lost), 100 * imbalance.share_of(row.loss.lost), noun);
  if (share_of_slowest(row) < kSoleCulpritShare) {
    return fmt::format("The {} take turns at being {} '{}'. Over {}, the others lost {}; {} caused {:.0f}% of that.",
                       noun, row.is_wait ? "last to reach" : "slowest in", name_in(row), count_of(row.rounds, "round"),
                       cost, who, 100 * share_of_slowest(row));
  }
  if (row.is_wait)
    return fmt::format("{} is slowest: it waited least in '{}', where the others lost {}.", who, name_in(row), cost);
  if (row.times[slowest] != row.greatest() || row.waits[slowest] < std::ranges::max(row.waits))
    return fmt::format("{} is slowest, in '{}'. The others lost {}.", who, name_in(row), cost);
  return fmt::format("{} is slowest, in '{}': {} against a mean of {}. The others lost {}.", who, name_in(row),
                     amount(row.greatest()), amount(row.mean()), cost);
}

std::string ImbalanceReport::caution() const {
  constexpr size_t kMostListed = 3;
  std::string text;
  for (const Peer& peer : std::span(imbalance.unknown).first(std::min(imbalance.unknown.size(), kMostListed)))
    text.append(text.empty() ? "" : ", ").append(printable(peer.title)).append(" ").append(peer.doubt);
  if (text.empty()) return text;
  const size_t more = imbalance.unknown.size() - std::min(imbalance.unknown.size(), kMostListed);
  return fmt::format("left out as unknown, though perhaps the slowest: {}{}", text,
                     more != 0 ? ", and " + format_count(more) + " more" : "");
}

std::string ImbalanceReport::note_on_range(Range asked) const {
  if (imbalance.range == asked || imbalance.rows.empty()) return {};
  return fmt::format("compared from {} to {}, for which all have data",
                     format_time(std::max(imbalance.range.from, snapshot.begin) - snapshot.begin),
                     format_time(std::min(imbalance.range.to, snapshot.end) - snapshot.begin));
}

Table ImbalanceReport::zone_table() const {
  Table table{{peer_time_column(*this, "Lost",
                                "What all others lost to the slowest. For a wait, what they waited longer than it"),
               {"%", "Of all peers' time", Column::Form::share, 3},
               peer_time_column(*this, "Least", "The least inclusive time of a peer", 1),
               peer_time_column(*this, "Mean", "The mean inclusive time of a peer", 1),
               peer_time_column(*this, "Greatest", "The greatest inclusive time of a peer", 1),
               {"Rounds", "How often the peers waited for each other after it; without rounds, totals are compared",
                Column::Form::count, 2},
               {"Slowest", "Who caused most of the loss", Column::Form::note}}};
  table.rows.reserve(imbalance.rows.size());
  for (const ImbalanceRow& row : imbalance.rows) {
    std::string note = row.is_wait ? "a wait" : "";
    if (const std::optional<size_t> slowest = row.slowest()) {
      note.append(row.is_wait ? " for " : "").append(printable(imbalance.group.peers[*slowest].title));
      if (share_of_slowest(row) < kSoleCulpritShare) note += " and others";
    }
    table.rows.push_back(
        {printable(dictionary.text(row.name)),
         {to_double(row.loss.lost), imbalance.share_of(row.loss.lost), to_double(row.least()), to_double(row.mean()),
          to_double(row.greatest()), row.rounds != 0 ? to_double(row.rounds) : NAN, 0},
         row.name,
         std::move(note)});
  }
  return table;
}

Table ImbalanceReport::peer_table(const ImbalanceRow& row) const {
  Table table{{peer_time_column(*this, "Time", "Its inclusive time"),
               peer_time_column(*this, "Waiting", "The part of that in which it waited for others", 1),
               peer_time_column(*this, "Caused", "What the others lost while it was the slowest")}};
  table.rows.reserve(row.times.size() + imbalance.unknown.size());
  for (size_t peer = 0; peer < row.times.size(); ++peer) {
    table.rows.push_back({printable(imbalance.group.peers[peer].title),
                          {to_double(row.times[peer]), to_double(row.waits[peer]), to_double(row.loss.caused[peer])}});
  }
  for (const Peer& peer : imbalance.unknown)
    table.rows.push_back({printable(peer.title), {NAN, NAN, NAN}, std::nullopt, peer.doubt});
  return table;
}

}  // namespace kymo::analysis
