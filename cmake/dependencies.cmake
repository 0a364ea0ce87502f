find_package(Threads REQUIRED)
find_package(Boost 1.81 CONFIG REQUIRED COMPONENTS json url)
find_package(OpenSSL 3 REQUIRED)
find_package(spdlog REQUIRED)
find_package(PkgConfig REQUIRED)
foreach(library rocksdb libcurl libpq re2 libutf8proc yaml-cpp prometheus-cpp-core)
  pkg_check_modules(${library} REQUIRED QUIET IMPORTED_TARGET ${library})
  # Some of these files choose a language standard, which is ours to choose.
  set_target_properties(PkgConfig::${library} PROPERTIES INTERFACE_COMPILE_OPTIONS "")
endforeach()

# Our own programs use jemalloc where it is installed. Programs that embed the library keep their own allocator.
add_library(opledger_allocator INTERFACE)
find_library(OPLEDGER_JEMALLOC jemalloc)
if(OPLEDGER_JEMALLOC AND NOT CMAKE_CXX_FLAGS MATCHES "-fsanitize")
  target_link_libraries(opledger_allocator INTERFACE -Wl,--push-state,--no-as-needed ${OPLEDGER_JEMALLOC} -Wl,--pop-state)
endif()
