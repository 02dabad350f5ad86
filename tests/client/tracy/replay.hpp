// Gives a stream of Tracy's to the translator, with no socket, and saves the capture.
#pragma once

#include "client/record/tracy/translator.hpp"
#include "tests/client/analysis/questions/requests.hpp"
#include "tests/client/tracy/handmade_stream.hpp"
#include "tests/client/tracy/recorded_streams.hpp"

namespace kymo::test {

using record::tracy::Translator;

/// A capture in a folder of its own.
struct BridgedCapture : Recording {
  BridgedCapture() { path = folder / "out.kymo"; }

  [[nodiscard]] std::string sql(const std::string& query) const { return sql_rows(path, query); }
  [[nodiscard]] std::string warnings() const { return info(path).warnings; }
  [[nodiscard]] std::string notes() const { return json({"info"}, "/notes"); }

  Folder folder;
};

class Replay : public BridgedCapture {
 public:
  explicit Replay(uint32_t protocol, Translator::Options settings = {});
  /// These two replay all of a stream.
  explicit Replay(const RecordedStream& stream, size_t piece = SIZE_MAX);
  explicit Replay(HandmadeStream& stream, Translator::Options settings = {});

  /// Takes what `stream` has gained since the last call, `piece` bytes at a time, and releases events after each piece.
  /// It stops at the first error.
  void catch_up(std::string_view stream, size_t piece = SIZE_MAX);
  /// The number of zones that have been released so far.
  [[nodiscard]] int64_t released_zones();
  /// Ends the stream as the bridge would, and saves the capture.
  void finish();

 private:
  std::string save(const std::string& file);

  Buffer translated_;
  size_t taken_ = 0;

 public:
  Translator translator;
  std::string error;
};

/// Checks the count, the total, the least and the greatest length of each source location's zones against the table
/// that Tracy's own tools made.
void check_against_csv(const BridgedCapture& capture, const RecordedStream& stream);

}  // namespace kymo::test
