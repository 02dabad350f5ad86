// The functions behind `kymo_track`, which kymo.h describes. They only record: the client maps the ticks to its clock,
// and nests the zones.
#pragma once

#include <kymo/kymo.h>

namespace kymo::server {

void create_track(kymo_track* track, const char* name, uint32_t kind, double tick, uint32_t bits);
void calibrate_track(kymo_track* track, uint64_t ticks, int64_t before, int64_t after);
uint64_t submit_to_track(kymo_track* track);
void add_track_zone(kymo_track* track, kymo_site* site, uint64_t begin, uint64_t end, uint64_t submission,
                    uint32_t level, const char* name, size_t size);
void complete_track(kymo_track* track, int64_t time);
void report_track_fault(kymo_track* track, uint32_t fault, uint64_t submission);

}  // namespace kymo::server
