// Records the attributes of zones, spans, tasks and messages.
#pragma once

#include <kymo/kymo.h>

#include "common/format/attribute.hpp"

namespace kymo::server {

/// `owner` is one of the KYMO_OF_ constants, and `id` that of the span or task.
void record_attribute(kymo_site* site, uint32_t owner, uint64_t id, const AttributeValue& value);

}  // namespace kymo::server
