#include "tests/client/analysis/tables/random_stacks.hpp"

#include "client/derive/track_writer.hpp"
#include "common/format/chunk.hpp"

namespace kymo::test {
namespace {

struct KnownFunction {
  std::string name;
  std::string path;
  uint32_t line;
  std::string module;  // only in samples
  std::string file_title;
  std::string site_title;  // only in zones
  bool has_run_time_name = false;
};

const std::vector<KnownFunction> kKnownFunctions{
    {"main", "/src/game/main.c", 3, "game", "main.c", "main"},
    {"update", "/src/game/main.c", 9, "game", "main.c", "update"},
    {"mix", "/src/audio/util.c", 4, "libaudio.so.1", "audio/util.c", "mix"},
    {"decode", "/src/audio/codec.c", 5, "libaudio.so.1", "codec.c", "decode"},
    {"clamp", "/src/game/util.c", 6, "game", "game/util.c", "clamp"},
    {"inflate", "/src/zlib/inflate.c", 7, "libz.so", "inflate.c", "inflate"},
    {"Load level_1.pak", "/src/game/main.c", 20, "game", "main.c", "Load level_*.pak (main.c:20)", true},
    {"Load level_12.pak", "/src/game/main.c", 20, "game", "main.c", "Load level_*.pak (main.c:20)", true}};

struct TrueFrame {
  std::string name;
  const KnownFunction* function;
  bool is_library = false;
};

bool is_part_of(const KnownFunction& function, const std::string& library, bool is_sampled) {
  return (is_sampled && (function.module + ".").starts_with(library + ".")) ||
         (function.path + "/").find("/" + library + "/") != std::string::npos;
}

/// Returns whether the innermost frame still stands for a call.
bool rename_frames(const TrueStep& step, bool is_sampled, std::vector<TrueFrame>& stack) {
  using enum ReshapeStep::Kind;
  std::vector<TrueFrame> result;
  bool is_call = true;
  for (TrueFrame frame : stack) {
    const KnownFunction& function = *frame.function;
    std::string title;
    if (step.kind == fold_library && is_part_of(function, step.name, is_sampled)) title = "[" + step.name + "]";
    if (step.kind == group_by_site && !is_sampled && function.has_run_time_name) title = function.site_title;
    if (step.kind == group_by_file) title = function.file_title;
    if (step.kind == group_by_module && is_sampled) title = "[" + function.module + "]";
    if (frame.is_library) title.clear();
    if (!title.empty()) frame = {title, frame.function, step.kind == fold_library};
    is_call = step.kind == group_by_site || title.empty() || result.empty() || result.back().name != title;
    if (is_call) result.push_back(frame);
  }
  stack = result;
  return is_call;
}

/// Empties a stack that is dropped. Returns whether the innermost frame still stands for a call.
bool apply_step(const TrueStep& step, bool is_sampled, std::vector<TrueFrame>& stack) {
  using enum ReshapeStep::Kind;
  const auto is_named = [&](const TrueFrame& frame) { return frame.name == step.name; };
  const auto outermost = std::find_if(stack.begin(), stack.end(), is_named);
  if (step.kind == focus) {
    stack.erase(stack.begin(), outermost);
  } else if (step.kind == drop) {
    if (outermost != stack.end()) stack.clear();
  } else if (step.kind == merge) {
    const TrueFrame innermost = stack.back();
    std::erase_if(stack, is_named);
    if (!stack.empty()) return !is_named(innermost);
    stack = {innermost};
  } else if (step.kind == fold_recursion) {
    for (const TrueFrame& frame : std::exchange(stack, {})) {
      stack.push_back(frame);
      const auto first = std::ranges::find(stack, frame.name, &TrueFrame::name);
      if (step.name.empty() || is_named(frame)) stack.erase(first + 1, stack.end());
    }
  } else {
    return rename_frames(step, is_sampled, stack);
  }
  return true;
}

}  // namespace

RandomStacks::RandomStacks(uint64_t seed, bool is_sampled, size_t events) : random(seed), is_sampled_(is_sampled) {
  invent_calls(events);
  is_sampled ? write_samples() : write_zones();
}

void RandomStacks::invent_calls(size_t events) {
  std::vector<size_t> open;  // indices into `recorded_`
  const size_t deepest = 3 + random() % 5;
  for (size_t event = 0; event < events || !open.empty(); ++event) {
    end += 1 + static_cast<Nanos>(random() % 50);
    if (!open.empty() && (event >= events || open.size() == deepest || random() % 2 == 0)) {
      Recorded& closed = recorded_[open.back()];
      closed.end = end;
      open.pop_back();
      if (!open.empty()) recorded_[open.back()].callees.push_back({closed.begin, closed.end});
      continue;
    }
    Recorded call{.begin = end, .bytes = static_cast<int64_t>(1 + random() % 9)};
    if (!open.empty()) call.functions = recorded_[open.back()].functions;
    // Most calls are of a few functions, so that the index has tables of paths.
    call.functions.push_back((random() % 10 != 0 ? open.size() * 3 + random() % 2 : random()) % kKnownFunctions.size());
    open.push_back(recorded_.size());
    recorded_.push_back(std::move(call));
  }
}

void RandomStacks::replay(const std::function<void(const Recorded&)>& begin,
                          const std::function<void(const Recorded&)>& finish) const {
  std::vector<const Recorded*> open;
  const auto leave = [&](size_t depth) {
    for (; open.size() > depth; open.pop_back()) finish(*open.back());
  };
  for (const Recorded& call : recorded_) {
    leave(call.functions.size() - 1);
    begin(*open.emplace_back(&call));
  }
  leave(0);
}

void RandomStacks::write_zones() {
  StreamBuilder builder(1);
  for (const KnownFunction& each : kKnownFunctions)
    builder.declare(each.has_run_time_name ? "" : each.name, each.path, each.line);
  const auto begin = [&](const Recorded& call) {
    const KnownFunction& function = kKnownFunctions[call.functions.back()];
    builder.begin(0, function.name, call.begin, function.has_run_time_name);
    builder.amount(0, "bytes", call.bytes, call.begin);
  };
  replay(begin, [&](const Recorded& call) { builder.end(0, call.end); });
  builder.finish(end);
  live.catch_up(builder.bytes());
}

void RandomStacks::write_samples() {
  constexpr size_t kSiteBudget = 1 << 20;
  live.catch_up(bytes_of(Preamble{}));
  const uint32_t stream = live.indexer.next_stream();
  Buffer first;
  put_chunk(first, ChunkKind::process, [](Buffer& body) { ProcessRecord{0, 0, 0, "kymo", "here"}.write(body); });
  live.indexer.append(stream, first.written());
  const auto scratch = std::make_unique<BlockWriter>();
  TrackWriter writer(live.indexer, stream, *scratch);
  writer.add_site_budget(kSiteBudget);
  const uint32_t process = writer.open({.kind = TrackKind::process, .system_id = 100, .name = "game"});
  TrackRecord record{.kind = TrackKind::samples, .process = process, .system_id = 100, .name = "main"};
  record.event = "cpu-clock";
  record.unit = "ns";
  const uint32_t track = writer.open(record);

  std::vector<uint32_t> sites;
  sites.reserve(kKnownFunctions.size());
  for (const KnownFunction& each : kKnownFunctions)
    sites.push_back(
        writer.add_site({0, each.line, 0, each.name, each.name, each.path, {}, "? /usr/lib/" + each.module}));
  const Symbol samples = make_symbol(EventKind::zone_amount, writer.add_site({.name = kSamplesMetric}));
  const Symbol weight = make_symbol(EventKind::zone_amount, writer.add_site({.name = kWeightMetric}));
  const auto begin = [&](const Recorded& call) {
    writer.begin(track, sites[call.functions.back()], call.begin);
    writer.add(track, samples, call.begin, 1);
    writer.add(track, weight, call.begin, call.bytes);
    writer.count_samples(track, 1);
  };
  replay(begin, [&](const Recorded& call) {
    writer.leave(track, static_cast<uint32_t>(call.functions.size() - 1), call.end);
  });
  writer.flush();
  Buffer last;
  put_chunk(last, ChunkKind::end, [&](Buffer& body) { EndRecord{end, Ending::exited}.write(body); });
  live.indexer.append(stream, last.written());
  live.capture.publish(live.indexer.snapshot());
}

std::vector<TrueStep> RandomStacks::random_steps() {
  using enum ReshapeStep::Kind;
  constexpr const char* kLibraries[] = {"audio", "libaudio", "util.c", "src/game", "libz.so"};
  std::vector<TrueStep> steps;
  for (size_t count = 1 + random() % 4; count != 0; --count) {
    TrueStep step{static_cast<ReshapeStep::Kind>(random() % 8)};
    // The first stacks have most of the names.
    const std::vector<ReshapedStack> left = twin(steps, {0, 2000});
    if (step.kind == fold_library) {
      step.name = kLibraries[random() % std::size(kLibraries)];
    } else if (step.kind <= drop && (step.kind != fold_recursion || random() % 2 == 0)) {
      step.name = left.empty() ? "main" : left[random() % left.size()].names.back();
    }
    steps.push_back(step);
  }
  return steps;
}

std::vector<ReshapedStack> RandomStacks::twin(const std::vector<TrueStep>& steps, Range range) const {
  std::vector<ReshapedStack> result;
  for (const Recorded& call : recorded_) {
    const bool begins_inside = range.from <= call.begin && call.begin < range.to;
    if (is_sampled_ ? !begins_inside : call.begin >= range.to || call.end <= range.from) continue;
    std::vector<TrueFrame> stack;
    stack.reserve(call.functions.size());
    for (const size_t function : call.functions)
      stack.push_back({kKnownFunctions[function].name, &kKnownFunctions[function]});
    bool is_call = true;
    for (const TrueStep& step : steps) is_call &= !stack.empty() && apply_step(step, is_sampled_, stack);
    if (stack.empty()) continue;

    ReshapedStack& added = result.emplace_back();
    for (const TrueFrame& frame : stack) added.names.push_back(frame.name);
    added.count = is_call || is_sampled_ ? 1 : 0;
    added.self = is_sampled_ ? call.bytes : range.overlap(call.begin, call.end);
    if (is_sampled_) continue;
    for (const Range& callee : call.callees) added.self -= range.overlap(callee.from, callee.to);
    added.bytes = begins_inside ? call.bytes : 0;
  }
  return result;
}

}  // namespace kymo::test
