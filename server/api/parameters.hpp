// Parameters: values that the program registers, and that a connected client can change.
#pragma once

#include <cstdint>
#include <string_view>

namespace kymo::server {

/// See kymo_parameter and kymo_parameter_wait.
int64_t read_parameter(const char* name, uint32_t kind, int64_t initial);
uint32_t wait_for_parameter(uint32_t seen, int64_t timeout);

/// For the server's thread. A name that the program has not registered is ignored.
void change_parameter(std::string_view name, int64_t value);

}  // namespace kymo::server
