// Included first, this makes a file of the server's read the counter of simulated_machine.cpp.
#pragma once

#include <kymo/kymo.h>

uint64_t simulated_ticks();
#define kymo_ticks_ simulated_ticks
