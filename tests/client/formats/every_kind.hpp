// A small capture with every kind of event, and awkward names, for the tests of the exporters.
#pragma once

#include <doctest/doctest.h>

#include "client/formats/builder/builder.hpp"
#include "tests/support/queries.hpp"

namespace kymo::test {

/// Names that a program could mistake for markup or a command, each with the text that Kymo shows for it.
inline const std::vector<std::pair<std::string, std::string>> kHostileNames = {
    {"=1+1", "=1+1"},
    {"@SUM(A1);-2", "@SUM(A1);-2"},
    {"<img src=x onerror=alert(1)></script>&amp;]]>", "<img src=x onerror=alert(1)></script>&amp;]]>"},
    {"%s%n{}", "%s%n{}"},
    {"map<a, b> \"quoted\"", "map<a, b> \"quoted\""},
    {"two\nlines", "two\\nlines"},
    {"\x1b[31mred", "\\x1b[31mred"},
    {"bad\xff\xc3", "bad\\xff\\xc3"},
    {"C:\\new\\table ", "C:\\new\\table "},
    {"'007", "'007"},
    {"TASK_größe 时间", "TASK_größe 时间"}};

/// Saves a capture of 1,000 ns with one or two of each kind of event. Each name and text is `prefix` and a word.
inline std::string save_every_kind(const std::string& path, const std::string& prefix = {}) {
  Builder builder("every");
  const auto name = [&](const char* word) { return builder.name(prefix + word); };
  const Builder::Thread first = builder.thread("10", "11");
  const Builder::Thread second = builder.thread("10", "12");
  builder.name_process(first, prefix + "game");
  builder.name_thread(first, prefix + "main");
  builder.name_thread(second, prefix + "worker");
  builder.zone(first, builder.name(prefix + "outer", prefix + "game.cpp", 12), 0, 900);
  std::string attributes;
  append_attribute(attributes, {kTextKey, AttributeValue::of_text(prefix + "detail")});
  builder.zone(first, name("inner"), 100, 350, attributes);
  builder.zone(second, name("job"), 400, kEndOfTime);
  builder.span(first, name("load"), 50, 650);
  builder.flow(first, 1, name("handoff"), Phase::begin, 200);
  builder.flow(second, 1, name("handoff"), Phase::end, 450);
  builder.instant(first, 300, prefix + "hello");
  builder.bookmark(500, prefix + "here");
  builder.counter(first, builder.counter_name(prefix + "heap", prefix + "bytes"), 10, int64_t{-9'007'199'254'740'993});
  builder.counter(first, name("ratio"), 20, 0.1);
  for (const Nanos time : {30, 830}) builder.frame(first, name("tick"), time);
  builder.state(first, name("phase"), 40, name("loading"));
  builder.state(first, name("phase"), 740, name("playing"));
  const Builder::Stack stack = builder.stack(builder.stack(Builder::Stack::empty, name("start")), name("leaf"));
  builder.sample(first, builder.event(prefix + "cycles", ""), stack, 600, 10, 77, 3);
  builder.reach(1000);

  Result<AtomicFile> atomic_file = AtomicFile::create(path);
  REQUIRE(atomic_file.ok());
  REQUIRE(builder.finish(atomic_file->file().duplicate()).ok());
  REQUIRE(atomic_file->commit().ok());
  return path;
}

/// Exports the whole capture in the given format, and returns the text.
inline std::string exported(const std::string& path, const std::string& format) {
  return must_succeed(kymo({"export", path, "-o", "-", "--format", format}));
}

}  // namespace kymo::test
