#include "client/record/observe/delayed_records.hpp"

namespace kymo::record {

void DelayedRecords::add(const sources::Record& record) {
  const Observation& seen = record.observation;
  Copy& copy = copies_.emplace(seen.time, Copy{record})->second;
  copy.record.observation.text = copy.text = seen.text;
  copy.record.observation.addresses = copy.addresses = {seen.addresses.begin(), seen.addresses.end()};
  copy.record.registers = copy.registers = {record.registers.begin(), record.registers.end()};
  copy.record.stack = copy.stack = {record.stack.begin(), record.stack.end()};
}

void DelayedRecords::release(Nanos until, Callback<const sources::Record&> visit) {
  for (; !copies_.empty() && copies_.begin()->first <= until; copies_.erase(copies_.begin()))
    visit(copies_.begin()->second.record);
}

}  // namespace kymo::record
