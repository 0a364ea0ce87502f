opledger_part(opledger_executors)
target_link_libraries(opledger_executors PUBLIC opledger_ledger PRIVATE OpenSSL::Crypto Boost::url PkgConfig::libcurl)

file(GLOB profiles CONFIGURE_DEPENDS profiles/*.yaml)
opledger_embed(opledger_executors profile_files ${CMAKE_CURRENT_SOURCE_DIR}/profiles ${profiles})
