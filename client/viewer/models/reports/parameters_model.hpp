// The state of the Parameters panel: the values that programs have registered, as they stand at the capture's end.
#pragma once

#include "client/viewer/models/queries/async_query.hpp"

namespace kymo::viewer {

struct ParameterRow {
  enum class Kind : uint8_t { number, on_off, trigger };  // in the order of kParameterUnits

  uint32_t stream = 0;
  std::string name;
  std::string title;  // safe to print, and with its process if there are several
  Kind kind = Kind::number;
  int64_t value = 0;
  std::string history;  // "changed 3 times"
  bool is_live = false;
};

class ParametersModel {
 public:
  void update(QueryTracker& tracker);

  std::vector<ParameterRow> rows;

 private:
  AsyncQuery<std::vector<ParameterRow>> query_;
};

}  // namespace kymo::viewer
