// Exports a scope's call paths as folded stacks, for flame graph tools.

#include <fmt/core.h>

#include "client/capture/model/fractions.hpp"
#include "client/capture/model/text.hpp"
#include "client/formats/walk/paths.hpp"
#include "client/formats/walk/stack_exporters.hpp"

namespace kymo::formats {
namespace {

/// The format has no quoting: a semicolon ends a frame, readers trim lines, and "# " starts a comment.
std::string frame_for(std::string_view name) {
  constexpr std::string_view kSpace = "\\x20";
  std::string frame = printable(name);
  if (frame.empty()) return "[no name]";
  std::replace(frame.begin(), frame.end(), ';', ':');
  if (frame == "#") return "\\x23";
  if (frame.back() == ' ') frame.replace(frame.size() - 1, 1, kSpace);
  if (frame.starts_with(' ') || frame.starts_with("# ")) frame.replace(frame.find(' '), 1, kSpace);
  return frame;
}

bool ends_in_number(std::string_view frame) {
  const size_t space = frame.rfind(' ');
  return space != std::string_view::npos && frame.find_first_not_of("0123456789.eE+-", space + 1) == std::string::npos;
}

std::string weight_text(int64_t weight, int64_t parts) {
  std::string text = std::to_string(weight / parts);
  if (weight % parts == 0) return text;
  text += '.' + std::to_string(weight % parts + parts).substr(1);
  return text.erase(text.find_last_not_of('0') + 1);
}

class FoldedWriter {
 public:
  FoldedWriter(const Run& run, const Metric& metric, Output& out)
      : dictionary_(run.capture->dictionary),
        out_(out),
        is_sampled_(run.scope.event != 0),
        parts_(parts_in(dictionary_.text(metric.unit))) {}

  void write(const Paths& paths, const std::function<bool()>& should_continue) {
    const std::vector<PathRow>& rows = paths.table.rows;
    const std::vector<std::vector<uint32_t>> children = children_in(rows);
    const auto has_line = [&](uint32_t row) {
      // A caller without time of its own is on its callees' lines.
      return paths.values[0][row] > 0 ||
             (paths.values[0][row] == 0 && rows[row].finished != 0 && (is_sampled_ || children[row].empty()));
    };
    // A file in which every line ends in two numbers would read as a differential one. A second space tells them apart.
    bool needs_gap = true;
    for (uint32_t row = 1; row < rows.size(); ++row) {
      needs_gap = needs_gap && (!has_line(row) || ends_in_number(frame_of(rows[row].label)));
      negative_paths += paths.values[0][row] < 0 ? 1 : 0;
    }

    std::string line;
    std::vector<std::pair<uint32_t, size_t>> waiting;  // rows, with the length of their callers' part of `line`
    for (const uint32_t row : children[0]) waiting.emplace_back(row, 0);
    for (size_t step = 1; !waiting.empty() && (step % 1024 != 0 || should_continue()); ++step) {
      const auto [row, length] = waiting.back();
      waiting.pop_back();
      line.resize(length);
      if (length != 0) line += ';';
      line += frame_of(rows[row].label);
      for (const uint32_t child : children[row]) waiting.emplace_back(child, line.size());
      if (!has_line(row)) continue;
      out_.write(line);
      out_.write(fmt::format("{}{}\n", needs_gap ? "  " : " ", weight_text(paths.values[0][row], parts_)));
    }
  }

  size_t changed_names = 0;
  size_t negative_paths = 0;

 private:
  const std::string& frame_of(NameId name) {
    const auto [entry, is_new] = frames_.try_emplace(name);
    if (!is_new) return entry->second;
    entry->second = frame_for(dictionary_.text(name));
    if (entry->second != dictionary_.text(name)) ++changed_names;
    // Flame graph tools give frames with this suffix the kernel's colour.
    if (is_sampled_ && dictionary_.is_kernel_name(name)) entry->second += "_[k]";
    return entry->second;
  }

  /// Each row's children, in reverse alphabetical order.
  [[nodiscard]] std::vector<std::vector<uint32_t>> children_in(const std::vector<PathRow>& rows) const {
    std::vector<std::vector<uint32_t>> children(rows.size());
    for (uint32_t row = 1; row < rows.size(); ++row) children[rows[row].parent].push_back(row);
    for (std::vector<uint32_t>& list : children) {
      std::sort(list.begin(), list.end(), [&](uint32_t left, uint32_t right) {
        return dictionary_.text(rows[left].label) > dictionary_.text(rows[right].label);
      });
    }
    return children;
  }

  const Dictionary& dictionary_;
  Output& out_;
  bool is_sampled_;
  int64_t parts_;
  std::unordered_map<NameId, std::string> frames_;
};

}  // namespace

Status export_folded(const ExportJob& job, Output& out) {
  const std::optional<std::vector<Metric>> metrics = metrics_in(job.run, part_of(job.on_progress, 0, 0.3));
  if (!metrics) return cancelled();
  const uint64_t start = out.size();
  FoldedWriter writer(job.run, metrics->back(), out);
  Status status = visit_merged_paths(
      job.run, {metrics->back()}, Merge::by_name, out, part_of(job.on_progress, 0.3, 1),
      [&](const Paths& paths, const auto& should_continue) { writer.write(paths, should_continue); });
  if (!status.ok()) return status;
  report_path_losses(job, out.size() != start);
  if (metrics->size() > 1) job.on_loss("a folded line has one weight, so the other amounts were left out");
  if (writer.negative_paths != 0) job.on_loss("call paths with a weight below 0 were left out");
  if (writer.changed_names != 0) {
    job.on_loss(
        fmt::format("folded stacks have no quoting, so {} changed: semicolons to colons, and others to escapes",
                    writer.changed_names == 1 ? "1 name was" : fmt::format("{} names were", writer.changed_names)));
  }
  return out.flush();
}

}  // namespace kymo::formats
