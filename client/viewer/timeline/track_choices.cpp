#include "client/viewer/timeline/track_choices.hpp"

#include "client/capture/model/text.hpp"

namespace kymo::viewer {

std::string context_title(const Context& context) {
  if (context.kind == Context::Kind::all) return "all contexts";
  if (context.kind == Context::Kind::task) return "task " + printable(context.task);
  return (context.kind == Context::Kind::unknown ? "unknown on core " : "core ") + std::to_string(context.core);
}

std::string expression_for(const TrackKey& key) {
  if (key.kind == DisplayKind::pool || key.kind == DisplayKind::counter_group)
    return "^" + quoted_for_expression(key.name);
  return "^" + quoted_for_expression(key.name) + (key.traits().has_process ? "( · .*)? \\(pid " : "$");
}

}  // namespace kymo::viewer
