# The manual, and what `cmake --install` installs.
set(CMAKE_INSTALL_LIBDIR lib)
include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

# install_generated(DIRECTORY FILE ARGUMENT..): installs what the command prints.
function(install_generated directory file)
  add_custom_command(OUTPUT ${file} COMMAND spile ${ARGN} > ${file} DEPENDS spile)
  target_sources(manuals PRIVATE ${file})
  install(FILES ${CMAKE_CURRENT_BINARY_DIR}/${file} DESTINATION ${CMAKE_INSTALL_DATADIR}/${directory})
endfunction()

add_custom_target(manuals ALL)
install_generated(man/man1 spile.1 manual)
install_generated(bash-completion/completions spile.bash completions bash)
install_generated(fish/vendor_completions.d spile.fish completions fish)
install_generated(spile spile.zsh completions zsh)

set(modules spile_sandbox spile_http spile_pipeline spile_cloud spile_sql_engine spile_ui spile_server)
add_custom_target(installed DEPENDS spile spile_core ${modules} manuals)
set_target_properties(spile spile_core ${modules} PROPERTIES INSTALL_RPATH "$ORIGIN/../lib;${toolchain}/lib")
install(TARGETS spile ${modules})
install(TARGETS spile_core EXPORT spile INCLUDES DESTINATION include)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/include/spile TYPE INCLUDE)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/docs/ TYPE DOC)
install(FILES ${PROJECT_SOURCE_DIR}/LICENSE TYPE DOC)

write_basic_package_version_file(spileConfigVersion.cmake COMPATIBILITY SameMinorVersion)
install(EXPORT spile NAMESPACE spile:: FILE spileConfig.cmake DESTINATION lib/cmake/spile)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/spileConfigVersion.cmake DESTINATION lib/cmake/spile)
