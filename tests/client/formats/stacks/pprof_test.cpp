// Tests the import of pprof profiles, on protobuf messages that the tests encode themselves.
#include "client/analysis/attributes/key.hpp"
#include "tests/client/formats/stacks/stacks.hpp"

namespace kymo::test {
namespace {

std::string varint(int64_t value) {
  std::string bytes;
  auto bits = static_cast<uint64_t>(value);
  for (; bits >= 0x80; bits >>= 7U) bytes += static_cast<char>(bits | 0x80U);
  return bytes + static_cast<char>(bits);
}

std::string number(int64_t field, int64_t value) {
  return varint(field * 8) + varint(value);
}

std::string bytes(int64_t field, const std::string& value) {
  return varint(field * 8 + 2) + varint(std::ssize(value)) + value;
}

/// A message whose fields from 1 on are these numbers.
std::string message(int64_t field, std::initializer_list<int64_t> values, const std::string& more = {}) {
  std::string body;
  int64_t id = 0;
  for (const int64_t value : values) body += number(++id, value);
  return bytes(field, body + more);
}

std::string sample(std::initializer_list<int64_t> locations, std::initializer_list<int64_t> values,
                   bool is_packed = true, const std::string& labels = {}) {
  const auto list = [&](int64_t field, std::initializer_list<int64_t> numbers) {
    std::string text;
    for (const int64_t each : numbers) text += is_packed ? varint(each) : number(field, each);
    return is_packed ? bytes(field, text) : text;
  };
  return bytes(2, list(1, locations) + list(2, values) + labels);
}

enum Text {
  kSamples = 1,
  kCount,
  kCpu,
  kNanoseconds,
  kSpace,
  kBytes,
  kObjects,
  kMain,
  kLeaf,
  kInlined,
  kFile,
  kLibrary,
  kThreadName,
  kThreadId,
  kWorker
};

/// Location 1 is main, 900 is a function inlined in leaf, and 3 and 4 have only addresses.
std::string tables() {
  std::string text = message(3, {1, 0x7000, 0x9000, 0x1000, kLibrary}) + message(4, {1}, message(4, {1, 10})) +
                     message(4, {900}, message(4, {3, 30}) + message(4, {2, 20})) + message(4, {3, 1, 0x7abc}) +
                     message(4, {4, 0, 0xbeef}) + message(5, {1, kMain}) + message(5, {2, 0, kLeaf}) +
                     message(5, {3, kInlined, 0, kFile});
  for (const char* each : {"", "samples", "count", "cpu", "nanoseconds", "space", "bytes", "objects", "main", "leaf",
                           "a; b<c>(d)", "b.go", "/lib/libz.so", "thread name", "thread_id", "worker 1"})
    text += bytes(6, each);
  return text;
}

std::string cpu_types() {
  return message(1, {kSamples, kCount}) + message(1, {kCpu, kNanoseconds});
}

}  // namespace

TEST_CASE("a CPU profile has counts, weights and inlined lines, in any order and packing") {
  const std::string samples = sample({900, 1}, {3, 30'000}) + sample({1}, {1, 10'000}, false) + sample({}, {2, 20'000});
  const std::string unknown = varint(40 * 8 + 5) + "four" + bytes(41, "new");
  const std::string time = number(9, 1'700'000'000 * kSecond);
  const std::string profiles[] = {cpu_types() + samples + tables() + time + unknown,
                                  time + tables() + samples + cpu_types()};
  for (const std::string& profile : profiles) {
    const Imported it(profile);
    CHECK(it.format == "pprof");
    CHECK(it.stacks() == "[no stack] 2 20000\nmain 1 10000\nmain|leaf|a; b<c>(d) 3 30000\n");
    CHECK(it.events() == "cpu/ns");
    CHECK(it.source_of("a; b<c>(d)") == "b.go:30");
    CHECK(it.duration() == 60'000);
    CHECK(it.capture->snapshot()->streams[0].unix_start == 1'700'000'000 * kSecond);
    CHECK(it.warnings.empty());
  }
}

TEST_CASE("each sample type is an event, and the default is the named or else the last") {
  const std::string profile = message(1, {kObjects, kCount}) + message(1, {kSpace, kBytes}) + sample({1}, {2, 64}) +
                              sample({900, 1}, {5, 0}) + tables();
  const Imported last(profile);
  CHECK(last.events() == "space/bytes objects/");
  CHECK(last.stacks() == "main 1 64\nmain|leaf|a; b<c>(d) 1 0\n");
  CHECK(last.stacks("objects") == "main 1 2\nmain|leaf|a; b<c>(d) 1 5\n");
  CHECK(Imported(profile + number(14, kObjects)).events() == "objects/ space/bytes");
  const Imported counted(cpu_types() + sample({1}, {3, 70}) + tables() + number(14, kSamples));
  CHECK(counted.events() == "samples/ cpu/ns");
  CHECK(counted.stacks() == "main 3 3\n");
}

TEST_CASE("labels name threads, and addresses stand in for names") {
  const Imported it(cpu_types() +
                    sample({3, 1}, {1, 5}, true, message(3, {kThreadName, kWorker}) + message(3, {kThreadId, 0, 7})) +
                    sample({4}, {1, 6}, true, message(3, {kThreadId, 0, 8}) + message(3, {kBytes, 0, 64})) + tables());
  CHECK(it.stacks("", true) == "thread 8|0xbeef 1 6\nworker 1|main|libz.so+0x1abc 1 5\n");
  CHECK(contains(it.warnings, "named by its address"));
  Reader reader(*it.capture);
  CHECK(check_key(reader, *it.capture->snapshot(), Key::named("bytes")).ok());
}

TEST_CASE("what is wrong with a profile is reported, with its position") {
  const std::string whole =
      cpu_types() + sample({1}, {1, 5}) + sample({77}, {1, 6}) + sample({1}, {1}) + sample({1}, {1, -2}) + tables();
  const Imported it(whole);
  CHECK(it.stacks() == "[unknown] 1 6\nmain 1 5\n");
  for (const char* part : {"location that the profile lacks", "sample 2", "one value for each type", "below 0"})
    CHECK_MESSAGE(contains(it.warnings, part), it.warnings);

  const std::string end = "byte " + std::to_string(whole.size()) + ": ";
  CHECK(Imported(whole + "\x32\x05" + "ab").error.starts_with(end + "the profile is cut off"));
  CHECK(Imported(whole + bytes(2, "\x0a\x01\x80")).error == end + "field 2 of the profile is malformed");
  CHECK(Imported(whole + "\x32" + varint(int64_t{1} << 40)).error == end + "a field is longer than 64 MiB");
  CHECK(Imported(tables()).error == "the profile has no sample types");
  CHECK(contains(Imported(cpu_types() + sample({1}, {1, INT64_MAX}) + tables()).error, "add up to more"));
  std::string types;
  for (int type = 0; type < 65; ++type) types += message(1, {kCpu, kCount});
  CHECK(contains(Imported(types).error, "more than 64 sample types"));
  CHECK(contains(Imported("heap profile: 1: 64 [2: 128] @ heap/1048576\n").error, "pprof -proto"));
}

TEST_CASE("a default type without values gives way to one that has some") {
  const std::string rest = sample({1}, {4, 96, 0}) + sample({900, 1}, {1, 32, 0}) + tables();
  const std::string heap = message(1, {kObjects, kCount}) + message(1, {kSpace, kBytes}) + message(1, {kCpu, kBytes});
  for (const std::string& profile : {heap + rest, heap + rest + number(14, kCpu)}) {
    const Imported it(profile);
    CHECK(it.events() == "space/bytes objects/");
    CHECK(it.stacks() == "main 1 96\nmain|leaf|a; b<c>(d) 1 32\n");
  }
  CHECK(Imported(cpu_types() + sample({1}, {3, 0}) + tables()).stacks() == "main 3 3\n");
}

TEST_CASE("a weight of years is kept to the nanosecond") {
  const Imported it(cpu_types() + sample({1}, {1, 99'000'000'000'000'001}) + tables());
  CHECK(it.stacks() == "main 1 99000000000000001\n");
  CHECK(it.warnings.empty());
}

TEST_CASE("functions of one name are told apart by file and start line, but zones of one name are not") {
  // Functions have a name, a system name, a file and a start line. Locations 1 and 2 are lines of one function.
  const std::string rest = message(5, {1, 5, 0, 6, 10}) + message(5, {2, 5, 0, 7, 10}) + message(5, {3, 5, 0, 7, 40}) +
                           message(4, {1}, message(4, {1, 11})) + message(4, {2}, message(4, {1, 12})) +
                           message(4, {3}, message(4, {2, 11})) + message(4, {4}, message(4, {3, 41})) +
                           sample({1}, {1, 1}) + sample({2}, {1, 2}) + sample({3}, {1, 4}) + sample({4}, {1, 8});
  const auto profile = [&](const char* first_type, const char* second_type) {
    std::string text = message(1, {1, 2}) + message(1, {3, 4}) + rest;
    for (const char* each : {"", first_type, "count", second_type, "nanoseconds", "load", "src/map.py", "src/save.py"})
      text += bytes(6, each);
    return Imported(text).stacks();
  };
  CHECK(profile("samples", "cpu") == "load (map.py) 2 3\nload (save.py:10) 1 4\nload (save.py:40) 1 8\n");
  CHECK(profile("calls", "time") == "load 4 15\n");
}

}  // namespace kymo::test
