add_subdirectory(runtime)
add_subdirectory(sandbox)
add_subdirectory(cli)
