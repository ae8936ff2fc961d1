add_executable(paillier_bench paillier_bench.cc)
target_link_libraries(paillier_bench PRIVATE penrose_protocol benchmark::benchmark)

add_executable(aggregator_load aggregator_load.cc)
target_link_libraries(aggregator_load PRIVATE penrose_simulation OpenSSL::SSL)

add_executable(fill_collector fill_collector.cc)
target_link_libraries(fill_collector PRIVATE penrose_simulation)

add_executable(sax_pass sax_pass.cc)

add_custom_target(benchmarks)
add_dependencies(benchmarks aggregator_load fill_collector paillier_bench penrose sax_pass)
if(TARGET standin_host)
  add_dependencies(benchmarks make_replay standin_cupti standin_host standin_nvml)
endif()
