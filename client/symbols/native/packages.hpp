// Says how to get names for a module that has none.
#pragma once

#include <string>

namespace kymo::symbols {

/// The end of a sentence, such as "install its package's symbols, redis-tools-dbgsym, or set DEBUGINFOD_URLS".
std::string advice_on_symbols(const std::string& path);

/// Whether the file at `path` is a program or library for Windows, as Wine maps them. Kymo reads no symbols of those.
bool is_windows_module(const std::string& path);

}  // namespace kymo::symbols
