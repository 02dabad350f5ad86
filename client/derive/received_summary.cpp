#include "client/derive/received_summary.hpp"

#include <fmt/core.h>

namespace kymo::derive {
namespace {

/// More than the largest summary that a server can be told to keep.
constexpr size_t kMostSummaryBytes = size_t{256} << 20U;

}  // namespace

bool ReceivedSummary::take(Bytes body) {
  ByteReader in(body);
  const uint32_t flags = in.get_uint32();
  const bool is_first = (flags & kSummaryFirst) != 0;
  has_last_ = (flags & kSummaryLast) != 0;
  if (is_first != (bytes_ == 0)) in.fail();
  if (is_first) header = SummaryHeader::read(in);
  bytes_ += sizeof(SummaryRecord) + body.size();
  if (bytes_ > kMostSummaryBytes) in.fail();
  if (!in.done()) in = ByteReader(bodies_.emplace_back(in.rest().begin(), in.rest().end()));
  for (SummaryRecord record; !in.done();) {
    record = SummaryRecord::read(in, record);
    if ((bytes_ += sizeof record) > kMostSummaryBytes) in.fail();
    if (in.ok()) records.push_back(record);
  }
  is_damaged_ |= !in.ok();
  return in.ok();
}

void ReceivedSummary::report_unknowns(TrackWriter& writer) const {
  constexpr size_t kLongestShown = 100;
  constexpr std::array<const char*, kSummaryTopics> kConsequences{
      "some counters or signals, such as '{}', so their values are unknown until they are set again",
      "some states, such as '{}', so their values are unknown until they are set again",
      "some holds and waits, such as of '{}', so a deadlock may go unnoticed",
      "the oldest open spans, such as '{}', so some spans are missing",
      "the smallest live blocks, such as of '{}'. Whether those are still live is unknown, and they are not counted"};
  const std::string& program = writer.stream().name;
  for (size_t topic = 0; topic < kSummaryTopics; ++topic) {
    const SummaryHeader::LeftOut& left_out = header.left_out[topic];
    if (left_out.count == 0) continue;
    const Dictionary& dictionary = writer.dictionary();
    const std::string name = dictionary.text(dictionary.label(writer.label_of(left_out.site)).name);
    const bool is_of_locks = topic == static_cast<size_t>(SummaryTopic::locks);
    std::string text = fmt::format("the summary of {}'s past had no room for {}", program,
                                   fmt::format(fmt::runtime(kConsequences[topic]), name.substr(0, kLongestShown)));
    // The numbers grow from gap to gap, and each new text would be another warning.
    if (left_out.bytes != 0 && writer.stream().lost_events == 0)
      text += fmt::format(" ({} blocks, {} bytes)", left_out.count, left_out.bytes);
    writer.remark(Remark::of_limit(is_of_locks ? text : text + "; KYMO_SUMMARY_MB gives it more"));
  }
  if (header.is_incomplete || is_damaged_ || !has_last_) {
    writer.remark({fmt::format("the summary of {}'s past is switched off or incomplete, so states, locks, spans and "
                               "live memory from before the history or a gap may be missing",
                               program),
                   true});
  }
  if (header.lacks_blocks) {
    writer.remark(
        {fmt::format("{} was launched by kymo, so its live memory from before the history or a gap is unknown here; "
                     "the launcher's capture has it, and so has the summary if KYMO_SUMMARY_MB is set",
                     program),
         true});
  }
  if (header.paused_at != 0) {
    writer.remark(
        {fmt::format("{} paused its recording before the history or in a gap, so the states, locks, spans "
                     "and live memory from before that are unknown",
                     program)});
  }
}

}  // namespace kymo::derive
