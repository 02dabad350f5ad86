#include "client/cli/machine_split.hpp"

#include <fmt/core.h>
#include <sys/mman.h>
#include <unistd.h>

#include "client/capture/model/process_labels.hpp"
#include "client/capture/model/text.hpp"
#include "client/cli/console.hpp"
#include "client/formats/csv/field.hpp"

namespace kymo::cli {
namespace {

/// Calls `print`, and returns what it has written to standard output, in place of showing that.
Result<std::string> diverted_output(const std::function<void()>& print) {
  std::fflush(stdout);
  const int real = dup(STDOUT_FILENO);
  const int memory = memfd_create("answer", MFD_CLOEXEC);
  std::string text;
  bool is_read = real >= 0 && memory >= 0 && dup2(memory, STDOUT_FILENO) >= 0;
  if (is_read) {
    print();
    std::fflush(stdout);
    dup2(real, STDOUT_FILENO);
    text.resize(static_cast<size_t>(std::max<off_t>(lseek(memory, 0, SEEK_END), 0)));
    is_read = pread(memory, text.data(), text.size(), 0) == std::ssize(text);
  }
  const int error = errno;
  for (const int descriptor : {real, memory}) {
    if (descriptor >= 0) close(descriptor);
  }
  if (!is_read) return system_error("cannot hold a machine's answer", error);
  return text;
}

/// The rows of CSV that Kymo has printed. Each cell keeps its quotes.
std::vector<std::vector<std::string_view>> raw_csv_rows(std::string_view text) {
  std::vector<std::vector<std::string_view>> rows;
  std::vector<std::string_view> row;
  bool is_quoted = false;
  for (size_t start = 0, at = 0; at < text.size(); ++at) {
    is_quoted ^= text[at] == '"';
    if (is_quoted || (text[at] != ',' && text[at] != '\n')) continue;
    row.push_back(text.substr(start, at - start));
    start = at + 1;
    if (text[at] == '\n') rows.push_back(std::exchange(row, {}));
  }
  return rows;
}

std::string json_string_of(std::string_view name) {
  const std::string valid = valid_utf8(name);
  std::string text = "\"";
  for (std::string_view rest = valid; !rest.empty();) {
    const std::string_view before = rest;
    const char32_t letter = take_character(rest);
    if (is_control(letter) || letter == '"' || letter == '\\') {
      text += fmt::format("\\u{:04x}", static_cast<uint32_t>(letter));
    } else {
      text += before.substr(0, before.size() - rest.size());
    }
  }
  return text + '"';
}

}  // namespace

int MachineSplit::run(const Query& whole, const std::function<int(Query&)>& run_query) {
  const Snapshot& snapshot = *whole.snapshot;
  for (; next_ < snapshot.machines.size(); ++next_) {
    if (!whole.scope.has_machine(next_)) continue;
    Query query = whole;
    query.printed_warnings = &printed_warnings_;
    narrow_to_machines(snapshot, {next_}, query.scope);
    if (options_.process && query.scope.processes->empty()) continue;
    const int status = run_one(query, machine_name(snapshot, next_), run_query);
    if (status == kRetryAfterRebuild) return status;
    failure_ = std::max(failure_, status);
  }
  if (answers_.empty() && failure_ != 0) return failure_;
  if (options_.json) print_joined_json();
  if (options_.csv) print_joined_csv();
  return 0;
}

int MachineSplit::run_one(Query& query, const std::string& name, const std::function<int(Query&)>& run_query) {
  int status = 0;
  Result<std::string> text = std::string();
  if (options_.json || options_.csv) {
    text = diverted_output([&] { status = run_query(query); });
    if (!text.ok()) return fail(text.error());
    if (status > 0) print_error("so " + name + " is left out");
  } else {
    if (last_heading_ != next_) fmt::print("{}== {} ==\n", last_heading_ != kNoMachine ? "\n" : "", printable(name));
    last_heading_ = next_;
    // Messages on standard error belong under their machine's heading too.
    std::fflush(stdout);
    status = run_query(query);
    std::fflush(stdout);
  }
  if (status == 0) answers_.push_back({name, std::move(*text)});
  return status;
}

void MachineSplit::print_joined_json() const {
  std::fputs(R"({"machines": [)", stdout);
  for (const Answer& answer : answers_) {
    // Every answer is an object with some keys.
    const std::string_view keys = std::string_view(answer.text).substr(0, answer.text.rfind('}'));
    fmt::print("{}\n{{\"machine\": {}{}{}}}", &answer != answers_.data() ? "," : "", json_string_of(answer.machine),
               keys.empty() ? "" : ", ", keys.substr(keys.empty() ? 0 : 1));
  }
  std::puts("\n]}");
}

void MachineSplit::print_joined_csv() const {
  std::vector<std::string_view> headings{"machine"};
  std::vector<std::vector<std::vector<std::string_view>>> tables;
  tables.reserve(answers_.size());
  for (const Answer& answer : answers_) {
    if (tables.emplace_back(raw_csv_rows(answer.text)).empty()) continue;
    for (const std::string_view heading : tables.back()[0]) {
      if (std::ranges::find(headings, heading) == headings.end()) headings.push_back(heading);
    }
  }
  std::string line;
  for (const std::string_view heading : headings) line.append(line.empty() ? "" : ",").append(heading);
  std::puts(line.c_str());
  for (size_t index = 0; index < tables.size(); ++index) {
    const std::vector<std::vector<std::string_view>>& rows = tables[index];
    for (size_t row = 1; row < rows.size(); ++row) {
      line.clear();
      append_csv_text(line, answers_[index].machine);
      for (const std::string_view heading : std::span(headings).subspan(1)) {
        const auto column = static_cast<size_t>(std::ranges::find(rows[0], heading) - rows[0].begin());
        line.append(",").append(column < rows[row].size() ? rows[row][column] : "");
      }
      std::puts(line.c_str());
    }
  }
}

}  // namespace kymo::cli
