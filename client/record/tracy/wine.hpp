// Under Wine, a program's listening sockets are held by wineserver, together with those of all programs that it serves.
#pragma once

namespace kymo::record::tracy {

/// The pid of the wineserver that serves the process, or 0 if the process does not run under Wine.
int find_wine_server(int pid);

/// Whether the process's wineserver serves no other program, apart from Wine's own services. Only then is a socket of
/// that server known to be the process's.
bool is_alone_in_wine(int pid);

}  // namespace kymo::record::tracy
