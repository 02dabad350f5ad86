# kymo_licences(COMPONENT FOLDER PACKAGE...) installs Kymo's licence, and the notices of the distribution's packages whose
# code is compiled into that component. Only Debian and its kin keep those where this looks.
function(kymo_licences component folder)
  install(FILES ${PROJECT_SOURCE_DIR}/LICENSE DESTINATION ${folder} RENAME copyright COMPONENT ${component})
  kymo_notices(${component} ${folder} ${ARGN})
endfunction()

function(kymo_notices component folder)
  foreach(package IN LISTS ARGN)
    if(EXISTS /usr/share/doc/${package}/copyright)
      file(REAL_PATH /usr/share/doc/${package}/copyright notice)
      install(FILES ${notice} DESTINATION ${folder}/licences RENAME ${package}.txt COMPONENT ${component} ${only_bundled})
    endif()
  endforeach()
endfunction()
