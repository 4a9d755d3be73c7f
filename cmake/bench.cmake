# What the benchmarks measure a workload's limit with.

add_executable(serac_codec_alone EXCLUDE_FROM_ALL bench/codec_alone.c)
target_link_libraries(serac_codec_alone PRIVATE serac_internal)
