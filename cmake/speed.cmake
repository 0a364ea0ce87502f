# How our own programs are linked for speed. Programs that embed the library keep their own allocator and RocksDB.

add_library(opledger_allocator INTERFACE)
find_library(OPLEDGER_JEMALLOC jemalloc)
if(OPLEDGER_JEMALLOC AND NOT CMAKE_CXX_FLAGS MATCHES "-fsanitize")
  target_link_libraries(opledger_allocator INTERFACE -Wl,--push-state,--no-as-needed ${OPLEDGER_JEMALLOC} -Wl,--pop-state)
endif()

# The shared RocksDB reaches its own functions and thread-local values through tables, which slows every write.
# The libraries named here are those that Debian's archive needs.
if(PROJECT_IS_TOP_LEVEL AND EXISTS /etc/debian_version)
  set(is_debian ON)
endif()
option(OPLEDGER_STATIC_ROCKSDB "Link RocksDB into our own programs" ${is_debian})
add_library(opledger_rocksdb INTERFACE)
if(OPLEDGER_STATIC_ROCKSDB)
  find_library(OPLEDGER_ROCKSDB_ARCHIVE librocksdb.a REQUIRED)
  target_link_libraries(opledger_rocksdb INTERFACE ${OPLEDGER_ROCKSDB_ARCHIVE} snappy gflags z bz2 lz4 zstd)
else()
  target_link_libraries(opledger_rocksdb INTERFACE PkgConfig::rocksdb)
endif()
