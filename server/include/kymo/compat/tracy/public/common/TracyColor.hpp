/* Programs include Tracy's header by this path too. */
#include "../../../common/TracyColor.hpp"
