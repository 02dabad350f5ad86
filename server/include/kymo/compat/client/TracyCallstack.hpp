// What programs use from this header of Tracy's is in another here.
#include "../client/TracyProfiler.hpp"
