# What "make install" and "make package" deliver. Every path inside is relative, so the tree can be moved.
include(CMakePackageConfigHelpers)

set_target_properties(launcher PROPERTIES INSTALL_RPATH "$ORIGIN/../lib")
set_target_properties(doppio-tools PROPERTIES INSTALL_RPATH "$ORIGIN")
install(TARGETS doppio EXPORT Doppio LIBRARY DESTINATION lib COMPONENT core)
install(TARGETS launcher doppio-tools  RUNTIME DESTINATION bin COMPONENT core
        LIBRARY DESTINATION lib COMPONENT core)

# Each optional module is a package of its own, so that the tools do not depend on its libraries.
foreach(part mpi cuda)
  if(TARGET doppio-${part})
    set_target_properties(doppio-${part} PROPERTIES INSTALL_RPATH "$ORIGIN" INSTALL_RPATH_USE_LINK_PATH ON)
    install(TARGETS doppio-${part} LIBRARY DESTINATION lib COMPONENT ${part})
  endif()
endforeach()

# The public headers, and what they include.
file(STRINGS src/public-headers.txt pending REGEX "^[a-z]")
list(TRANSFORM pending REPLACE " .*" "")
set(headers "")
while(pending)
  list(POP_FRONT pending header)
  if(NOT header IN_LIST headers)
    list(APPEND headers ${header})
    cmake_path(GET header PARENT_PATH folder)
    install(FILES src/${header} DESTINATION include/doppio/${folder} COMPONENT core)
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS src/${header})
    file(STRINGS src/${header} included REGEX "^#include \"")
    list(TRANSFORM included REPLACE "^#include \"([^\"]*)\".*" "\\1")
    list(APPEND pending ${included})
  endif()
endwhile()
install(DIRECTORY egs DESTINATION share/doppio USE_SOURCE_PERMISSIONS COMPONENT core
        REGEX "/s5/(data|exp|downloads)$" EXCLUDE)
install(DIRECTORY docs examples DESTINATION share/doppio COMPONENT core)
install(FILES README.md CHANGELOG.md DESTINATION share/doppio COMPONENT core)

install(EXPORT Doppio NAMESPACE Doppio:: FILE DoppioTargets.cmake DESTINATION lib/cmake/Doppio COMPONENT core)
write_basic_package_version_file(DoppioConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(FILES cmake/DoppioConfig.cmake ${PROJECT_BINARY_DIR}/DoppioConfigVersion.cmake DESTINATION lib/cmake/Doppio
        COMPONENT core)

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The Doppio developers")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "Trains and runs neural acoustic models, with Kaldi's files and flags")
set(CPACK_DEB_COMPONENT_INSTALL ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS_PRIVATE_DIRS ${CMAKE_LIBRARY_OUTPUT_DIRECTORY})
set(CPACK_DEBIAN_CORE_PACKAGE_NAME doppio)
set(CPACK_DEBIAN_CORE_PACKAGE_SUGGESTS "libfmt-dev")
set(CPACK_DEBIAN_MPI_PACKAGE_DEPENDS "doppio (= ${PROJECT_VERSION}), openmpi-bin")
set(CPACK_DEBIAN_CUDA_PACKAGE_DEPENDS "doppio (= ${PROJECT_VERSION})")
set(CPACK_DEBIAN_CUDA_PACKAGE_SHLIBDEPS OFF)  # NVIDIA's libraries often come from outside the package manager.
include(CPack)
