/* Programs include Tracy's header by this path too. */
#include "../../../client/TracyLock.hpp"
