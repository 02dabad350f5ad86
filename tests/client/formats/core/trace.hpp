// Imports Trace Event JSON from a text, and describes the capture in texts that a test can compare.
#pragma once

#include <doctest/doctest.h>
#include <fmt/format.h>

#include <set>

#include "client/capture/storage/reader.hpp"
#include "client/formats/open.hpp"
#include "tests/support/queries.hpp"

namespace kymo::test {

using Weights = std::map<std::string, int64_t>;

/// An imported trace. Single quotes in its JSON text stand for double quotes.
struct Trace {
  explicit Trace(std::string text) {
    std::replace(text.begin(), text.end(), '\'', '"');
    write_file(path, text);
    Result<std::shared_ptr<Capture>> opened = open_any(path);
    REQUIRE_MESSAGE(opened.ok(), opened.error().message);
    capture = *opened;
    snapshot = capture->snapshot();
  }

  /// Each track's zones, level by level, with their times in nanoseconds and their texts.
  [[nodiscard]] std::string zones(TrackKind kind = TrackKind::zones) const {
    std::string text;
    Reader reader(*capture);
    for (const auto& track : snapshot->tracks) {
      if (track->kind != kind || track->roots.empty()) continue;
      text += text.empty() ? "" : "| ";
      const auto leaf = reader.zones(track->roots[0]);
      for (uint32_t depth = 0; depth < leaf->rows.size(); ++depth) {
        for (uint32_t index = 0; index < leaf->rows[depth].size(); ++index) {
          const Zone& zone = leaf->rows[depth][index];
          text += std::string(depth, '>') + capture->dictionary.text(capture->dictionary.label(zone.label).name) + " " +
                  std::to_string(zone.begin) + (zone.unfinished ? "~" : "-") + std::to_string(zone.end) + " ";
          for (const ZoneDetail& detail : leaf->details)
            text += detail.depth == depth && detail.index == index ? "(" + detail.spelling() + ") " : "";
        }
      }
    }
    return text;
  }

  /// The arrows in order, each as "FROM-TO " in microseconds.
  [[nodiscard]] std::string arrows() const {
    std::set<std::pair<Nanos, Nanos>> times;
    for (const auto& series : snapshot->series) {
      if (series->kind != SeriesKind::arrivals) continue;
      const auto leaf = Reader(*capture).points(series->roots[0]);
      for (const Point& point : leaf->points) {
        const CausalLink link = CausalLink::read(point.text, snapshot->tracks.size()).value();
        times.emplace(link.from_time / kMicrosecond, link.to_time / kMicrosecond);
      }
    }
    std::string text;
    for (const auto& [from, to] : times) text += fmt::format("{}-{} ", from, to);
    return text;
  }

  /// Each function's inclusive weight.
  [[nodiscard]] std::map<std::string, int64_t> weights() const {
    std::map<std::string, int64_t> result;
    for (const auto& [name, row] : samples(path)) result[name] = row.weight;
    return result;
  }

  [[nodiscard]] std::string remarks() const {
    std::string text;
    for (const Remark& remark : snapshot->remarks) text += remark.text + "\n";
    return text;
  }

  Folder folder;
  std::string path = folder / "trace";
  std::shared_ptr<Capture> capture;
  std::shared_ptr<const Snapshot> snapshot;
};

inline std::string refusal_of(std::string text) {
  const Folder folder;
  std::replace(text.begin(), text.end(), '\'', '"');
  write_file(folder / "trace", text);
  const Result<std::shared_ptr<Capture>> opened = open_any(folder / "trace");
  REQUIRE_FALSE(opened.ok());
  return opened.error().message;
}

}  // namespace kymo::test
