file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(opledger_bench ${sources})
target_link_libraries(opledger_bench PRIVATE opledger_runtime opledger_allocator)
