# What the benchmarks measure a workload's limit with, and the comparison of inflaters.

add_executable(serac_codec_alone EXCLUDE_FROM_ALL bench/codec_alone.c)
target_link_libraries(serac_codec_alone PRIVATE serac_internal)

add_executable(serac_inflaters EXCLUDE_FROM_ALL bench/inflaters.c)
target_link_libraries(serac_inflaters PRIVATE serac_internal)
