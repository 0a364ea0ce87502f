file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(opledger ${sources})
target_compile_definitions(opledger PRIVATE OPLEDGER_VERSION="${PROJECT_VERSION}")
target_link_libraries(opledger PRIVATE opledger_sandbox opledger_allocator)
