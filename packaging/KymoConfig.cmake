# find_package(Kymo) gives Kymo::kymo, Kymo::static, Kymo::tracy and kymo_instrument_functions.
include(${CMAKE_CURRENT_LIST_DIR}/KymoTargets.cmake)
include(${CMAKE_CURRENT_LIST_DIR}/Instrument.cmake)

# The server is C++, but needs nothing of its runtime.
get_target_property(_kymo_configurations Kymo::static IMPORTED_CONFIGURATIONS)
foreach(_kymo_configuration IN LISTS _kymo_configurations)
  set_target_properties(Kymo::static PROPERTIES IMPORTED_LINK_INTERFACE_LANGUAGES_${_kymo_configuration} C)
endforeach()
unset(_kymo_configurations)
