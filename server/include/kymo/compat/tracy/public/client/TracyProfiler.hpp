/* Programs include Tracy's header by this path too. */
#include "../../../client/TracyProfiler.hpp"
