opledger_part(opledger_sandbox)
target_link_libraries(opledger_sandbox PUBLIC opledger_runtime)
opledger_embed(opledger_sandbox sandbox_files ${CMAKE_CURRENT_SOURCE_DIR} ${CMAKE_CURRENT_SOURCE_DIR}/opledger.yaml)
