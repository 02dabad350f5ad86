// Catches the signals of a crash while the program leaves them at their default action, so that the launcher gets the
// stack. The program sees only that default action, and dies as it would have.
#pragma once

namespace kymo::sampler {

void catch_crashes();
/// For good. A seccomp filter could forbid what the handler does.
void stop_catching_crashes();

}  // namespace kymo::sampler
