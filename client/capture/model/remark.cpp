#include "client/capture/model/remark.hpp"

#include "common/format/gpu_events.hpp"

namespace kymo::capture {
namespace {

constexpr std::string_view kLimitStart = "limit reached: ";
constexpr std::string_view kDeadlockStart = "deadlock";
// As server/observe/sources/charts.cpp writes them.
constexpr std::string_view kChartStart = "the chart '";
constexpr std::string_view kChartEnd = "' is missing: ";

}  // namespace

Remark Remark::of_limit(const std::string& what) {
  return {std::string(kLimitStart) + what, true, 0, Topic::limit};
}

Remark Remark::of_deadlock(const std::string& cycle) {
  return {std::string(kDeadlockStart) + cycle, true, 0, Topic::deadlock};
}

void Remark::translate() {
  if (text.starts_with(kDeadlockStart)) topic = Topic::deadlock;
  if (text == kGpuRequest) topic = Topic::gpu_request;
  if (text.starts_with(kLimitStart)) topic = Topic::limit;
  const size_t end = text.starts_with(kChartStart) ? text.find(kChartEnd, kChartStart.size()) : std::string::npos;
  if (end == std::string::npos) return;
  topic = Topic::missing_chart;
  chart = text.substr(kChartStart.size(), end - kChartStart.size());
  cause = text.substr(end + kChartEnd.size());
}

Remark Remark::read(ByteReader& in) {
  Remark remark{std::string(in.get_text()), in.get_uint() != 0, in.get_uint()};
  remark.translate();
  return remark;
}

}  // namespace kymo::capture
