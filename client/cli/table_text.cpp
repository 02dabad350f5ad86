#include "client/cli/table_text.hpp"

#include <fmt/core.h>

#include <cmath>

#include "client/cli/table.hpp"
#include "client/cli/terminal.hpp"

namespace kymo::cli {
namespace {

constexpr size_t kColumnGap = 2;
/// The least room for a name, or for a note in a column of its own.
constexpr size_t kRoomForText = 24;

std::string fitted(const NameShortener& shortener, const std::string& text, size_t room) {
  return shortener.fit(text, static_cast<float>(room),
                       [](std::string_view each) { return static_cast<float>(terminal_cells(each)); });
}

size_t less_by(size_t whole, size_t part) {
  return whole - std::min(whole, part);
}

}  // namespace

TableText::TableText(Table table, std::string heading, std::optional<size_t> width)
    : table_(std::move(table)), heading_(std::move(heading)), is_limited_(width.has_value()) {
  // A longer note, such as a command line, goes last. A thread's title stays, since it is part of the row's name.
  constexpr size_t kLongestNoteAfterName = 40;
  // In a pipe, a longer name pushes its own numbers to the right, and not those of all rows.
  constexpr size_t kWidestPadding = 72;
  const auto has_long_note = [](const TableRow& row) { return !row.thread && row.note.size() > kLongestNoteAfterName; };
  if (!has_note_column(table_.columns) && std::ranges::any_of(table_.rows, has_long_note)) {
    table_.columns.push_back({.form = Column::Form::note});
    for (TableRow& row : table_.rows) row.values.push_back(NAN);
  }
  notes_follow_names_ = !has_note_column(table_.columns);
  mark_empty_columns(table_);
  measure_columns();

  name_width_ = terminal_cells(heading_);
  for (const TableRow& row : table_.rows) {
    const size_t note = notes_follow_names_ && !row.note.empty() ? terminal_cells(row.note) + 4 : 0;
    const size_t own = terminal_cells(row.title) + note;
    name_width_ = std::max(name_width_, indent_of(row).size() + (width ? own : std::min(own, kWidestPadding)));
    deepest_ = std::max(deepest_, row.depth);
  }
  if (width) fit(*width);
}

void TableText::measure_columns() {
  for (size_t index = 0; index < table_.columns.size(); ++index) {
    const Column& column = table_.columns[index];
    if (*column.is_empty && (is_limited_ || column.form == Column::Form::note)) continue;
    const size_t space = column.metric != Metric::kTime ? column.title.find(' ') : std::string::npos;
    Shown shown{index, 0, space != std::string::npos ? column.title.substr(space + 1) : "",
                lowered(column.title.substr(0, space))};
    shown.width = std::max(terminal_cells(shown.metric), terminal_cells(shown.title));
    for (const TableRow& row : table_.rows)
      shown.width = std::max(shown.width, terminal_cells(cell_text(table_.columns, row, index)));
    shown_.push_back(std::move(shown));
  }
}

void TableText::fit(size_t width) {
  const auto is_note = [&](const Shown& each) { return table_.columns[each.column].form == Column::Form::note; };
  const auto least_width = [&](const Shown& each) {
    return is_note(each) ? std::min(each.width, kRoomForText) : each.width;
  };
  const auto spare = [&](const Shown& each) { return table_.columns[each.column].spare; };
  size_t used = 0;
  for (const Shown& each : shown_) used += kColumnGap + least_width(each);

  // The first column of numbers always stays.
  const ptrdiff_t always_shown = !shown_.empty() && is_note(shown_[0]) ? 2 : 1;
  const size_t fair_share = std::max(kRoomForText, deepest_ != 0 ? width / 2 : width * 2 / 5);
  while (std::ssize(shown_) > always_shown) {
    const auto least =
        std::max_element(shown_.rbegin(), shown_.rend() - always_shown,
                         [&](const Shown& left, const Shown& right) { return spare(left) < spare(right); });
    if (used + std::min(name_width_, spare(*least) != 0 ? fair_share : kRoomForText) <= width) break;
    used -= kColumnGap + least_width(*least);
    const Column& column = table_.columns[least->column];
    left_out_.push_back(column.title == "%" && least->column != 0
                            ? lowered(table_.columns[least->column - 1].title) + " %"
                        : column.title.empty() ? "notes"
                                               : lowered(column.title));
    shown_.erase(least.base() - 1);
  }
  std::reverse(left_out_.begin(), left_out_.end());

  const size_t room = std::max<size_t>(less_by(width, used), 1);
  if (name_width_ > room) {
    name_width_ = room;
    if (indent_step_ * deepest_ + kRoomForText > room) indent_step_ = 1;
    most_indents_ = std::min(most_indents_, less_by(room, kRoomForText) / indent_step_);
  }
  for (Shown& each : shown_) each.width = std::min(each.width, least_width(each) + room - name_width_);

  std::vector<std::string> titles;
  std::vector<std::string> notes;
  for (const TableRow& row : table_.rows) {
    titles.push_back(row.title);
    if (!row.note.empty()) notes.push_back(row.note);
  }
  names_ = NameShortener(std::move(titles));
  notes_ = NameShortener(std::move(notes));
}

std::string TableText::indent_of(const TableRow& row) const {
  const std::string spaces(indent_step_ * std::min<size_t>(row.depth, most_indents_), ' ');
  return row.depth > most_indents_ ? fmt::format("{}[{}] ", spaces, row.depth + 1) : spaces;
}

std::string TableText::name_cell(const TableRow& row) const {
  constexpr size_t kAroundNote = 4;
  std::string title = row.title;
  std::string note = notes_follow_names_ ? row.note : "";
  std::string indent = indent_of(row);
  if (is_limited_) {
    indent.resize(std::min(indent.size(), name_width_));
    const size_t room = name_width_ - indent.size();
    note = fitted(notes_, note, less_by(std::max(less_by(room, terminal_cells(title)), room / 2), kAroundNote));
    title = fitted(names_, title, room - (note.empty() ? 0 : terminal_cells(note) + kAroundNote));
  }
  return indent + title + (note.empty() ? "" : "  (" + note + ")");
}

std::string TableText::joined(const std::string& name, const std::function<std::string(const Shown&)>& cell_of) const {
  std::string text = name;
  text.append(less_by(name_width_, terminal_cells(name)), ' ');
  for (const Shown& each : shown_) {
    const std::string cell = cell_of(each);
    const size_t padding = less_by(each.width, terminal_cells(cell));
    const bool is_left = table_.columns[each.column].form == Column::Form::note;
    text.append(kColumnGap + (is_left ? 0 : padding), ' ').append(cell).append(is_left ? padding : 0, ' ');
  }
  text.erase(text.find_last_not_of(' ') + 1);
  return text;
}

std::vector<std::string> TableText::headings() const {
  std::vector<std::string> lines{joined("", [](const Shown& each) { return each.metric; }),
                                 joined(is_limited_ ? fitted(names_, heading_, name_width_) : heading_,
                                        [](const Shown& each) { return each.title; })};
  if (lines[0].empty()) lines.erase(lines.begin());
  return lines;
}

std::string TableText::line(size_t row_index) const {
  const TableRow& row = table_.rows[row_index];
  return joined(name_cell(row), [&](const Shown& each) {
    const bool may_be_long = is_limited_ && table_.columns[each.column].form == Column::Form::note;
    return may_be_long ? fitted(notes_, row.note, each.width) : cell_text(table_.columns, row, each.column);
  });
}

}  // namespace kymo::cli
