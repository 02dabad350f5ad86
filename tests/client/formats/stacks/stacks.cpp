// Imports a text or a profile, and describes its samples in texts that a test can compare.
#include "tests/client/formats/stacks/stacks.hpp"

#include <set>

#include "client/analysis/reports/summary.hpp"
#include "client/formats/importers.hpp"

namespace kymo::test {

Imported::Imported(std::string_view contents) {
  const Folder folder;
  write_file(folder / "input", contents);
  Result<File> file = File::open_for_reading(folder / "input");
  Input input(*file);
  const std::string_view head = input.peek(65536).substr(0, 65536);
  format = looks_like_pprof(head)            ? "pprof"
           : looks_like_counted_stacks(head) ? "counted"
           : looks_like_perf_script(head)    ? "perf"
           : looks_like_folded(head)         ? "folded"
                                             : "";
  if (format.empty()) return;
  Builder builder("input");
  const auto importer = format == "pprof"     ? import_pprof
                        : format == "counted" ? import_counted_stacks
                        : format == "perf"    ? import_perf_script
                                              : import_folded;
  if (const Status status = importer(input, builder); !status.ok()) {
    error = status.error().message;
    return;
  }
  Result<std::shared_ptr<Capture>> made = builder.finish(std::move(*File::create_spool()));
  REQUIRE(made.ok());
  capture = *made;
  const Summary summary = summarize(*capture, *capture->snapshot());
  for (const std::string& warning : summary.warnings) warnings += warning + "\n";
  for (const std::string& note : summary.notes) notes += note + "\n";
}

Run Imported::run(const std::string& event) const {
  REQUIRE_MESSAGE(capture != nullptr, error);
  const std::shared_ptr<const Snapshot> snapshot = capture->snapshot();
  const NameId id = event.empty() ? usual_event(*snapshot) : capture->dictionary.add_name(event);
  return {capture, snapshot, Scope::everything(*snapshot, id)};
}

std::string Imported::stacks(const std::string& event, bool has_threads) const {
  const Run all = run(event);
  Reader reader(*capture);
  const CallTree tree = *call_tree(reader, *all.snapshot, all.scope, {.has_threads = has_threads});
  std::set<std::string> lines;
  for (uint32_t node = 1; node < tree.nodes.size(); ++node) {
    if (tree.nodes[node].own_count == 0) continue;
    std::string line;
    for (const TreeKey key : tree.path_to(node)) {
      if (!line.empty()) line += '|';
      line += (key & kThreadKey) != 0 ? all.snapshot->tracks[TrackIndex(key & ~kThreadKey)]->name
                                      : capture->dictionary.text(key);
    }
    lines.insert(line + " " + std::to_string(tree.nodes[node].own_count) + " " + std::to_string(tree.nodes[node].self));
  }
  std::string text;
  for (const std::string& line : lines) text += line + "\n";
  return text;
}

std::string Imported::events() const {
  std::string text;
  for (const NameId event : sampled_events(*run().snapshot)) {
    const std::string& name = capture->dictionary.text(event);
    const Run all = run(name);
    text +=
        (text.empty() ? "" : " ") + name + "/" + capture->dictionary.text(first_metric(*all.snapshot, all.scope).unit);
  }
  return text;
}

std::string Imported::source_of(const std::string& function) const {
  Dictionary& dictionary = run().capture->dictionary;
  const Site& site = dictionary.site(dictionary.first_site_of(dictionary.add_name(function)));
  return dictionary.text(site.file) + ":" + std::to_string(site.line);
}

}  // namespace kymo::test
