# Our own programs use jemalloc where it is installed. Programs that embed the library keep their own allocator.
add_library(opledger_allocator INTERFACE)
find_library(OPLEDGER_JEMALLOC jemalloc)
if(OPLEDGER_JEMALLOC AND NOT CMAKE_CXX_FLAGS MATCHES "-fsanitize")
  target_link_libraries(opledger_allocator INTERFACE -Wl,--push-state,--no-as-needed ${OPLEDGER_JEMALLOC} -Wl,--pop-state)
endif()
