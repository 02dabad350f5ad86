// Fuzzes capture files: opens the input as the command line does, and runs every kind of query on it.
#include "client/derive/track_deriver.hpp"
#include "tests/fuzz/all_queries.hpp"
#include "tests/fuzz/seeds.hpp"

namespace kymo::fuzz {
namespace {

/// An inspector with every kind of trigger, on the names that the seeds use.
constexpr const char* kInspector = R"(inspector all
a -> b on begin main
b -> c after 5us
c -> a on end "even"
* -> d on state mode = busy
* -> b on counter counter > 0.5
d -> a on message ^mes+
)";

}  // namespace

void take(Bytes input) {
  const File file = file_with(input);
  TrackDeriver deriver;
  Result<std::shared_ptr<Capture>> capture =
      open_capture("/proc/self/fd/" + std::to_string(file.descriptor()), {}, kDefaultCacheBytes, &deriver);
  if (!capture.ok()) return;
  run_all_queries(**capture);
  if (!(*capture)->has_unreadable_parts) return;

  TrackDeriver again;
  Result<std::shared_ptr<Capture>> rebuilt = rebuild_index(**capture, &again);
  if (!rebuilt.ok()) throw std::logic_error(rebuilt.error().message);
  run_all_queries(**rebuilt);
  if ((*rebuilt)->has_unreadable_parts) throw std::logic_error("a rebuilt index cannot be read");
}

std::vector<Input> seeds() {
  const Annotations annotations{{10, 2000}, {{100, "bookmark", 0x00ff00}}, {{3000, 0, "counter"}}, "[]", kInspector};
  const Input more = annotations.chunk();
  std::vector<Input> all;
  for (const Input& stream : valid_streams()) {
    Input whole = recorded(stream);
    all.push_back(stream);
    all.push_back(whole);
    all.emplace_back(whole.begin(), whole.end() - 1);
    whole.insert(whole.end(), more.begin(), more.end());
    all.push_back(whole);
  }
  return all;
}

}  // namespace kymo::fuzz
