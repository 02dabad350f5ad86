// Says how to get names for a module that has none.
#pragma once

#include <string>

namespace kymo::symbols {

/// The end of a sentence, such as "install its package's symbols, redis-tools-dbgsym, or set DEBUGINFOD_URLS".
std::string advice_on_symbols(const std::string& path);

}  // namespace kymo::symbols
