penrose_room(trace
  SOURCES csv_table.cc decimal.cc event.cc input.cc intake.cc json_scanner.cc json_splitter.cc
          kineto_reader.cc ncu_csv_reader.cc nsys_csv_reader.cc nsys_sqlite_reader.cc reader.cc
          recording_format.cc summary.cc
  USES base db
  PRIVATE simdjson::simdjson ZLIB::ZLIB
  TESTS csv_readers_test.cc decimal_test.cc kineto_reader_test.cc reader_test.cc
        recording_format_test.cc)
if(PENROSE_TESTS)
  target_link_libraries(trace_test PRIVATE ZLIB::ZLIB)
endif()
