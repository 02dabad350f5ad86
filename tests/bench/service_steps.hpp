// The steps of a small web service, done by real libraries. They are compiled once, so that every variant of the
// workload runs the same code.
#pragma once

#include <cstddef>

namespace service_steps {

/// Makes up a request, and returns how many items it has.
size_t receive();
void parse();
void route();
void price_item(size_t index);
void serialize();
void compress();

}  // namespace service_steps
