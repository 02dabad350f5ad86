// Fuzzes what a program with Tracy's client sends, through the translator and the indexer to the queries.
//
// An input's first byte has the protocol and the flags below. A welcome follows it, and then either frames or plain
// items. The target compresses plain items itself, so that mutations of them get past LZ4.
#include "client/derive/track_deriver.hpp"
#include "client/record/tracy/translator.hpp"
#include "tests/client/tracy/handmade_stream.hpp"
#include "tests/client/tracy/recorded_streams.hpp"
#include "tests/fuzz/all_queries.hpp"
#include "tests/fuzz/target.hpp"

namespace kymo::fuzz {
namespace {

using namespace record::tracy;

constexpr uint8_t kReleaseMask = 3;  // an index into kReleases
constexpr uint8_t kPlainItems = 4;
constexpr uint8_t kWholeSystem = 8;  // other processes, and the stacks of waits
constexpr uint8_t kImpatient = 16;   // events are released as soon as they can be, and names are given up on
constexpr uint8_t kSmallQueues = 32;
static_assert(std::size(kReleases) == kReleaseMask + 1);

/// Removes the first item from `items`, and returns it. One that is cut short takes all that is left.
Bytes take_item(const Protocol& protocol, Bytes& items) {
  Fields in(items);
  const Layout& layout = protocol.layouts[in.get<uint8_t>()];
  in.get_bytes(layout.size);
  if (layout.length_bytes != 0) in.get_bytes(in.get_uint(layout.length_bytes) + layout.offset);
  const size_t size = items.size() - in.rest().size();
  return std::exchange(items, in.rest()).first(size);
}

/// Removes the welcome from `bytes`, and returns it. It is empty if `bytes` are too few.
std::string take_welcome(const Protocol& protocol, Bytes& bytes) {
  const Bytes all = bytes;
  Welcome::take(protocol, bytes);
  return std::string(as_text(all.first(all.size() - bytes.size())));
}

/// Puts the items after the welcome into small frames. It drops a byte that is no kind of item, which would end the
/// stream.
std::string with_frames(const Protocol& protocol, Bytes input) {
  constexpr size_t kFrameBytes = 500;
  std::string stream = take_welcome(protocol, input);
  for (std::string frame; !input.empty();) {
    const Bytes item = take_item(protocol, input);
    if (protocol.layouts[item[0]].item != Item::invalid) frame += as_text(item);
    if (frame.size() >= kFrameBytes || input.empty()) stream += test::compressed_frame(std::exchange(frame, {}));
  }
  return stream;
}

/// The reverse, for a valid stream. It drops the items that Kymo ignores, to keep a seed small.
std::string with_plain_items(const Protocol& protocol, Bytes stream) {
  std::string input = take_welcome(protocol, stream);
  std::string all;
  std::string frame(kMostFrameBytes, '\0');
  for (Fields in(stream); !in.rest().empty();) {
    const std::string_view block = as_text(in.get_bytes(in.get<uint32_t>()));
    const int size =
        LZ4_decompress_safe_usingDict(block.data(), frame.data(), static_cast<int>(block.size()),
                                      static_cast<int>(frame.size()), all.data(), static_cast<int>(all.size()));
    if (size < 0) throw std::logic_error("a seed cannot be decompressed");
    all.append(frame, 0, static_cast<size_t>(size));
  }
  for (Bytes items = as_bytes(all); !items.empty();) {
    const Bytes item = take_item(protocol, items);
    if (protocol.layouts[item[0]].item != Item::ignored) input += as_text(item);
  }
  return input;
}

/// Returns the Kymo stream without its preamble, which is empty if the welcome was refused.
Input translate(uint32_t protocol, uint8_t flags, Bytes stream) {
  const bool is_whole = (flags & kWholeSystem) != 0;
  Translator::Options options{{true, is_whole, is_whole}};
  if ((flags & kSmallQueues) != 0) options.queue_bytes = 0;
  Input chunks;
  Translator translator(protocol, options,
                        [&](Bytes bytes) { chunks.insert(chunks.end(), bytes.begin(), bytes.end()); });
  const size_t piece = 200 + stream.size() % 700;
  Status status;
  for (Fields in(stream); !in.rest().empty();) {
    status = translator.take(in.get_bytes(piece));
    if (!status.ok()) break;
    if ((flags & kImpatient) != 0 && in.rest().size() % 3 == 0) translator.give_up_on_names();
    translator.release((flags & kImpatient) != 0);
    translator.set_parameter("enemies", static_cast<int64_t>(in.rest().size()));
    translator.take_queries();
  }
  translator.end(translator.has_terminated() ? Ending::exited : Ending::dropped, status.error().message);
  return chunks;
}

}  // namespace

void take(Bytes input) {
  if (input.empty()) return;
  const uint8_t flags = input[0];
  const Protocol protocol(kReleases[flags & kReleaseMask].protocol);
  const std::string stream =
      (flags & kPlainItems) != 0 ? with_frames(protocol, input.subspan(1)) : std::string(as_text(input.subspan(1)));
  Input chunks = translate(protocol.number, flags, as_bytes(stream));
  if (chunks.empty()) return;

  Capture capture(file_with({}), Store::Access::append);
  TrackDeriver deriver;
  Indexer indexer(capture.store, capture.dictionary, {}, &deriver);
  Chunk chunk;
  for (MutableBytes rest = chunks; !rest.empty(); rest = rest.subspan(chunk.size())) {
    if (parse_chunk(rest, chunk) != ChunkCheck::ok) throw std::logic_error("the translator wrote a damaged chunk");
    indexer.append(0, rest.first(chunk.size()));
  }
  capture.publish(indexer.snapshot());
  if (capture.snapshot()->problems[static_cast<size_t>(Problem::damaged_chunk)] != 0)
    throw std::logic_error("the translator wrote a chunk that the indexer refuses");
  run_all_queries(capture);
  if (capture.has_unreadable_parts) throw std::logic_error("the indexer wrote what cannot be read");
}

std::vector<Input> seeds() {
  std::vector<Input> inputs;
  const auto add = [&](uint32_t version, unsigned flags, const std::string& stream) {
    const auto release = static_cast<unsigned>(std::ranges::find(kReleases, version, &Release::protocol) - kReleases);
    const std::string rest =
        (flags & kPlainItems) != 0 ? with_plain_items(Protocol(version), as_bytes(stream)) : stream;
    Input& input = inputs.emplace_back(1, static_cast<uint8_t>(release | flags));
    input.insert(input.end(), rest.begin(), rest.end());
  };
  for (const test::RecordedStream& stream : test::kRecordedStreams) {
    for (const unsigned flags : {0U, unsigned{kPlainItems}}) add(stream.protocol, flags, stream.bytes());
  }
  add(test::kPlainStream.protocol, kPlainItems | kImpatient | kSmallQueues, test::kPlainStream.bytes());
  add(69, kPlainItems, test::stream_with_a_schedule(69).bytes());
  add(82, kPlainItems | kWholeSystem, test::stream_with_a_schedule(82).bytes());
  return inputs;
}

}  // namespace kymo::fuzz
